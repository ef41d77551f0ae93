import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { createSandbox } from 'sandkeep'
import { expect, test } from 'vitest'
import { deferred, inProcess, isPortable, root, shell, temporaryFolder } from '../support/helpers'

const IMPORT = "import { createSandbox } from 'sandkeep';"

/** (module (memory 1) (func (export "f") (drop (i32.load (i32.const -1))))) */
const TRAPPING_MODULE = '0061736d01000000010401600000030201000503010001070501016600000a0a010800417f2802001a0b'

/** Overflows the guest's stack where no interpreter catches it, so that the hardware traps. */
const OUR_TRAP = 'eval("[".repeat(1e5))'

test('import and require share one copy', async () => {
  const source = `${IMPORT} import { createRequire } from 'node:module'
    console.log(createRequire(process.cwd() + '/')('sandkeep').createSandbox === createSandbox)`
  expect(await inProcess(source)).toBe('true')
})

// This counts loaded addons, and has their signal handlers catch a trap.
test.skipIf(isPortable)('two copies of the package, each with its own addon, work side by side', async () => {
  const copy = temporaryFolder()
  for (const part of ['package.json', 'dist', 'npm']) cpSync(join(root, part), join(copy, part), { recursive: true })
  const source = `import { createRequire } from 'node:module'
    const require = createRequire(process.cwd() + '/')
    const copies = [require('sandkeep'), require(${JSON.stringify(copy)})]
    const { f } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from('${TRAPPING_MODULE}', 'hex'))).exports
    const key = 'k'.repeat(32)
    const seen = []
    for (const [one, other] of [copies, copies.toReversed()]) {
      const inner = async () => (await other.createSandbox().run('return 6')).value
      const sandbox = one.createSandbox({ tools: { inner } })
      const trapped = await sandbox.run('${OUR_TRAP}')
      const looped = await sandbox.run('for (;;) {}', { limits: { cpuMs: 20 } })
      await sandbox.run('const answer = 7 * await inner()')
      const restored = await other.restoreSandbox(await sandbox.snapshot({ key }), { key })
      const misuse = await sandbox.run(1).catch((error) => error)
      try { f() } catch (error) { seen.push(error.name) }
      seen.push(trapped.stateReset, looped.error.code, (await restored.run('return answer')).value, other.SandkeepError.isInstance(misuse))
    }
    console.log(Object.keys(require.cache).filter((path) => path.endsWith('.node')).length, ...seen)`
  expect(await inProcess(source)).toBe(`2${' RuntimeError true CPU_LIMIT 42 true'.repeat(2)}`)
})

test('a run holds the process open, and an undisposed sandbox does not', async () => {
  const source = `${IMPORT} createSandbox().run('await new Promise((r) => setTimeout(r, 50)); return 7').then((r) => console.log(r.value))`
  expect(await inProcess(source)).toBe('7')
})

test('an undisposed sandbox is collected, though its tools refer to it, and a running one is not', async () => {
  const source = `${IMPORT}
    async function make() {
      const sandbox = createSandbox({ tools: { self: () => typeof sandbox } })
      await sandbox.run('await self()')
      return new WeakRef(sandbox)
    }
    const reference = await make()
    const collect = () => new Promise((resolve) => setTimeout(() => resolve(gc()), 5))
    const { value } = await createSandbox({ tools: { collect } }).run('for (let i = 0; i < 5; i++) await collect(); return "alive"')
    console.log(value, reference.deref())`
  expect(await inProcess(source, ['--expose-gc'])).toBe('alive undefined')
})

