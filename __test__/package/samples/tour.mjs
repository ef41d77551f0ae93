// What may differ from one system or runtime to the next: node tour.mjs STOP [ARGUMENT]. Each stop prints what it found.

import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import process from 'node:process'
import { Worker } from 'node:worker_threads'
import * as sandkeep from 'sandkeep'
import job from './job.cjs'

const { createAuditLog, createConversations, createFileStore, createSandbox, replay, restoreSandbox } = sandkeep

const key = 'a secret of at least 32 characters, for a test'

// Only the sandbox's own limits, or the test's, should end a run on an emulated CPU.
const limits = { cpuMs: 600_000, timeoutMs: 600_000 }

/** Overflows the native stack, which the engine learns of through a signal or an exception. */
const TRAP = 'JSON.parse("[".repeat(2e6))'

const shell = async (sandbox, script) => (await sandbox.run(script, { language: 'shell' })).stdout

async function trap(sandbox = createSandbox({ limits })) {
  const { error, stateReset } = await sandbox.run(TRAP)
  return [error?.code, stateReset, (await sandbox.run('return 6 * 7')).value]
}

/** A new folder with these files. Its name has what a user's may have. */
function folderWith(files) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'sandkeep für '))
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }))
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(join(folder, path, '..'), { recursive: true })
    fs.writeFileSync(join(folder, path), content)
  }
  return folder
}

/** Lets `use` have a sandbox with a folder at /data. Windows cannot remove the folder until that is disposed of. */
async function withMount(folder, use) {
  const sandbox = createSandbox({ limits, cwd: '/data', mounts: { '/data': folder } })
  return use(sandbox).finally(() => sandbox.dispose())
}

const refunds = (folder) => ({
  limits,
  tools: { refund: ({ cents }) => `refunded ${cents}` },
  capabilities: [{ pattern: 'refund', approval: true }],
  budgetStore: createFileStore(join(folder, 'store')),
})

