// What the process holds and stores: node bench/memory.mjs [ROW…]. Each row runs in a process of its own.
// The last reads /proc, so it needs Linux, and the peers that compare.mjs installs.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { randomBytes, randomFillSync } from 'node:crypto'
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { row, section } from './table.mjs'

const key = 'a key for benchmarks, of 32 characters or more'
const shell = { language: 'shell' }
const peak = () => [process.resourceUsage().maxRSS / 1024, 'MiB']

/** Runs 20 scripts at once under a cap of 256 MiB. The sandboxes stay, and of each result only its code. */
async function greedy(code, options, tools = {}) {
  const { createSandbox, setProcessLimits } = await import('sandkeep')
  setProcessLimits({ maxMemoryBytes: 256 << 20 })
  const sandboxes = Array.from({ length: 20 }, () => createSandbox({ tools }))
  const codes = await Promise.all(sandboxes.map(async (sandbox) => (await sandbox.run(code, options)).error?.code))
  for (const ending of codes) assert.match(ending ?? 'ok', /^(ok|\w+_LIMIT)$/)
  await Promise.all(sandboxes.map((sandbox) => sandbox.dispose()))
  return peak()
}

/** Lends `work` conversations in a file store, and a function that counts the bytes of files written since its last call. */
async function withFileStore(work) {
  const { createConversations, createFileStore } = await import('sandkeep')
  const folder = mkdtempSync(join(tmpdir(), 'bench-'))
  const seen = new Set()
  function newBytes() {
    const files = readdirSync(folder, { recursive: true }).map((name) => [name, statSync(join(folder, name))])
    const isNew = ([name, { mtimeMs }]) => !seen.has(`${name} ${mtimeMs}`) && seen.add(`${name} ${mtimeMs}`)
    return files.filter(isNew).reduce((sum, [, stats]) => sum + (stats.isFile() ? stats.size : 0), 0)
  }
  const conversations = createConversations({}, { key, store: createFileStore(folder) })
  const turn = (code, options) =>
    conversations.use('chat', async (sandbox) => assert.ifError((await sandbox.run(code, options)).error))
  try {
    return await work({ conversations, turn, newBytes })
  } finally {
    rmSync(folder, { recursive: true })
  }
}

const smallChange = (count) => () =>
  withFileStore(async ({ conversations, turn, newBytes }) => {
    await conversations.use('chat', async ({ fs }) => {
      for (let index = 0; index < count; index++) await fs.writeFile(`f${index}`, randomBytes(50e6 / count))
    })
    newBytes()
    await turn('head -c 9 f0 | wc -c > note', shell)
    return [newBytes() / 1000, 'kB']
  })

/** The KiB that each of 50 waiting sandboxes adds, after 20 have run to their end. */
async function waiting(engine = 'sandkeep') {
  const { engines } = await import('./engines.mjs')
  let arrived
  const answers = []
  const call = ({ waits }) => (waits ? new Promise((resolve) => arrived(answers.push(resolve))) : 1)
  const evaluate = await engines.javascript[engine]({ call: async (input) => call(input) })
  function resident() {
    globalThis.gc()
    return Number(/^Pss: +(\d+)/m.exec(readFileSync('/proc/self/smaps_rollup', 'utf8'))[1])
  }
  for (let round = 0; round < 20; round++) await evaluate('return await call({})')
  // V8 goes on compiling a peer's WebAssembly for a while.
  await setTimeout(1000)
  const before = resident()
  for (let index = 0; index < 50; index++)
    await new Promise((resolve, reject) => ((arrived = resolve), evaluate('await call({ waits: true })').catch(reject)))
  return [(resident() - before) / 50, 'KiB']
}

const GREEDY = '20 greedy scripts under a 256 MiB cap, peak RSS'
/** Each has a title, a function that gives the figure and its unit, and perhaps a peer to pass to that function. */
const rows = {
  files: [`${GREEDY}: \`yes > f\``, () => greedy('yes > f', shell)],
  heap: [`${GREEDY}: a growing array`, () => greedy('const all = []; for (;;) all.push(new Uint8Array(1e6).fill(1))')],
  output: [`${GREEDY}: \`yes\``, () => greedy('yes', shell)],
  inputs: [
    `${GREEDY}: a growing input`,
    () => greedy('const all = []; for (;;) all.push("x".repeat(2e5)), await chat({ all })', {}, { chat: () => 1 }),
  ],
  buffer: [
    `${GREEDY}: a result of 45 MB`,
    (data = Buffer.alloc(45e6, 7)) => greedy('return (await get()).length', {}, { get: () => data }),
  ],
  results: [
    `${GREEDY}: 128 results of 5 MB`,
    (text = 'x'.repeat(5e6)) =>
      greedy('return (await Promise.all(Array.from({ length: 128 }, () => get()))).length', {}, { get: () => text }),
  ],
  snapshot: [
    'Snapshot and restore with 400 MB of random files, with both sandboxes and the bytes alive: peak RSS',
    async () => {
      const { createSandbox, restoreSandbox } = await import('sandkeep')
      const [sandbox, content] = [createSandbox(), Buffer.alloc(10e6)]
      for (let index = 0; index < 40; index++) await sandbox.fs.writeFile(`f${index}`, randomFillSync(content))
      const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key })
      for (const { fs } of [sandbox, restored]) assert(content.equals(await fs.readFile('f39')))
      return peak()
    },
  ],
  upload: ['What the file store writes for a small change beside a file of 50 MB', smallChange(1)],
  uploads: ['The same beside 10,000 files of 5 kB', smallChange(10_000)],
  table: [
    'A turn of `1 + 1` beside a variable of 200,000 rows, with the file store: CPU time',
    () =>
      withFileStore(async ({ turn }) => {
        await turn('const rows = Array.from({ length: 200000 }, (_, id) => ({ id, name: "user" + id })); return 1')
        const before = process.cpuUsage()
        await turn('1 + 1')
        const { user, system } = process.cpuUsage(before)
        return [(user + system) / 1000, 'ms']
      }),
  ],
  waiting: ['Memory for each of 50 sandboxes that wait on a tool', waiting, 'quickjs-emscripten'],
}

const names = process.argv.slice(2)
if (names[0] === '--measure') {
  console.log(JSON.stringify(await rows[names[1]][1](names[2])))
  process.exit(0)
}

const inOwnProcess = (...args) =>
  JSON.parse(execFileSync(process.execPath, ['--expose-gc', fileURLToPath(import.meta.url), '--measure', ...args]))

section('Memory and storage')
for (const name of names.length > 0 ? names : Object.keys(rows)) {
  const [title, , peer] = rows[name]
  const [figure, unit] = inOwnProcess(name)
  row(title, [figure], unit, peer ? [{ name: peer, samples: [inOwnProcess(name, peer)[0]] }] : [])
}
