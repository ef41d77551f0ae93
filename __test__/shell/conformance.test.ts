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

test.for([
  { name: 'shell-agent', percent: 99 },
  { name: 'jq-manual', percent: 97 },
])('$percent% of the steps of the corpus $name pass', { timeout: 300_000 }, async ({ name, percent }, { skip }) => {
  const corpus = loadCorpus(name)
  if (!corpus) return skip(`the corpus ${name} is absent; see CONTRIBUTING.md`)
  const failed: string[] = []
  let [passed, total] = [0, 0]
  for (const item of corpus) {
    const index = firstFailure(item, await runCase(createSandbox, item))
    total += item.steps.length
    passed += index === -1 ? item.steps.length : index
    if (index !== -1) failed.push(`${item.id}, step ${index + 1}`)
  }
  expect((100 * passed) / total, failed.join('\n')).toBeGreaterThanOrEqual(percent)
})
