// Start-up against another built checkout, such as the latest release: node bench/start-up.mjs FOLDER

import { execFileSync } from 'node:child_process'
import { root } from '../scripts/programs.mjs'
import { row, section } from './table.mjs'
import { median } from './timing.mjs'

const [other] = process.argv.slice(2)
if (!other) throw new Error('Name the folder of the other checkout.')

const ROUNDS = 5
const PAIRS = 31
const TOOLS = 'tools: { add: ({ a, b }) => a + b }'
const CAPABILITY = "capabilities: [{ pattern: 'add', maxCalls: 5 }]"
const TYPED_TOOLS = "tools: { add: { inputSchema: { type: 'object' }, execute: ({ a, b }) => a + b } }"
const CALL = 'return await add({ a: 1, b: 1 })'

const WORK = [
  ['Import to first result', '', 'return 1 + 1'],
  ['The same with a tool call', TOOLS, CALL],
  ['The same under a capability', `${TOOLS}, ${CAPABILITY}`, CALL],
  ['The same with a JSON Schema', `${TYPED_TOOLS}, ${CAPABILITY}`, CALL],
]

/** @type {(folder: string, options: string, code: string) => number} */
function firstResult(folder, options, code) {
  const program = `const started = process.hrtime.bigint()
    const { createSandbox } = await import('sandkeep')
    const { value } = await createSandbox({ ${options} }).run('${code}')
    const ms = Number(process.hrtime.bigint() - started) / 1e6
    if (value !== 2) throw new Error('The answer is wrong.')
    console.log(ms)`
  return Number(execFileSync(process.execPath, ['--input-type=module', '-e', program], { cwd: folder }))
}

/** @type {(folder: string) => number} */
function wholeProcess(folder) {
  const started = performance.now()
  firstResult(folder, '', 'return 1 + 1')
  return performance.now() - started
}

/** @type {(title: string, measure: (folder: string) => number) => void} */
function compare(title, measure) {
  const [ours, theirs] = [[], []]
  for (let round = 0; round < ROUNDS; round++) {
    const pairs = Array.from({ length: PAIRS }, () => [measure(root), measure(other)])
    ours.push(median(pairs.map(([ms]) => ms)))
    theirs.push(median(pairs.map(([, ms]) => ms)))
  }
  row(title, ours, 'ms', [{ name: 'the other checkout', samples: theirs }])
}

section('Start-up')
compare('Start Node, import, first result', wholeProcess)
for (const [title, options, code] of WORK) compare(title, (folder) => firstResult(folder, options, code))
