// How costs grow with the size of the job: node bench/growth.mjs [WORD]. With a word, only the rows that contain it.
// It needs Linux, for /proc and taskset.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { createSandbox, param, restoreSandbox, tool } from 'sandkeep'
import { format, medianTime, time } from './timing.mjs'
import { workloads } from './workloads.mjs'

const limits = { storageBytes: 2 ** 30, memoryBytes: 2 ** 31, cpuMs: 100_000, maxToolCalls: 100_000 }
const shell = { language: 'shell' }
const range = (length) => Array.from({ length }, (_, index) => index)

async function once(options, code, runOptions) {
  const sandbox = createSandbox({ limits, ...options })
  const result = await sandbox.run(code, runOptions)
  await sandbox.dispose()
  assert.equal(result.status, 'ok', result.output)
  return result
}

const ofData = (name) => (scale) => {
  const { language, code, prepare } = workloads[name]
  const { call = () => null, files, answer } = prepare(scale)
  const sandbox = createSandbox({ tools: { call }, files, limits })
  return medianTime(async () => assert.equal((await sandbox.run(code, { language })).output, String(answer)))
}

function manyTools(scale) {
  const inputSchema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
  const names = range(100 * scale).map((n) => `service${n % 20}.action${n}`)
  const define = (name) => [name, tool({ description: `Does ${name}`, inputSchema, execute: ({ n }) => n })]
  return {
    tools: Object.fromEntries(names.map(define)),
    capabilities: names.map((pattern) => ({ pattern, constraints: [param('n').lte(9)] })),
  }
}

const WRITE_FILES = 'for (let n = 0; n < count; n++) fs.writeFileSync(`f${n}.txt`, `line ${n}\\n`)'

async function withFiles(scale, work) {
  const sandbox = createSandbox({ limits })
  await sandbox.run(`const count = ${10_000 * scale}; ${WRITE_FILES}`)
  return medianTime(() => work(sandbox, 10_000 * scale))
}

const pss = () => Number(/^Pss: +(\d+)/m.exec(readFileSync('/proc/self/smaps_rollup', 'utf8'))[1]) / 1024

/** The time until all of them wait, and the MiB that they add. */
async function waiting(scale) {
  const [releases, before] = [[], pss()]
  const tools = { wait: () => new Promise((release) => releases.push(release)) }
  let runs
  const taken = await time(async () => {
    runs = range(1000 * scale).map(() => once({ tools }, 'return wait()'))
    while (releases.length < runs.length) await setTimeout(1)
  })
  const added = pss() - before
  for (const release of releases) release(7)
  assert((await Promise.all(runs)).every(({ value }) => value === 7))
  return { taken, added }
}

/** Each takes 1 or 10. */
const growing = {
  'A tool result of 5 MB, filtered and summed': ofData('result'),
  '`awk \\| sort \\| head` on 50 MB': ofData('awk'),
  '`jq` on 10 MB': ofData('jq'),
  '`grep` on 50 MB': ofData('grep'),
  '50,000 objects to JSON and back': (scale) =>
    medianTime(() => once({}, workloads.json.code.replace('50000', 50_000 * scale))),
  'Sorting 200,000 numbers': (scale) =>
    medianTime(() => once({}, workloads.sort.code.replaceAll('200000', 200_000 * scale))),
  '1,000 awaited calls': (scale) =>
    medianTime(() => once({ tools: { call: ({ n }) => n } }, workloads.calls.code.replace('1000', 1000 * scale))),
  '100 tools, each with a rule: create, call one, dispose'(scale) {
    const options = manyTools(scale)
    return medianTime(() => once(options, 'return service7.action7({ n: 1 })'))
  },
  '100 tools: create, describe and search them'(scale) {
    const options = manyTools(scale)
    return medianTime(async () => {
      const sandbox = createSandbox(options)
      assert.match(sandbox.describe(), /service7/)
      assert.match((await sandbox.run('tool --search action7', shell)).stdout, /action7/)
      await sandbox.dispose()
    })
  },
  '10,000 files: write them': (scale) => medianTime(() => once({}, `const count = ${10_000 * scale}; ${WRITE_FILES}`)),
  '10,000 files: `grep -r`, `cat *` and `ls -l`': (scale) =>
    withFiles(scale, async (sandbox, count) => {
      const { stdout } = await sandbox.run('{ grep -r line .; cat *; ls -l; } | wc -l', shell)
      assert.equal(Number(stdout), 3 * count + 1)
    }),
  '10,000 files: snapshot and restore': (scale) =>
    withFiles(scale, async (sandbox) => {
      const key = 'a key for benchmarks, of 32 characters or more'
      const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key })
      assert.equal(await restored.fs.readFile('f7.txt', 'utf8'), 'line 7\n')
      await restored.dispose()
    }),
  '1,000 waiting sandboxes: start them': async (scale) => (await waiting(scale)).taken,
  '1,000 waiting sandboxes: their memory, in MiB': async (scale) => (await waiting(scale)).added,
}

/** Runs for each second, from eight callers at once. */
async function throughput(code) {
  let count = 0
  async function caller(until) {
    for (; performance.now() < until; count++) await once({ tools: { call: ({ n }) => n } }, code)
  }
  await caller(performance.now() + 500)
  count = 0
  const taken = await time(() => Promise.all(range(8).map(() => caller(performance.now() + 2000))))
  return (1000 * count) / taken
}

const busy = {
  'Runs of one call, each second': () => throughput('return call({ n: 1 })'),
  'Runs of `fib(20)`, each second': () => throughput(workloads.fib.code.replace('30', '20')),
}

function inOwnProcess(title, scale, prefix = []) {
  const [program, ...args] = [...prefix, process.execPath, fileURLToPath(import.meta.url), title, String(scale)]
  return Number(execFileSync(program, args))
}

function table(heads, rows, word, measure) {
  console.log(`| ${heads.join(' | ')} |\n|---|---|---|---|`)
  for (const title of Object.keys(rows).filter((each) => each.includes(word))) {
    const [first, second] = measure(title)
    console.log(`| ${title} | ${format(first)} | ${format(second)} | ${(second / first).toFixed(1)} |`)
  }
  console.log()
}

const [word = '', scale] = process.argv.slice(2)
if (scale) {
  console.log(await { ...growing, ...busy }[word](Number(scale)))
} else {
  table(['', 'That size', 'Ten times it', 'Ratio'], growing, word, (title) =>
    [1, 10].map((size) => inOwnProcess(title, size)),
  )
  table(['', 'One core', 'Two cores', 'Ratio'], busy, word, (title) =>
    ['0', '0,1'].map((cores) => inOwnProcess(title, 1, ['taskset', '-c', cores])),
  )
}
