// Start-up against another built checkout, such as the latest release: node bench/start-up.mjs FOLDER

import { execFileSync } from 'node:child_process'
import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { BINARY, hostPlatform } from '../scripts/platforms.mjs'
import { root } from '../scripts/programs.mjs'
import { row, section } from './table.mjs'
import { median } from './timing.mjs'

const [other] = process.argv.slice(2)
if (!other) throw new Error('Name the folder of the other checkout.')

/**
 * A new copy of a checkout's package. The same files can start 4% sooner or later, by where and when they were written.
 * @type {(checkout: string) => string}
 */
function copyOf(checkout) {
  const folder = mkdtempSync(join(tmpdir(), 'sandkeep-'))
  process.on('exit', () => rmSync(folder, { recursive: true }))
  for (const path of ['package.json', 'dist', join('npm', hostPlatform(), BINARY)]) {
    cpSync(join(checkout, path), join(folder, path), { recursive: true })
  }
  symlinkSync(resolve(checkout, 'node_modules'), join(folder, 'node_modules'), 'junction')
  return folder
}

const [ourCopy, theirCopy] = [root, other].map(copyOf)

const ROUNDS = 5
const PAIRS = 31
const TOOLS = 'tools: { add: ({ a, b }) => a + b }'
const CAPABILITY = "capabilities: [{ pattern: 'add', maxCalls: 5 }]"
const TYPED_TOOLS = "tools: { add: { inputSchema: { type: 'object' }, execute: ({ a, b }) => a + b } }"
const CALL = 'return await add({ a: 1, b: 1 })'

const ZOD_TOOLS = `tools: { add: { inputSchema: input, execute: ({ a, b }) => a + b } }, ${CAPABILITY}`
const WITH_ZOD = "const { z } = await import('zod'); const input = z.object({ a: z.number(), b: z.number() })"

/** @type {(options: string, code: string) => string} */
const running = (options, code) => `const { value } = await createSandbox({ ${options} }).run('${code}')`

const DESCRIBED = `const sandbox = createSandbox({ ${ZOD_TOOLS} })
  sandbox.describe()
  const { value } = await sandbox.run('${CALL}')`

const ADAPTED = `const { sandboxTool } = await import('sandkeep/ai')
  const { execute } = sandboxTool(createSandbox({ ${ZOD_TOOLS} }))
  const { value } = await execute({ code: '${CALL}' }, { toolCallId: 'call', messages: [] })`

/** The title, what is timed after the import, and what comes before the clock starts. */
const WORK = [
  ['Import to first result', running('', 'return 1 + 1')],
  ['The same with a tool call', running(TOOLS, CALL)],
  ['The same under a capability', running(`${TOOLS}, ${CAPABILITY}`, CALL)],
  ['The same with a JSON Schema', running(`${TYPED_TOOLS}, ${CAPABILITY}`, CALL)],
  ['The same with zod, and described', DESCRIBED, WITH_ZOD],
  ["The same as the AI SDK's tool", ADAPTED, `await import('ai'); ${WITH_ZOD}`],
]

/** @type {(folder: string, work: string, before?: string) => number} */
function firstResult(folder, work, before = '') {
  const program = `${before}
    const started = process.hrtime.bigint()
    const { createSandbox } = await import('sandkeep')
    ${work}
    const ms = Number(process.hrtime.bigint() - started) / 1e6
    if (value !== 2) throw new Error('The answer is wrong.')
    console.log(ms)`
  return Number(execFileSync(process.execPath, ['--input-type=module', '-e', program], { cwd: folder }))
}

/** @type {(folder: string) => number} */
function wholeProcess(folder) {
  const started = performance.now()
  firstResult(folder, running('', 'return 1 + 1'))
  return performance.now() - started
}

/** @type {(title: string, measure: (folder: string) => number) => void} */
function compare(title, measure) {
  const [ours, theirs] = [[], []]
  for (let round = 0; round < ROUNDS; round++) {
    const pairs = Array.from({ length: PAIRS }, () => [measure(ourCopy), measure(theirCopy)])
    ours.push(median(pairs.map(([ms]) => ms)))
    theirs.push(median(pairs.map(([, ms]) => ms)))
  }
  row(title, ours, 'ms', [{ name: 'the other checkout', samples: theirs }])
}

section('Start-up')
compare('Start Node, import, first result', wholeProcess)
for (const [title, work, before] of WORK) compare(title, (folder) => firstResult(folder, work, before))