test('collections in mid-run take nothing that a run, a file operation or a snapshot needs', async () => {
  const source = `${IMPORT}
    const collector = setInterval(gc, 1)
    const key = 'k'.repeat(32)
    const echo = async (input) => (gc(), input)
    const code = 'let sum = 0; for (let n = 0; n < 10; n++) { sum += (await echo({ n })).n; console.log(n); await new Promise((r) => setTimeout(r, 2)) } return sum + fs.readFileSync(0).length'
    // Nothing refers to any of these sandboxes, nor to the bytes that they were given.
    const [run, busy, file, snapshot, fork] = await Promise.all([
      createSandbox({ tools: { echo } }).run(code, { stdin: new Uint8Array(1e6), onOutput: () => gc() }),
      createSandbox({ limits: { cpuMs: 100 } }).run('for (;;) {}'),
      createSandbox({ files: { a: Buffer.alloc(1e7, 7) } }).fs.readFile('a'),
      createSandbox().snapshot({ key }),
      createSandbox({ files: { a: 'forked' } }).fork().then((sandbox) => sandbox.run('cat a', { language: 'shell' })),
    ])
    clearInterval(collector)
    console.log(run.value, busy.error.code, file.at(-1), snapshot.length > 0, fork.stdout)`
  expect(await inProcess(source, ['--expose-gc'])).toBe('1000045 CPU_LIMIT 7 true forked')
})

test('a collected sandbox gives its memory back, also if it was paused', async () => {
  const source = `import { createSandbox, setProcessLimits } from 'sandkeep'
    setProcessLimits({ maxMemoryBytes: 50e6 })
    const options = { tools: { ask: () => 1 }, capabilities: [{ pattern: 'ask', approval: true }] }
    const hoard = async () => (await createSandbox(options).run('const hoard = new Uint8Array(30e6); await ask()')).status
    const first = await hoard()
    while ((await hoard()) !== 'paused') gc()
    console.log(first)`
  expect(await inProcess(source, ['--expose-gc'])).toBe('paused')
})

test('process.exit() in mid-run ends the process', async () => {
  const source = `${IMPORT} createSandbox().run('for (;;) console.log(1)', { onOutput: () => (console.log('bye'), process.exit(0)) })`
  expect(await inProcess(source)).toBe('bye')
})

test('terminating a worker in mid-run leaves the process whole', async () => {
  const worker = `const { parentPort } = require('node:worker_threads')
    const sandbox = require(${JSON.stringify(root)}).createSandbox({ tools: { ping: () => parentPort.postMessage(1) } })
    sandbox.run('for (;;) { console.log(1); await ping() }', { onOutput() {} })`
  const source = `${IMPORT} import { once } from 'node:events'; import { Worker } from 'node:worker_threads'
    for (let i = 0; i < 10; i++) {
      const worker = new Worker(${JSON.stringify(worker)}, { eval: true, execArgv: [] })
      await once(worker, 'message')
      await worker.terminate()
    }
    console.log((await createSandbox().run('return "whole"')).value)`
  expect(await inProcess(source)).toBe('whole')
})

// The portable host's traps are V8's own.
test.skipIf(isPortable).each(['before', 'after'])(
  "V8's WebAssembly traps work beside ours, if it first traps %s we load",
  async (order) => {
    const source = `import { once } from 'node:events'; import { Worker } from 'node:worker_threads'
    function theirs() {
      const { f } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from('${TRAPPING_MODULE}', 'hex'))).exports
      try { f() } catch (error) { return error.name }
    }
    const seen = new Set(${order === 'before'} ? [theirs()] : [])
    const { createSandbox } = await import('sandkeep')
    const ours = async () => (await createSandbox().run('${OUR_TRAP}')).error.message.slice(0, 14)
    const timer = setInterval(() => seen.add(theirs()), 1)
    for (const message of await Promise.all([ours(), ours(), ours(), ours()])) seen.add(message)
    clearInterval(timer)
    const worker = new Worker('require("node:worker_threads").parentPort.postMessage((' + theirs + ')())', { eval: true, execArgv: [] })
    console.log([...seen.add(theirs()).add((await once(worker, 'message'))[0])].sort().join())`
    expect(await inProcess(source)).toBe('RuntimeError,Stack overflow')
  },
)

