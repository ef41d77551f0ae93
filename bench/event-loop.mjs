// The longest turn of the event loop while large values cross, under default limits: node bench/event-loop.mjs [NAME…]
//
// Each row runs in a process of its own.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { createSandbox, param, tool } from 'sandkeep'
import { transactions } from '../examples/sales.mjs'
import { row, section } from './table.mjs'

const giving = (value) => ({ tools: { get: () => value } })
const taking = { tools: { take: ({ data }) => data.length } }
const entries = (length) => Array.from({ length }, (_, index) => [`k${index}`, index])
const wide = () => Object.fromEntries(entries(2 ** 18))
const LENGTH = 'return (await get()).length'
const ROWS = 'const data = Array(6e5).fill({ id: 1, name: "a row" })'

/** Each row has a title, a function that makes the options, a script, and its answer. */
const rows = {
  bytesIn: ['A result of 60 MB of bytes', () => giving(Buffer.alloc(6e7, 7)), LENGTH, 6e7],
  textIn: ['A result of 60 MB of text', () => giving(Buffer.alloc(6e7, 'é').toString()), 'await get(); return 1', 1],
  recordsIn: ['A result of 50 MB of records', () => giving(transactions(480_000)), LENGTH, 480_000],
  manyIn: [
    '128 results of 5 MB at once',
    () => giving(Buffer.alloc(5e6, 'a').toString()),
    'return (await Promise.all(Array.from({ length: 128 }, () => get().then((text) => text.length)))).length',
    128,
  ],
  itemsIn: ['A result of 10,000,000 numbers', () => giving(Array(1e7).fill(7)), LENGTH, 1e7],
  keysIn: ['A result that is an object of 262,144 keys', () => giving(wide()), 'return (await get()).k7', 7],
  nestedIn: [
    'A result with eight such objects',
    () => giving({ first: { one: wide() }, ...Array.from({ length: 7 }, wide) }),
    'return (await get())[6].k7',
    7,
  ],
  sameIn: [
    '16 results of one such object at once',
    () => giving(wide()),
    'return (await Promise.all(Array.from({ length: 16 }, () => get().then(({ k7 }) => k7))))[15]',
    7,
  ],
  mapIn: [
    'A result that is a `Map` of 1,000,000 keys',
    () => giving(new Map(entries(1e6))),
    'return (await get()).k7',
    7,
  ],
  bytesOut: ['An input of 60 MB of bytes', () => taking, 'return take({ data: Buffer.alloc(6e7) })', 6e7],
  textOut: ['An input of 60 MB of text', () => taking, 'return take({ data: "é".repeat(3e7) })', 3e7],
  itemsOut: ['An input of 1,800,000 items', () => taking, `${ROWS}; return take({ data })`, 6e5],
  guarded: [
    'The same with a rule on every item, an approver, `onEvent` and `onCall`',
    () => ({
      tools: { take: tool({ needsApproval: () => true, execute: taking.tools.take }) },
      capabilities: [{ pattern: 'take', constraints: [param('data').every(param('id').lte(5))] }],
      onApproval: () => true,
      onEvent() {},
    }),
    `${ROWS}; return take({ data })`,
    6e5,
  ],
  keysOut: [
    'An input with 131,072 keys',
    () => taking,
    'const data = { length: 1 }; for (let i = 1; i < 2 ** 17; i++) data["k" + i] = i; return take({ data })',
    1,
  ],
  itemsBack: ['A returned value of 1,800,000 items', () => ({}), `${ROWS}; return data`],
  keysBack: [
    'A returned object of 1,048,576 keys',
    () => ({}),
    'const data = {}; for (let i = 0; i < 2 ** 20; i++) data["k" + i] = i; return data',
  ],
}

async function measure(name) {
  const [, prepare, code, answer] = rows[name]
  // The limit on time is raised for slow machines. It allows no larger value.
  const sandbox = createSandbox({ ...prepare(), limits: { cpuMs: 60_000 } })
  let [last, longest] = [performance.now(), 0]
  function note() {
    const now = performance.now()
    longest = Math.max(longest, now - last)
    last = now
  }
  const timer = setInterval(note, 1)
  const result = await sandbox.run(code, name === 'guarded' ? { onCall() {} } : {})
  note()
  clearInterval(timer)
  assert.equal(result.status, 'ok', result.output)
  if (answer !== undefined) assert.equal(result.value, answer)
  return longest
}

const names = process.argv.slice(2)
if (names[0] === '--row') {
  console.log(await measure(names[1]))
} else {
  section('The longest turn of the event loop')
  for (const name of names.length > 0 ? names : Object.keys(rows)) {
    row(rows[name][0], [Number(execFileSync(process.execPath, [fileURLToPath(import.meta.url), '--row', name]))])
  }
}
