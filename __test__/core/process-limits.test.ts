import { setTimeout } from 'node:timers/promises'
import { createSandbox, setProcessLimits } from 'sandkeep'
import { afterEach, expect, test } from 'vitest'

afterEach(() => setProcessLimits({ maxRunning: Infinity, maxMemoryBytes: Infinity }))

test('runs past maxRunning queue, but not those that a tool starts', async () => {
  setProcessLimits({ maxRunning: 2 })
  let [open, most] = [0, 0]
  async function work() {
    most = Math.max(most, ++open)
    const [{ value }] = await Promise.all([createSandbox().run('return 1'), setTimeout(100)])
    open--
    return value
  }
  const results = await Promise.all(
    Array.from({ length: 6 }, () => createSandbox({ tools: { work } }).run('return work()')),
  )
  expect([most, results.map(({ value }) => value).join('')]).toEqual([2, '111111'])
})

test('maxMemoryBytes bounds all guests together, and what one frees another can use', async () => {
  setProcessLimits({ maxMemoryBytes: 100e6 })
  const [first, second] = [createSandbox(), createSandbox()]
  const hoard = 'globalThis.hoard = new Uint8Array(60e6).fill(1); return "held"'
  expect((await first.run(hoard)).value).toBe('held')
  expect((await second.run(hoard)).error).toMatchObject({
    code: 'MEMORY_LIMIT',
    message: expect.stringContaining('maxMemoryBytes'),
  })
  await first.run('new Uint8Array(1e9)')
  expect((await second.run(hoard)).value).toBe('held')
})
