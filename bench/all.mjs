// Prints the table of docs/performance.md, and draws its chart: npm run --silent bench
//
// It needs Linux, Node 24, and on the PATH mawk, jq 1.8, ripgrep, sqlite3, zip, unzip and Chromium.

import { execFileSync } from 'node:child_process'
import { cpus } from 'node:os'
import { root } from '../scripts/programs.mjs'
import { HEAD } from './table.mjs'

const BENCHMARKS = [
  ['compare.mjs', '--chart', 'docs/performance.svg'],
  ['everyday.mjs', '--summary'],
  ['shell.mjs', '--summary'],
  ['data.mjs'],
  ['portable.mjs'],
  ['core.mjs'],
  ['policy.mjs'],
  ['openapi.mjs'],
  ['event-loop.mjs'],
  ['memory.mjs'],
  ['load.mjs'],
  ['tokens.mjs'],
]

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}\n\n${HEAD}`)
for (const [file, ...args] of BENCHMARKS) {
  execFileSync(process.execPath, ['--expose-gc', `bench/${file}`, ...args], { cwd: root, stdio: 'inherit' })
}
