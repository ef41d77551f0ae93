// What a snapshot holds once, and what a later one need not store again.

import { randomBytes } from 'node:crypto'
import { createSandbox, processStats, restoreSandbox } from 'sandkeep'
import { expect, test } from 'vitest'
import { approveAll, key, shell } from '../support/helpers'

const keyBytes = Buffer.from(key)
const sizeOf = ({ head, parts }) => [head, ...parts.values()].reduce((sum, { length }) => sum + length, 0)

const noise = (count, bytes) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${index}`, randomBytes(bytes)]))

test.each([
  ['one large file', 1, 10e6],
  ['many small files', 2000, 5000],
])('a change to a small file beside %s stores little, also after a restore', async (_, count, bytes) => {
  const files = noise(count, bytes)
  let sandbox = createSandbox({ files })
  const stored = new Map()
  for (let turn = 0; turn < 3; turn++) {
    await sandbox.run(`echo ${turn} >> note`, shell)
    const snapshot = await sandbox.snapshotInParts(keyBytes, stored.keys())
    expect(sizeOf(snapshot)).toSatisfy((size) => (turn === 0 ? size > 10e6 : size < 200_000))
    for (const [id, part] of snapshot.parts) stored.set(id, part)
    const parts = snapshot.ids.toReversed().map((id) => stored.get(id))
    sandbox = await restoreSandbox(Buffer.concat([snapshot.head, ...parts]), { key })
  }
  expect(await sandbox.fs.readFile('note', 'utf8')).toBe('0\n1\n2\n')
  expect(files.f0.equals(await sandbox.fs.readFile('f0'))).toBe(true)
})

test('a chunk that changes in place is stored anew', async () => {
  const sandbox = createSandbox({ files: noise(1, 200_000) })
  const first = await sandbox.snapshotInParts(keyBytes, [])
  await sandbox.run('printf changed | dd of=f0 bs=1 seek=70000 conv=notrunc', shell)
  const { head, parts } = await sandbox.snapshotInParts(keyBytes, first.ids)
  const restored = await restoreSandbox(Buffer.concat([head, ...first.parts.values(), ...parts.values()]), { key })
  expect([parts.size, (await restored.run('tail -c +70001 f0 | head -c 7', shell)).stdout]).toEqual([1, 'changed'])
})

test("a part that is missing, changed or another key's is refused", async () => {
  const sandbox = createSandbox({ files: noise(1, 100_000) })
  const { head, parts, ids } = await sandbox.snapshotInParts(keyBytes, [])
  const other = await sandbox.snapshotInParts(Buffer.from(`${key}!`), [])
  expect(other.ids.filter((id) => ids.includes(id))).toEqual([])
  const [first, second] = parts.values()
  for (const rest of [
    [first],
    [first, second.with(99, second[99] ^ 1)],
    [...other.parts.values()],
    [first, second, head],
  ])
    await expect(restoreSandbox(Buffer.concat([head, ...rest]), { key })).rejects.toMatchObject({
      code: 'INVALID_SNAPSHOT',
    })
})

test("a guest's large memory is stored in parts too, and most of them stay", async () => {
  const sandbox = createSandbox()
  await sandbox.run('const rows = Array.from({ length: 30_000 }, () => ({ id: crypto.randomUUID() }))')
  const first = await sandbox.snapshotInParts(keyBytes, [])
  await sandbox.run('rows[5].id = "changed"')
  const second = await sandbox.snapshotInParts(keyBytes, first.ids)
  expect(sizeOf(second)).toBeLessThan(sizeOf(first) / 4)
  const bytes = Buffer.concat([second.head, ...first.parts.values(), ...second.parts.values()])
  const restored = await restoreSandbox(bytes, { key })
  expect((await restored.run('return [rows.length, rows[5].id]')).value).toEqual([30_000, 'changed'])
})

test.each([
  ['large', 1, 5e6],
  ['small', 1000, 5000],
])('a paused snapshot holds its %s files once, and so does what is restored from it', async (_, count, bytes) => {
  const options = { tools: { pay: () => 'paid' }, capabilities: [{ pattern: 'pay', approval: true }] }
  const sandbox = createSandbox({ ...options, files: noise(count, bytes) })
  await sandbox.run('echo > note; tool pay', shell)
  const snapshot = await sandbox.snapshot({ key })
  expect(snapshot.length).toBeLessThan(5.2e6)
  const before = processStats().memoryBytes
  const restored = await restoreSandbox(snapshot, { key, ...options })
  expect(processStats().memoryBytes - before).toBeLessThan(7e6)
  expect((await restored.resume(approveAll(restored))).stdout).toBe('paid\n')
})