const stops = {
  machine: () => `${process.platform} ${process.arch}`,

  job: () => job(sandkeep),

  async traps() {
    const deep = await createSandbox({ limits }).run('const f = () => f() + 1; try { f() } catch (e) { return e.name }')
    return { deep: deep.value, traps: await Promise.all([trap(), trap(), trap()]) }
  },

  async listeners() {
    const heard = []
    const before = await trap()
    process.on('SIGILL', (signal) => heard.push(signal))
    return { before, after: await trap(), heard }
  },

  async limits() {
    const codeOf = async (script, limit, more) =>
      (await createSandbox({ limits: { ...limits, ...limit } }).run(script, more)).error?.code
    const full = createSandbox({ limits: { ...limits, storageBytes: 1 << 20 } })
    return [
      await codeOf('for (;;);', { cpuMs: 100 }),
      await codeOf('/(a+)+$/.test("a".repeat(50) + "!")', { cpuMs: 100 }),
      await codeOf('await new Promise((wake) => setTimeout(wake, 1e6))', { timeoutMs: 200 }),
      await codeOf('const kept = []; for (;;) kept.push(new Uint8Array(8 << 20))', { memoryBytes: 64 << 20 }),
      await codeOf('for (;;) console.log("x".repeat(1000))', { maxOutputBytes: 1 << 16 }),
      await codeOf('for (;;);', {}, { signal: AbortSignal.timeout(200) }),
      (await full.run('try { fs.writeFileSync("big", new Uint8Array(2 << 20)) } catch (e) { return e.code }')).value,
    ]
  },

  // More than the engine's pool holds, and enough that idle ones are packed away and brought back.
  async crowd() {
    const sandboxes = Array.from({ length: 40 }, () => createSandbox({ limits }))
    await Promise.all(sandboxes.map((each, index) => each.run(`const mine = new Uint8Array(3 << 20).fill(${index})`)))
    await new Promise((wake) => setTimeout(wake, 500))
    const results = await Promise.all(sandboxes.map((each) => each.run('return mine[0] + mine.at(-1)')))
    return results.map(({ value }) => value / 2)
  },

  // Node unloads an addon that only an ended thread has used, unless the addon prevents that.
  async workers() {
    const outcomes = []
    for (let round = 0; round < 2; round++) {
      const worker = new Worker(resolve('worker.cjs'), { workerData: TRAP })
      outcomes.push((await once(worker, 'message'))[0])
      await worker.terminate()
    }
    return [...outcomes, await trap()]
  },

  mounts() {
    const folder = folderWith({ 'Read Me.txt': 'one\r\n', 'src/größe.txt': 'two\n', 'src/old.txt': 'old\n' })
    return withMount(folder, async (sandbox) => ({
      read: await shell(sandbox, 'find . -type f | sort; cat "Read Me.txt" src/größe.txt; test -e src/no || echo none'),
      written: await shell(sandbox, 'echo new >> src/größe.txt; rm src/old.txt; echo x > "aux.c"; cat src/* aux.c'),
      changes: (await sandbox.changes('/data')).map(({ kind, path }) => `${kind} ${path}`),
      onDisk: fs.readdirSync(join(folder, 'src')).sort(),
    }))
  },

  // Each is a name under which some system opens a file that has been removed, or one outside the mount.
  spellings() {
    const folder = folderWith({ 'in/secret.environment': 'secret', 'in/é': 'secret', 'in/sub/a': 'secret', out: 'secret' })
    const names = ['SECRET.environment', 'secret.environment.', 'secret.environment ', 'secret.environment::$DATA']
    names.push('SECRET~1.ENV', 'e\u0301', 'É', 'SUB/a', 'sub\\a', '..\\out', join(folder, 'out'), 'NUL', 'CON')
    return withMount(join(folder, 'in'), async (sandbox) => {
      const before = await shell(sandbox, 'cat secret.environment é sub/a; rm -r secret.environment é sub')
      const readable = `${JSON.stringify(names)}.filter((name) => { try { return fs.readFileSync(name) } catch {} })`
      return { before, readable: (await sandbox.run(`return ${readable}`)).value }
    })
  },

  links() {
    const folder = folderWith({ 'in/sub/a': 'inside\n', 'out/b': 'outside\n' })
    // A junction is the link that Windows lets anybody make. Other systems make a symbolic one.
    fs.symlinkSync(join(folder, 'in', 'sub'), join(folder, 'in', 'near'), 'junction')
    fs.symlinkSync(join(folder, 'out'), join(folder, 'in', 'far'), 'junction')
    return withMount(join(folder, 'in'), (sandbox) => shell(sandbox, 'readlink near; cat near/a far/b; readlink far'))
  },

  // Several processes do this at once, to one store and one log.
  async spend(folder) {
    const onEvent = createAuditLog(join(folder, 'audit.log'))
    const budgetStore = createFileStore(join(folder, 'store'), { timeoutMs: 120_000 })
    const capabilities = [{ pattern: 'pay', maxCalls: 30, budget: { key: 'all' } }]
    const sandbox = createSandbox({ limits, tools: { pay: () => 1 }, capabilities, budgetStore, onEvent })
    const script = 'let paid = 0; for (let i = 0; i < 20; i++) paid += await pay().catch(() => 0); return paid'
    return (await sandbox.run(script)).value
  },

  verify: async (folder) => (await sandkeep.verifyAuditLog(join(folder, 'audit.log'))).valid,

  async converse(folder) {
    const conversations = createConversations({ limits }, { key, store: createFileStore(join(folder, 'store')) })
    const script = 'globalThis.turns = (globalThis.turns ?? 0) + 1; return turns'
    return (await conversations.use('Chat: 1/2', (sandbox) => sandbox.run(script))).value
  },

  async pause(folder) {
    const sandbox = createSandbox({ ...refunds(folder), record: true })
    // A closure survives only if the memory is restored exactly.
    await sandbox.run('const next = ((n) => () => ++n)(40); next()')
    await shell(sandbox, 'seq 1000 | sort -r | gzip > kept.gz')
    const { output } = await sandbox.run('return [Math.sin(1e9), 0.1 ** 0.3, Math.random(), Date.now(), 0 / 0].join()')
    fs.writeFileSync(join(folder, 'recording'), await sandbox.recording())
    fs.writeFileSync(join(folder, 'output'), output)
    const { status } = await sandbox.run('return [await refund({ cents: 4000 }), next()]')
    fs.writeFileSync(join(folder, 'snapshot'), await sandbox.snapshot({ key }))
    return status
  },

  async resume(folder) {
    const restore = () => restoreSandbox(fs.readFileSync(join(folder, 'snapshot')), { key, ...refunds(folder) })
    const approve = (sandbox) => sandbox.resume({ [sandbox.pending[0].id]: true })
    const [sandbox, copy] = [await restore(), await restore()]
    const replayed = await replay(fs.readFileSync(join(folder, 'recording')))
    return {
      value: (await approve(sandbox)).value,
      again: (await approve(copy)).error?.code,
      file: await shell(sandbox, 'gunzip < kept.gz | head -n 1'),
      replays: replayed.at(-1).output === fs.readFileSync(join(folder, 'output'), 'utf8'),
    }
  },
}

const [stop, argument] = process.argv.slice(2)
console.log(JSON.stringify(await stops[stop](argument)))
