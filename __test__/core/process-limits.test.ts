import { execFileSync } from 'node:child_process'
import { setTimeout } from 'node:timers/promises'
import { createSandbox, processStats, replay, restoreSandbox, setProcessLimits } from 'sandkeep'
import { afterEach, expect, test } from 'vitest'
import { approveAll, deferred, inProcess, isPortable, key, root, shell } from '../support/helpers'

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

/** Holds this many bytes that do not compress. */
const hoard = (bytes) => `const noise = new Uint8Array(65_536)
  globalThis.hoard = new Uint8Array(${bytes})
  for (let at = 0; at + 65_536 < hoard.length; at += 65_536) hoard.set(crypto.getRandomValues(noise), at)
  return 'held'`

/** What a new instance takes, where it cannot share its starting memory. */
const COPIED = isPortable || process.platform !== 'linux' ? 6e6 : 0

const statsOf = ({ id }) => processStats().sandboxes.find((sandbox) => sandbox.id === id)
const AT_THE_CAP = { code: 'MEMORY_LIMIT', message: expect.stringContaining('maxMemoryBytes') }

test('maxMemoryBytes is half of what the process may have, until it is set', async () => {
  const source = `import { totalmem } from 'node:os'
    import { Worker } from 'node:worker_threads'
    import { once } from 'node:events'
    import { processStats, setProcessLimits } from 'sandkeep'
    const half = Math.floor(Math.min(process.constrainedMemory() || Infinity, totalmem(), ${isPortable ? 2 ** 32 : Infinity}) / 2)
    const first = processStats().maxMemoryBytes
    setProcessLimits({ maxMemoryBytes: 1e8 })
    await once(new Worker('require("sandkeep").processStats()', { eval: true, execArgv: [] }), 'exit')
    console.log(first === half, processStats().maxMemoryBytes)`
  expect(await inProcess(source)).toBe('true 100000000')
})

test('processStats lists each sandbox with its state and memory, until it is disposed', async () => {
  const [called, answer] = [deferred(), deferred()]
  const sandbox = createSandbox({
    tools: { wait: () => (called.resolve(), answer.promise), pay: () => 'paid' },
    capabilities: [{ pattern: 'wait' }, { pattern: 'pay', approval: true }],
    files: { data: new Uint8Array(10e6) },
  })
  const megabytes = (copied = 0) => Math.floor((statsOf(sandbox).memoryBytes - copied) / 10e6) * 10
  expect([statsOf(sandbox).state, megabytes()]).toEqual(['idle', 10])
  const fork = await sandbox.fork()
  const run = sandbox.run('const held = new Uint8Array(20e6).fill(1); await wait(); await pay()')
  await called.promise
  expect([statsOf(sandbox).state, megabytes(COPIED), statsOf(fork).state]).toEqual(['running', 30, 'idle'])
  answer.resolve()
  await run
  expect(statsOf(sandbox).state).toBe('paused')
  const before = processStats().memoryBytes
  await Promise.all([sandbox.dispose(), fork.dispose()])
  expect([statsOf(sandbox), statsOf(fork)]).toEqual([undefined, undefined])
  expect(before - processStats().memoryBytes).toBeGreaterThan(30e6)
})

test('maxMemoryBytes bounds all guests together, and what one frees another can use', async () => {
  setProcessLimits({ maxMemoryBytes: 50e6 + COPIED })
  await using first = createSandbox()
  await using second = createSandbox()
  expect((await first.run(hoard(30e6))).value).toBe('held')
  expect((await second.run(hoard(30e6))).error).toMatchObject(AT_THE_CAP)
  expect((await first.run('return hoard.length')).value).toBe(30e6)
  await first.run('new Uint8Array(1e9)')
  expect((await second.run(hoard(30e6))).value).toBe('held')
})

test('at the cap, idle, paused and waiting sandboxes of any size are packed, and lose nothing', async () => {
  setProcessLimits({ maxMemoryBytes: 70e6 })
  const [called, answer] = [deferred(), deferred()]
  const options = {
    tools: { wait: () => (called.resolve(), answer.promise), pay: () => 'paid' },
    capabilities: [{ pattern: 'wait' }, { pattern: 'pay', approval: true }],
  }
  const sandboxes = Array.from({ length: 4 }, () => createSandbox(options))
  const [idle, paused, waiting, last] = sandboxes
  const fill = (n) => `const held = new Uint8Array(40e6).fill(${n});`
  await idle.run(fill(1))
  await paused.run(`${fill(2)} await pay(); return held.at(-1)`)
  const run = waiting.run(`${fill(3)} await wait(); return held.at(-1)`)
  await called.promise
  expect((await last.run(fill(4))).status).toBe('ok')
  expect(processStats().memoryBytes).toBeLessThan(70e6)
  answer.resolve()
  const results = await Promise.all([
    idle.run('held.at(-1)'),
    paused.resume(approveAll(paused)),
    run,
    last.run('held[0]'),
  ])
  expect(results.map(({ value }) => value)).toEqual([1, 2, 3, 4])
  await Promise.all(sandboxes.map((sandbox) => sandbox.dispose()))
})

