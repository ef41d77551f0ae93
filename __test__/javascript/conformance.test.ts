// Every table in this folder, and the corpus of scripts that models wrote, through the public API.

import { readdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { createSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { compare, loadCorpus, loadTable, runCase } from '../support/cases.mjs'

const folder = fileURLToPath(new URL('.', import.meta.url))

async function check(item) {
  const results = await runCase(createSandbox, item)
  for (const [index, step] of item.steps.entries()) {
    const { expected, actual } = compare(step, results[index])
    expect(actual, results[index].error?.message).toEqual(expected)
  }
}

describe.each(readdirSync(folder).filter((name) => name.endsWith('.cases')))('%s', (name) => {
  for (const item of loadTable(folder + name)) test(item.id, () => check(item))
})

describe('js-agent', () => {
  const corpus = loadCorpus('js-agent')
  if (!corpus) test.skip('the corpus is absent: set SANDKEEP_CORPUS to its folder')
  for (const item of corpus ?? []) test(item.id, () => check(item))
})
