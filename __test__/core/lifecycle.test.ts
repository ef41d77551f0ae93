import { createSandbox } from 'sandkeep'
import { expect, test } from 'vitest'
import { deferred, inProcess, root } from '../support/helpers'

const IMPORT = "import { createSandbox } from 'sandkeep';"

test('import and require share one copy', async () => {
  const source = `${IMPORT} import { createRequire } from 'node:module'
    console.log(createRequire(process.cwd() + '/')('sandkeep').createSandbox === createSandbox)`
  expect(await inProcess(source)).toBe('true')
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

test("V8's WebAssembly traps work beside ours", async () => {
  // (module (memory 1) (func (export "f") (drop (i32.load (i32.const -1)))))
  const hex = '0061736d01000000010401600000030201000503010001070501016600000a0a010800417f2802001a0b'
  const { f } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(hex, 'hex'))).exports
  for (let round = 0; round < 3; round++) {
    expect((await createSandbox().run('jq -n "def f: 1 + f; f"', { language: 'shell' })).status).toBe('error')
    expect(f).toThrow(WebAssembly.RuntimeError)
  }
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

test('nothing of one sandbox shows in another', async () => {
  const first = createSandbox()
  await first.run('globalThis.secret = 1; Array.prototype.map = null; fs.writeFileSync("/tmp/secret", "1")')
  await first.dispose()
  const { value } = await createSandbox().run('return [typeof secret, typeof [].map, fs.readdirSync("/tmp")]')
  expect(value).toEqual(['undefined', 'function', []])
})
