// With many sandboxes alive, idle instances are packed away and brought back. No script or application can tell.

import { afterEach, expect, test } from 'vitest'
import { createSandbox, replay, restoreSandbox, setProcessLimits, type Sandbox } from 'sandkeep'
import { key } from '../support/helpers'

const CROWD = 80
const made: Sandbox[] = []

async function crowd(options = {}) {
  const sandboxes: Sandbox[] = []
  for (let n = 0; n < CROWD; n++) {
    const sandbox = createSandbox(options)
    await sandbox.run(`const mine = ${n}; const next = ((count) => () => ++count)(mine); next()`)
    await sandbox.run(`name=sandbox-${n}`, { language: 'shell' })
    sandboxes.push(sandbox)
  }
  made.push(...sandboxes)
  return sandboxes
}

afterEach(async () => {
  setProcessLimits({ maxMemoryBytes: Infinity })
  await Promise.all(made.splice(0).map((sandbox) => sandbox.dispose()))
})

test('each sandbox keeps its own variables and closures between runs', async () => {
  for (const [n, sandbox] of (await crowd()).entries()) {
    expect(await sandbox.run('return [mine, next()]')).toMatchObject({ value: [n, n + 2], stateReset: false })
    expect((await sandbox.run('echo $name', { language: 'shell' })).stdout).toBe(`sandbox-${n}\n`)
  }
})

test('runs that wait for tools and timers go on where they were, and replay', async () => {
  const releases: (() => void)[] = []
  function wait({ n }) {
    const answer = new Promise((resolve) => releases.push(() => resolve(n * 10)))
    if (releases.length === CROWD) releases.toReversed().forEach((release) => release())
    return answer
  }
  const sandboxes = await crowd({ tools: { wait }, record: true })
  const code = 'const got = await wait({ n: mine }); await new Promise((go) => setTimeout(go, 20)); return got + next()'
  const results = await Promise.all(sandboxes.map((sandbox) => sandbox.run(code)))
  expect(results.map(({ value }) => value)).toEqual(sandboxes.map((_, n) => n * 11 + 2))
  expect((await replay(await sandboxes.at(-1)!.recording())).at(-1)?.value).toBe(results.at(-1)?.value)
})

test('an idle sandbox can be forked and saved', async () => {
  const last = (await crowd()).at(-1)!
  const copies = [await last.fork(), await restoreSandbox(await last.snapshot({ key }), { key })]
  made.push(...copies)
  for (const sandbox of [...copies, last]) expect((await sandbox.run('return next()')).value).toBe(CROWD + 1)
})

test('a waiting run can time out or be aborted, and keeps its variables', async () => {
  const [first, second] = (await crowd({ tools: { never: () => new Promise(() => {}) } })).slice(-2)
  expect((await first.run('await never()', { limits: { timeoutMs: 100 } })).error?.code).toBe('TIMEOUT')
  expect((await second.run('await never()', { signal: AbortSignal.timeout(100) })).error?.code).toBe('ABORTED')
  expect((await first.run('return mine')).value).toBe(CROWD - 2)
  expect((await second.run('return mine')).value).toBe(CROWD - 1)
})

test('the limits on memory neither refuse what an idle sandbox had, nor forget to apply', async () => {
  await crowd()
  const sandbox = createSandbox()
  made.push(sandbox)
  await sandbox.run('let held = new Uint8Array(1 << 20).fill(3); const spare = "x".repeat(1 << 19).length')
  setProcessLimits({ maxMemoryBytes: 1 })
  expect((await sandbox.run('return held[5]')).value).toBe(3)
  setProcessLimits({ maxMemoryBytes: Infinity })
  const limits = { memoryBytes: 8 << 20 }
  expect((await sandbox.run('return new Uint8Array(2 << 20).length', { limits })).value).toBe(2 << 20)
  expect((await sandbox.run('new Uint8Array(16 << 20)', { limits })).error?.code).toBe('MEMORY_LIMIT')
})
