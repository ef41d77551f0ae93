// node bench/figure.mjs WORKLOAD ENGINE SCALE: measures one figure in a process of its own, and prints it.

import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { engines } from './engines.mjs'
import { medianTime } from './timing.mjs'
import { workloads } from './workloads.mjs'

const [name, engine, scale] = process.argv.slice(2)
const { language, code, prepare, per = 1, isBusy } = workloads[name]
const { call, files = {}, answer } = prepare(Number(scale))
const load = engines[language][engine]

function occupyCores() {
  // Each fails, and so ends, once this process is gone.
  const spin = `while (process.kill(${process.pid}, 0)) for (let n = 0; n < 1e8; n++);`
  const spinners = Array.from({ length: availableParallelism() }, () => spawn(process.execPath, ['-e', spin]))
  process.on('exit', () => spinners.forEach((spinner) => spinner.kill()))
}

async function speed() {
  if (isBusy) occupyCores()
  const folder = mkdtempSync(join(tmpdir(), 'bench-'))
  process.on('exit', () => rmSync(folder, { recursive: true }))
  for (const [file, bytes] of Object.entries(files)) writeFileSync(join(folder, file), bytes)
  const inWorkspace = Object.fromEntries(Object.entries(files).map(([file, bytes]) => [`/workspace/${file}`, bytes]))
  const evaluate = await load({ call, files: inWorkspace, folder })
  return (await medianTime(async () => assert.equal(await evaluate(code), answer))) / per
}

function startUp() {
  const script = fileURLToPath(new URL('first-result.mjs', import.meta.url))
  return medianTime(() => execFileSync(process.execPath, [script, engine]), 2000)
}

/** The KiB that each further waiting sandbox adds. Unlike RSS, Linux's PSS counts a shared page once. */
async function footprint() {
  const count = engine === 'run' ? 4 : 200
  let arrived
  // A real tool could still answer. Without these, some sandboxes would be collected.
  const answers = []
  const evaluate = await load({ call: () => new Promise((resolve) => arrived(answers.push(resolve))) })
  async function residentAfterMore() {
    for (let index = 0; index < count; index++)
      await new Promise((resolve, reject) => ((arrived = resolve), evaluate(code).catch(reject)))
    globalThis.gc()
    return Number(/^Pss: +(\d+)/m.exec(readFileSync('/proc/self/smaps_rollup', 'utf8'))[1])
  }
  const before = await residentAfterMore()
  return ((await residentAfterMore()) - before) / count
}

console.log(await ({ start: startUp, waiting: footprint }[name] ?? speed)())
process.exit(0)
