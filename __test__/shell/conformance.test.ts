// Every table of this folder, and the corpora, through the public API.

import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { createSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { compare, firstFailure, loadCorpus, loadTable, runCase } from '../support/cases.mjs'

const tables = readdirSync(import.meta.dirname).filter((name) => name.endsWith('.cases'))

describe.each(tables)('%s', (table) => {
  for (const item of loadTable(join(import.meta.dirname, table))) {
    test(item.id, async () => {
      const [result] = await runCase(createSandbox, item)
      const { expected, actual } = compare(item.steps[0], result)
      expect(actual, result.stderr).toEqual(expected)
    })
  }
})

/** The first step that fails in each case that has one. */
const KNOWN_FAILURES = {
  // The script has a malformed `[[ ]]`. bash 5.2 stops there with the last command's status, and we with status 2.
  'shell-agent': ['agent/config_ini_merge/809ada62, step 5'],
  'jq-manual': [],
}

test.for(Object.entries(KNOWN_FAILURES))(
  'the corpus %s fails only where it is known to',
  { timeout: 300_000 },
  async ([name, known], { skip }) => {
    const corpus = loadCorpus(name)
    if (!corpus) return skip(`the corpus ${name} is absent; see CONTRIBUTING.md`)
    const failed: string[] = []
    for (const item of corpus) {
      const index = firstFailure(item, await runCase(createSandbox, item))
      if (index !== -1) failed.push(`${item.id}, step ${index + 1}`)
    }
    expect(failed).toEqual(known)
  },
)
