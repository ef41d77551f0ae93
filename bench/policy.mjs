// What the policy costs, in microseconds of CPU time: `node bench/policy.mjs`.
// It fails if a check that allows misses its target. A denial also writes its message.

import assert from 'node:assert/strict'
import { createMemoryStore, createSandbox, generateKeyPair, mintToken, param } from 'sandkeep'

const TARGET_MICROSECONDS = 20

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const toolsNamed = (count) => Object.fromEntries(times(count, (index) => [`service${index}.charge`, () => null]))
const rules = (most) => [param('amount').lte(most), param('currency').in(['USD', 'EUR'])]

const tools = toolsNamed(100)
const capabilities = times(100, (index) => ({ pattern: `service${index}/*`, constraints: rules(100) }))
const input = { amount: 100, currency: 'EUR', note: 'for the order of last week' }

/** The median over 21 batches, after as many to warm up. */
async function measure(work, batchSize) {
  const batches = []
  for (let batch = 0; batch < 42; batch++) {
    const start = process.cpuUsage()
    for (let index = 0; index < batchSize; index++) await work(index)
    const { user, system } = process.cpuUsage(start)
    batches.push((user + system) / batchSize)
  }
  return batches.slice(21).toSorted((a, b) => a - b)[10]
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

const checks = {
  'check, 100 patterns': await measureCheck({ capabilities }, 'allow'),
  'check, 100 alternatives, the last holds': await measureCheck(
    { capabilities: times(100, (index) => ({ pattern: '**', constraints: rules(index + 1) })) },
    'allow',
  ),
  'check, 100 patterns with keyed budgets and labels': await measureCheck(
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
  'check, 100 patterns with budgets': await measureCheck(
    { capabilities: capabilities.map((capability) => ({ ...capability, maxCalls: 5, maxTotal: { amount: 500 } })) },
    'allow',
  ),
}
const others = {
  'check, 100 patterns, denied': await measureCheck({ capabilities }, 'deny', { ...input, amount: 101 }),
  'create, no policy': await measure(() => createSandbox({ tools }).dispose(), 3),
  'create, 100 capabilities': await measure(() => createSandbox({ tools, capabilities }).dispose(), 3),
  'create, a token of 100 capabilities': await measure(
    () => createSandbox({ tools, token, trustedKeys: [publicKey] }).dispose(),
    3,
  ),
  'create, 1,000 tools': await measure(() => createSandbox({ tools: thousand }).dispose(), 3),
}

for (const [name, time] of Object.entries({ ...checks, ...others })) {
  console.log(`${name.padEnd(52)}${time.toFixed(1).padStart(8)} µs`)
}
if (Object.values(checks).some((time) => time >= TARGET_MICROSECONDS)) {
  console.error(`A check took ${TARGET_MICROSECONDS} µs or more.`)
  process.exitCode = 1
}
