import { setTimeout } from 'node:timers/promises'
import { createSandbox, replay, setProcessLimits } from 'sandkeep'
import { afterEach, expect, test } from 'vitest'
import { shell } from '../support/helpers'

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
  await Promise.all([first.dispose(), second.dispose()])
})

test('maxMemoryBytes counts files, and what forks share once', async () => {
  setProcessLimits({ maxMemoryBytes: 100e6 })
  const first = createSandbox({ files: { data: new Uint8Array(60e6) } })
  const [second, third] = [await first.fork(), await first.fork()]
  expect((await second.run('head -c 20000000 data > part', shell)).status).toBe('ok')
  expect((await third.run('cat data > copy', shell)).error).toMatchObject({
    code: 'MEMORY_LIMIT',
    message: expect.stringContaining('maxMemoryBytes'),
  })
  await third.fs.rm('copy')
  await second.fs.rm('part')
  expect((await third.run('head -c 20000000 data > part', shell)).status).toBe('ok')
  await Promise.all([first, second, third].map((sandbox) => sandbox.dispose()))
})

test('a run that its files took past maxMemoryBytes replays alike without it', async () => {
  setProcessLimits({ maxMemoryBytes: 30e6 })
  const sandbox = createSandbox({ record: true })
  const results = [await sandbox.run('yes > big', shell), await sandbox.run('wc -c big', shell)]
  setProcessLimits({ maxMemoryBytes: Infinity })
  expect(results[0].error.code).toBe('MEMORY_LIMIT')
  expect((await replay(await sandbox.recording())).map(({ output }) => output)).toEqual(
    results.map(({ output }) => output),
  )
  await sandbox.dispose()
})
