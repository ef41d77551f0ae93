// Runs the fuzz targets in turn, each for some minutes of computing time, and prints a table. See docs/fuzzing.md.
//
//   node scripts/fuzz.mjs [--minutes N] [--no-build] [TARGET...]

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { TARGETS, dictionary } from '../fuzz/seeds.mjs'
import { prepareFuzzBuild } from './compile.mjs'
import { ask, root, run } from './programs.mjs'

/** A target that has failed this often is finding one fault again and again. */
const MAX_FINDINGS = 10

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { minutes: { type: 'string', default: '10' }, 'no-build': { type: 'boolean' } },
})
const names = positionals.length > 0 ? positionals : Object.keys(TARGETS)
const unknown = names.find((name) => !Object.hasOwn(TARGETS, name))
if (unknown) throw new Error(`There is no target named ${unknown}. There are: ${Object.keys(TARGETS).join(', ')}.`)
const budgetSeconds = Number(options.minutes) * 60
if (!(budgetSeconds > 0)) throw new Error('--minutes needs a positive number.')

const platform = /^host: (.*)$/m.exec(ask('rustc', ['-vV']))[1]

/** The computing time of a process, in seconds. */
const secondsOf = (pid) =>
  ask('ps', ['-o', 'time=', '-p', String(pid)])
    ?.split(':')
    .reduce((total, part) => total * 60 + Number(part), 0)

/** Writes a target's seeds and dictionary, and gives the arguments of its fuzzer. */
function prepare(name, folder) {
  const { maxBytes, seeds, source } = TARGETS[name]
  const [corpus, seedFolder, findings] = ['corpus', 'seeds', 'findings'].map((part) => join(folder, part))
  rmSync(seedFolder, { recursive: true, force: true })
  for (const path of [corpus, seedFolder, findings]) mkdirSync(path, { recursive: true })
  seeds().forEach((seed, index) => writeFileSync(join(seedFolder, String(index)), seed))
  writeFileSync(join(folder, 'dictionary'), dictionary(source))
  const flags = {
    max_len: maxBytes,
    dict: join(folder, 'dictionary'),
    artifact_prefix: `${findings}/`,
    print_final_stats: 1,
    // The targets bound their own computing time, which a busy machine does not stretch.
    timeout: 0,
    report_slow_units: 1e6,
    rss_limit_mb: 4096,
  }
  return [...Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`), corpus, seedFolder]
}

/** Fuzzes until a finding, or until `limit` seconds of computing have passed. */
async function fuzzOnce(name, args, logPath, limit) {
  const binary = join(root, 'fuzz/target', platform, 'release', name)
  const log = openSync(logPath, 'w')
  // Instrumented frames are many times the size of the guest's.
  const child = spawn('sh', ['-c', 'ulimit -s 65000; exec "$@"', 'sh', binary, ...args], {
    stdio: ['ignore', log, log],
    env: { ...process.env, SANDKEEP_SEEDS: args.at(-1) },
  })
  closeSync(log)
  let seconds = 0
  const watch = setInterval(() => {
    seconds = secondsOf(child.pid) || seconds
    if (seconds >= limit) child.kill('SIGUSR1')
  }, 2000)
  const [status] = await once(child, 'exit')
  clearInterval(watch)
  const text = readFileSync(logPath, 'utf8')
  const last = (pattern) => [...text.matchAll(pattern)].at(-1)?.[1]
  const finding = last(/Test unit written to (.*)/g)
  if (status !== 0 && !finding) throw new Error(`The fuzzer ${name} failed. See ${logPath}.`)
  if (finding) writeFileSync(`${finding}.log`, text.slice(-6000))
  const [executions, edges] = [/executed_units: (\d+)/g, / cov: (\d+)/g].map((pattern) => Number(last(pattern) ?? 0))
  return { seconds, executions, edges, finding }
}

async function fuzz(name) {
  const folder = join(root, 'fuzz/target/runs', name)
  const args = prepare(name, folder)
  const total = { seconds: 0, executions: 0, edges: 0, findings: 0 }
  while (total.seconds < budgetSeconds && total.findings < MAX_FINDINGS) {
    const result = await fuzzOnce(name, args, join(folder, 'log'), budgetSeconds - total.seconds)
    appendFileSync(join(folder, 'history.jsonl'), `${JSON.stringify(result)}\n`)
    total.seconds += result.seconds
    total.executions += result.executions
    total.edges = Math.max(total.edges, result.edges)
    if (result.finding) console.log(`${name}: finding ${++total.findings} is ${result.finding}`)
  }
  const { seconds, ...counts } = total
  return { 'CPU minutes': Number((seconds / 60).toFixed(1)), ...counts }
}

if (!options['no-build']) {
  await run('node', ['scripts/build.mjs', 'guest', 'precompile'])
  const env = { ...prepareFuzzBuild(), CARGO_TARGET_DIR: join(root, 'fuzz/target') }
  await run('cargo', ['+nightly', 'fuzz', 'build', '--sanitizer', 'none', '--codegen-units', '16'], env)
}
const table = {}
for (const name of names) table[name] = await fuzz(name)
console.table(table)
if (Object.values(table).some(({ findings }) => findings > 0)) process.exitCode = 1