test.each([
  ['at once', () => {}],
  ['after reading its files', (sandbox) => sandbox.fs.readdir('.')],
])('at the cap, a run is packed for one that its own tool starts %s', { repeats: 10 }, async (_, before) => {
  setProcessLimits({ maxMemoryBytes: 30e6 + 2 * COPIED })
  await using inner = createSandbox()
  await inner.run('1')
  async function work() {
    await before(outer)
    return (await inner.run('return new Uint8Array(12e6).length')).value
  }
  await using outer = createSandbox({ tools: { work } })
  const { value, error } = await outer.run('const held = new Uint8Array(20e6); return [await work(), held.length]')
  expect(error ?? value).toEqual([12e6, 20e6])
})

test('at the cap, a sandbox can be packed as soon as its snapshot is there', { repeats: 10 }, async () => {
  setProcessLimits({ maxMemoryBytes: 30e6 + 2 * COPIED })
  await using stored = createSandbox()
  await using other = createSandbox()
  await Promise.all([stored.run('const held = new Uint8Array(20e6)'), other.run('1')])
  await stored.snapshot({ key })
  const { value, error } = await other.run('return new Uint8Array(12e6).length')
  expect(error ?? value).toBe(12e6)
})

test('at the cap, forks and restored sandboxes that have not run are packed too', async () => {
  await using parent = createSandbox()
  await parent.run('const held = new Uint8Array(20e6).fill(1)')
  await using fork = await parent.fork()
  await using restored = await restoreSandbox(await parent.snapshot({ key }), { key })
  setProcessLimits({ maxMemoryBytes: 75e6 + COPIED })
  await using other = createSandbox()
  expect((await other.run('return new Uint8Array(38e6).length')).value).toBe(38e6)
  for (const copy of [fork, restored]) expect((await copy.run('held.at(-1)')).value).toBe(1)
})

test('the run that has taken the most is ended, and not the one that reaches the cap', async () => {
  setProcessLimits({ maxMemoryBytes: 60e6 + COPIED })
  await using greedy = createSandbox({ files: { kept: 'whole' } })
  await using modest = createSandbox()
  const full = deferred()
  const run = greedy.run('const held = new Uint8Array(48e6); console.log("full"); for (;;) {}', {
    onOutput: () => full.resolve(),
  })
  await full.promise
  expect((await modest.run('return new Uint8Array(15e6).length')).value).toBe(15e6)
  expect(await run).toMatchObject({ error: AT_THE_CAP, stateReset: true })
  expect(await greedy.fs.readFile('kept', 'utf8')).toBe('whole')
})

test.each([
  ['output', 'for (;;) console.log("x".repeat(1e4))', {}],
  ['inputs', 'for (;;) await get({ text: "x".repeat(2e5) })', {}],
  ['a journal', 'for (;;) await get()', { record: true }],
])('maxMemoryBytes counts %s', async (_, code, options) => {
  setProcessLimits({ maxMemoryBytes: 20e6 })
  await using sandbox = createSandbox({ tools: { get: () => 'x'.repeat(2e5) }, ...options })
  expect((await sandbox.run(code)).error).toMatchObject(AT_THE_CAP)
})

test('the large results of many runs do not all wait in memory at once', async () => {
  const source = `import { createSandbox } from 'sandkeep'
    const data = Buffer.alloc(20e6)
    let most = 0
    const timer = setInterval(() => (most = Math.max(most, process.memoryUsage().arrayBuffers)), 1)
    const run = async (sandbox) => [(await sandbox.run('return (await get()).length')).value, await sandbox.dispose()][0]
    const lengths = await Promise.all(Array.from({ length: 10 }, () => run(createSandbox({ tools: { get: () => data } }))))
    clearInterval(timer)
    console.log(lengths.every((length) => length === 20e6), most < 130e6)`
  expect(await inProcess(source)).toBe('true true')
})

test('files that fill the cap leave room for small runs, and can still be stored and restored', async () => {
  setProcessLimits({ maxMemoryBytes: 40e6 })
  const greedy = Array.from({ length: 5 }, () => createSandbox())
  await greedy[0].run('const kept = [1, 2]')
  for (const { error } of await Promise.all(greedy.map((sandbox) => sandbox.run('yes > f', shell))))
    expect(error).toMatchObject(AT_THE_CAP)
  expect(processStats().memoryBytes).toBeLessThan(40e6)
  await using modest = createSandbox()
  expect((await modest.run('seq 1000 > f; sort -rn f | head -1', shell)).stdout).toBe('1000\n')

  await using restored = await restoreSandbox(await greedy[0].snapshot({ key }), { key })
  expect((await restored.fs.stat('f')).size).toBe((await greedy[0].fs.stat('f')).size)
  await Promise.all(greedy.map((sandbox) => sandbox.dispose()))
  expect((await restored.run('return kept')).value).toEqual([1, 2])
})

test('maxMemoryBytes counts files, and what forks share once', async () => {
  setProcessLimits({ maxMemoryBytes: 100e6 + 2 * COPIED })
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

test.runIf(process.platform === 'linux')('sandboxes run where the process may write no large file', () => {
  const source = `const runs = Array.from({ length: 40 }, (_, n) => require('sandkeep').createSandbox().run('JSON.stringify([' + n + '])'))
    Promise.all(runs).then((results) => console.log(results.at(-1).output))`
  const args = ['-c', 'ulimit -f 1000; exec "$@"', 'sh', process.execPath, '-e', source]
  expect(execFileSync('sh', args, { cwd: root, encoding: 'utf8' })).toBe('[39]\n')
})