test("a tool's late answer or failure reaches no later run", async () => {
  const answer = deferred<string>()
  const failing = () => answer.promise.then((text) => Promise.reject(new Error(text)))
  const next = async () => {
    answer.resolve('stale')
    return new Promise((resolve) => setTimeout(resolve, 20, 'fresh'))
  }
  const sandbox = createSandbox({ tools: { late: () => answer.promise, failing, next, ping: () => 1 } })
  const first = await sandbox.run('late(); failing(); await ping(); throw 1')
  expect(first.calls.map(({ status }) => status)).toEqual(['unknown', 'unknown', 'ok'])
  expect((await sandbox.run('return Promise.all([next(), next()])')).value).toEqual(['fresh', 'fresh'])
})

test('dispose aborts the run and those that wait, and later use is refused', async () => {
  const called = deferred<AbortSignal>()
  const sandbox = createSandbox({ tools: { hang: (_, { signal }) => new Promise(() => called.resolve(signal)) } })
  const runs = [sandbox.run('await hang()'), sandbox.run('return 1')]
  const signal = await called.promise
  await sandbox[Symbol.asyncDispose]()
  await sandbox.dispose()
  expect(signal.aborted).toBe(true)
  expect((await Promise.all(runs)).map(({ error }) => error.code)).toEqual(['ABORTED', 'ABORTED'])
  await expect(sandbox.run('1')).rejects.toMatchObject({ code: 'DISPOSED' })
  await expect(sandbox.fs.readdir('.')).rejects.toMatchObject({ code: 'DISPOSED' })
})

test('a tool that calls back into its own sandbox gets an error, also through another sandbox', async () => {
  const again = async () => (await new Promise((resolve) => setTimeout(resolve)), sandbox.run('1'))
  const other = async () => (await createSandbox({ tools: { again } }).run('await again()')).error.message
  const sandbox = createSandbox({ tools: { again, other } })
  expect((await sandbox.run('await again()')).error.message).toContain('cannot wait for the sandbox')
  expect((await sandbox.run('return other()')).value).toContain('cannot wait for the sandbox')
})

test('sandboxes beyond the pool of instances work alike, limits included', async () => {
  const sandboxes = Array.from({ length: 50 }, () => createSandbox({ limits: { cpuMs: 500 } }))
  await Promise.all(sandboxes.map((sandbox, index) => sandbox.run(`const mine = ${index}`)))
  const last = createSandbox({ limits: { cpuMs: 50 } })
  expect((await last.run('for (;;) {}')).error.code).toBe('CPU_LIMIT')
  const results = await Promise.all(sandboxes.map((sandbox) => sandbox.run('return mine')))
  expect(results.map(({ value }) => value)).toEqual([...sandboxes.keys()])
  await Promise.all([last, ...sandboxes].map((sandbox) => sandbox.dispose()))
})

test('nothing of one sandbox shows in another, whether it is live, disposed or was trapped', async () => {
  const soil = `globalThis.secret = 1; Array.prototype.map = null; process.env.SECRET = '1'; require('path').secret = 1
    fs.writeFileSync('/tmp/secret', '1'); globalThis.hoard = new Uint8Array(3e6).fill(255); /secret/.test('secret')`
  const probe = `return [typeof secret, typeof [].map, typeof mine, process.env.SECRET ?? null, 'secret' in require('path'),
    fs.readdirSync('/tmp'), Buffer.allocUnsafe(3e6).includes(255), process.cwd()]`
  const live = []
  for (let round = 0; round < 9; round++) {
    const first = createSandbox({ tools: { mine: () => 1 }, env: { GIVEN: '1' } })
    expect((await first.run(soil)).status).toBe('ok')
    await first.run('export EXPORTED=1; secret() { :; }; cd /tmp', shell)
    if (round % 3 === 0) await first.dispose()
    else if (round % 3 === 1) expect((await first.run('new Uint8Array(1e9)')).stateReset).toBe(true)
    const second = createSandbox()
    expect((await second.run(probe)).value).toEqual([
      'undefined',
      'function',
      'undefined',
      null,
      false,
      [],
      false,
      '/workspace',
    ])
    expect((await second.run('echo "[$GIVEN$EXPORTED]"; declare -F; pwd', shell)).stdout).toBe('[]\n/workspace\n')
    await second.dispose()
    live.push(first)
  }
  await Promise.all(live.map((sandbox) => sandbox.dispose()))
})
