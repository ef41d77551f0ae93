import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { root } from '../support/helpers'

test.each(['ai-sdk', 'langgraph'])('examples/%s.mjs asks, and then makes the large refund', (name) => {
  const { MODEL: _model, ...env } = process.env
  const printed = execFileSync(process.execPath, [`examples/${name}.mjs`], {
    cwd: root,
    env,
    input: 'y\n',
    encoding: 'utf8',
  })
  expect(printed).toMatch(
    /Allow charges.refund.*25000[^]*Refunded 900 cents of ch_1.\nRefunded 25000 cents of ch_4.\s+Done.\n$/,
  )
})
