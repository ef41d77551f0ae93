// What the conformance table of `csv` cannot show: its memory, and its stored runs.

import { readFileSync } from 'node:fs'
import { createSandbox, replay } from 'sandkeep'
import { expect, test } from 'vitest'

const ROWS = 200_000
const files = { '/workspace/large.csv': `amount,note\n${`2,${'x'.repeat(200)}\n`.repeat(ROWS)}` }

test.each([
  ['a file', `for (const row of csv.rows('large.csv', { cast: true })) sum += row.amount`],
  ['a stream', `for await (const row of csv.rows(fs.createReadStream('large.csv'), { cast: true })) sum += row.amount`],
])('%s of 40 MB is read in 16 MiB of memory', async (_input, loop) => {
  const sandbox = createSandbox({ files, limits: { memoryBytes: 16 << 20, cpuMs: 60_000 } })
  expect(await sandbox.run(`let sum = 0; ${loop}; return sum`)).toMatchObject({ value: 2 * ROWS })
})

test('a recording of the first release, which cast cell by cell, replays', async () => {
  const [{ value }] = await replay(readFileSync(new URL('../durable/samples/v1/csv-cast.recording', import.meta.url)))
  expect(value).toEqual([
    { a: 80.25, b: '' },
    { a: '1,200.50', b: '007' },
    { a: 'n/a', b: 7 },
  ])
})
