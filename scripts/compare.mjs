// Runs generated programs in the real bash, gawk and sed, and in ours, and shows those that differ. See docs/fuzzing.md.
//
//   node scripts/compare.mjs [--native BINARY] [--seed N] [--count N] [--show N] [shell | awk | sed]...

import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { isDeepStrictEqual, parseArgs } from 'node:util'
import { awk } from '../fuzz/generate/awk.mjs'
import { seeded } from '../fuzz/generate/grammar.mjs'
import { sed } from '../fuzz/generate/sed.mjs'
import { shell } from '../fuzz/generate/shell.mjs'

const GENERATORS = { shell, awk, sed }

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    native: { type: 'string', default: 'target/debug/examples/shell' },
    seed: { type: 'string', default: '0' },
    count: { type: 'string', default: '1000' },
    show: { type: 'string', default: '10' },
  },
})
const names = positionals.length > 0 ? positionals : Object.keys(GENERATORS)
if (!names.every((name) => Object.hasOwn(GENERATORS, name))) throw new Error('Expected shell, awk or sed.')

/** What the real tools make of a script; `undefined` if it runs away, or if a signal ends one of them. */
function referee(script) {
  const cwd = mkdtempSync(join(tmpdir(), 'compare-'))
  const env = { PATH: process.env.PATH, HOME: cwd, LC_ALL: 'C.UTF-8', TZ: 'UTC' }
  const args = ['-s', 'KILL', '60', 'bash', '-c', `ulimit -t 1 -f 1000 -v 500000 -c 0\n${script}`]
  const { stdout, stderr, status, error } = spawnSync('timeout', args, { cwd, env, input: '', encoding: 'utf8' })
  rmSync(cwd, { recursive: true, force: true })
  if (error && error.code !== 'ENOBUFS') throw error
  if (/(gawk|sed): command not found/.test(stderr)) throw new Error('Put gawk and GNU sed on PATH.')
  const ranAway = error || status === null || status > 128 || /memory/.test(stderr)
  return ranAway ? undefined : { stdout, exitCode: status, stderr }
}

function ours(script) {
  const input = JSON.stringify({ language: 'shell', cwd: '/workspace', files: {}, tools: {}, scripts: [script] })
  const settings = { input, encoding: 'utf8', timeout: 60_000, killSignal: 'SIGKILL', maxBuffer: 1 << 28 }
  const { stdout, stderr, status, error } = spawnSync(options.native, settings)
  if (error?.code === 'ENOENT') throw new Error('First run: cargo build -p sandkeep-shell --example shell')
  return status === 0 ? JSON.parse(stdout)[0] : { stdout: '(crashed)', exitCode: -1, stderr }
}

/** Messages are worded differently, so only the output and the status count. */
function judge(script) {
  const expected = referee(script)
  if (!expected) return { verdict: 'skipped' }
  const { stdout, exitCode, stderr } = ours(script)
  const agrees = isDeepStrictEqual([stdout, exitCode], [expected.stdout, expected.exitCode])
  return { verdict: agrees ? 'same' : 'different', script, expected, actual: { stdout, exitCode, stderr } }
}

/** Drops every part of a program without which it still differs. */
function shrink({ parts, script }) {
  for (let index = parts.length - 1; index >= 0; index--) {
    const fewer = parts.toSpliced(index, 1)
    if (judge(script(fewer)).verdict === 'different') parts = fewer
  }
  return judge(script(parts))
}

const table = {}
for (const name of names) {
  const counts = (table[name] = { same: 0, different: 0, skipped: 0 })
  for (let seed = Number(options.seed); seed < Number(options.seed) + Number(options.count); seed++) {
    const program = GENERATORS[name](seeded(seed))
    const { verdict } = judge(program.script(program.parts))
    if (++counts[verdict] > Number(options.show) || verdict !== 'different') continue
    const { script, expected, actual } = shrink(program)
    console.log(`--- ${name}, seed ${seed}\n${script}`)
    console.log(`real: ${JSON.stringify(expected).slice(0, 1000)}\nours: ${JSON.stringify(actual).slice(0, 1000)}`)
  }
}
console.table(table)
if (Object.values(table).some(({ different }) => different > 0)) process.exitCode = 1
