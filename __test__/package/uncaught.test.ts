import { expect, test } from 'vitest'
import { inProcess } from '../support/helpers'

test('an uncaught error of ours fits on a screen', async () => {
  const { stderr } = await inProcess("import { createSandbox } from 'sandkeep'; createSandbox({ tool: 1 })").catch(
    (error) => error,
  )
  expect(stderr).toContain('\nSandkeepError: Unknown key "tool"')
  expect(stderr.length).toBeLessThan(3000)
})
