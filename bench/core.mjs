// The costs of sandkeep's own features: node bench/core.mjs

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { createSandbox, restoreSandbox } from 'sandkeep'
import { transactions } from '../examples/sales.mjs'
import { root } from '../scripts/programs.mjs'
import { row, section } from './table.mjs'
import { inRounds, medianTime, time } from './timing.mjs'

section('Start-up, snapshots, forks and recordings')

async function once(options, code) {
  const sandbox = createSandbox(options)
  const result = await sandbox.run(code)
  await sandbox.dispose()
  assert.equal(result.status, 'ok', result.output)
}

const firstResult = fileURLToPath(new URL('first-result.mjs', import.meta.url))
row(
  'Import to first result',
  Array.from({ length: 21 }, () => Number(execFileSync(process.execPath, [firstResult, 'sandkeep']))),
)
const required = `const started = process.hrtime.bigint()
  require('sandkeep').createSandbox().run('return 1 + 1').then(() => console.log(Number(process.hrtime.bigint() - started) / 1e6))`
row(
  'The same with `require`',
  Array.from({ length: 21 }, () => Number(execFileSync(process.execPath, ['-e', required], { cwd: root }))),
)

const key = 'a key for benchmarks, of 32 characters or more'
const policy = {
  tools: { look: () => [1, 2], pay: () => 'paid' },
  capabilities: [{ pattern: 'look' }, { pattern: 'pay', approval: true }],
}
const [sizes, snapshots, restores] = [[], [], []]
for (let round = 0; round < 101; round++) {
  const sandbox = createSandbox({ ...policy, files: { 'note.txt': 'A small file.' } })
  const { pending } = await sandbox.run(
    'const seen = await look(); console.log(seen.length); return pay({ cents: seen[1] })',
  )
  let bytes, restored
  snapshots.push(await time(async () => (bytes = await sandbox.snapshot({ key }))))
  restores.push(await time(async () => (restored = await restoreSandbox(bytes, { key, ...policy }))))
  sizes.push(bytes.length / 1000)
  assert.equal((await restored.resume({ [pending[0].id]: true })).value, 'paid')
  await Promise.all([sandbox.dispose(), restored.dispose()])
}
row("A small paused sandbox's snapshot", sizes, 'kB')
row('Taking it', snapshots)
row('Restoring it', restores)

const parent = createSandbox({ files: { big: Buffer.alloc(50_000_000, 'x') } })
await parent.run('const size = fs.statSync("big").size')
row(
  'Forking a sandbox with 50 MB of files, and disposing of the fork',
  await inRounds(() => medianTime(async () => (await parent.fork()).dispose(), 300)),
)

const records = transactions(48_000)
const sum = 'let sum = 0; for (const each of await list()) sum += each.amount; return sum'
const timeWith = (all) => medianTime(() => once({ tools: { list: () => all } }, sum))
const withBigInt = [...records, { amount: 0, id: 1n }]
row(
  'A 5 MB result with one `BigInt`, against one without',
  await inRounds(async () => (await timeWith(withBigInt)) / (await timeWith(records))),
  '×',
)

const page = transactions(20)
const task =
  'let sum = 0; for (let n = 0; n < 300; n++) for (const each of await list({ n, at: Date.now() })) sum += each.amount; return sum'
const ratios = []
for (let round = 0; round < 31; round++) {
  const taken = {}
  for (const record of round % 2 ? [true, false] : [false, true])
    taken[record] = await time(() => once({ tools: { list: () => page }, record }, task))
  ratios.push(taken.true / taken.false)
}
row('Recording a run of 300 calls with 2 kB results, against not recording', ratios, '×')
