// What the policy costs, in microseconds of CPU time: `node bench/policy.mjs`.

import assert from 'node:assert/strict'
import { createMemoryStore, createSandbox, generateKeyPair, mintToken, param } from 'sandkeep'
import { row, section } from './table.mjs'

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const toolsNamed = (count) => Object.fromEntries(times(count, (index) => [`service${index}.charge`, () => null]))
const rules = (most) => [param('amount').lte(most), param('currency').in(['USD', 'EUR'])]

const tools = toolsNamed(100)
const capabilities = times(100, (index) => ({ pattern: `service${index}/*`, constraints: rules(100) }))
const input = { amount: 100, currency: 'EUR', note: 'for the order of last week' }

/** The time of one piece of work in each of 21 batches, after as many to warm up. */
async function measure(work, batchSize) {
  const batches = []
  for (let batch = 0; batch < 42; batch++) {
    const start = process.cpuUsage()
    for (let index = 0; index < batchSize; index++) await work(index)
    const { user, system } = process.cpuUsage(start)
    batches.push((user + system) / batchSize)
  }
  return batches.slice(21)
}

async function measureCheck(options, decision, given = input) {
  const sandbox = createSandbox({ tools, ...options })
  const names = Object.keys(tools)
  for (const name of names) assert.equal((await sandbox.check(name, given)).decision, decision)
  return measure((index) => sandbox.check(names[index % 100], given), 1000)
}

const { privateKey, publicKey } = generateKeyPair()
const token = mintToken({ privateKey, capabilities, expiresAt: Date.now() + 3_600_000 })
const thousand = toolsNamed(1000)

const figures = {
  'A check against 100 patterns': await measureCheck({ capabilities }, 'allow'),
  'A check against 100 alternatives, of which the last holds': await measureCheck(
    { capabilities: times(100, (index) => ({ pattern: '**', constraints: rules(index + 1) })) },
    'allow',
  ),
  'A check against 100 patterns with keyed budgets and labels': await measureCheck(
    {
      budgetStore: createMemoryStore(),
      labels: { 'service0.*': ['untrusted'] },
      capabilities: capabilities.map((capability) => ({
        ...capability,
        maxTotal: { amount: 500 },
        budget: { key: () => 'ann', per: 'day' },
        unless: ['untrusted'],
      })),
    },
    'allow',
  ),
  'A check against 100 patterns with budgets': await measureCheck(
    { capabilities: capabilities.map((capability) => ({ ...capability, maxCalls: 5, maxTotal: { amount: 500 } })) },
    'allow',
  ),
  'A check that denies, with its message': await measureCheck({ capabilities }, 'deny', { ...input, amount: 101 }),
  'Creating a sandbox with 100 tools': await measure(() => createSandbox({ tools }).dispose(), 3),
  'The same with 100 capabilities': await measure(() => createSandbox({ tools, capabilities }).dispose(), 3),
  'The same with a token of 100 capabilities': await measure(
    () => createSandbox({ tools, token, trustedKeys: [publicKey] }).dispose(),
    3,
  ),
  'Creating a sandbox with 1,000 tools': await measure(() => createSandbox({ tools: thousand }).dispose(), 3),
}

section('Policy, in CPU time')
for (const [title, samples] of Object.entries(figures)) row(title, samples, 'µs')
