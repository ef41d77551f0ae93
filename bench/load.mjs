// How the host bears load: node --expose-gc bench/load.mjs [MIXED-RUNS]. It reads /proc, so it needs Linux.

import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout } from 'node:timers/promises'
import { createSandbox } from 'sandkeep'
import { row, section } from './table.mjs'
import { format, time } from './timing.mjs'

const mixedRuns = Number(process.argv[2] ?? 100_000)

function usageRow(title) {
  globalThis.gc()
  const [threads, descriptors] = ['task', 'fd'].map((folder) => readdirSync(`/proc/self/${folder}`).length)
  row(title, [process.memoryUsage.rss() / 2 ** 20], `MiB, ${threads} threads, ${descriptors} descriptors`)
}

async function once(options, code, runOptions) {
  const sandbox = createSandbox(options)
  const result = await sandbox.run(code, runOptions)
  await sandbox.dispose()
  return result
}

async function besideSpinners() {
  const spinners = Array.from({ length: 16 }, () => createSandbox({ limits: { cpuMs: Infinity } }))
  for (const spinner of spinners) void spinner.run('for (;;) {}')
  const delay = monitorEventLoopDelay({ resolution: 1 })
  delay.enable()
  const times = []
  for (let round = 0; round < 100; round++) {
    await setTimeout(20)
    times.push(await time(async () => assert.equal((await once({}, 'return 1 + 1')).value, 2)))
  }
  delay.disable()
  await Promise.all(spinners.map((spinner) => spinner.dispose()))
  row('A trivial run beside 16 spinning ones', times)
  row("The event loop's delay meanwhile, 99th percentile", [delay.percentile(99) / 1e6])
}

async function mixed() {
  const tools = { echo: (input) => input }
  const kinds = [
    ['return (await echo({ n: 1 })).n', {}, 'ok'],
    ['tool echo --n 1 | jq .n > out; wc -c out', { language: 'shell' }, 'ok'],
    ['fs.writeFileSync("a", "b"); throw new Error("no")', {}, 'error'],
    ['new Uint8Array(1e9)', {}, 'error'],
    ['await new Promise(() => {})', {}, 'error'],
  ]
  for (const half of [1, 2]) {
    let left = mixedRuns / 2
    async function worker() {
      while (left-- > 0) {
        const [code, options, status] = kinds[left % kinds.length]
        assert.equal((await once({ tools }, code, options)).status, status)
      }
    }
    await Promise.all(Array.from({ length: 8 }, worker))
    usageRow(`After ${format((half * mixedRuns) / 2)} mixed runs`)
  }
}

async function waiting() {
  const count = 10_000
  const releases = []
  const wait = () => new Promise((release) => releases.push(release))
  const runs = Array.from({ length: count }, () => once({ tools: { wait } }, 'return wait()'))
  for (const run of runs) void run.then(({ error }) => assert.ifError(error))
  while (releases.length < count) await setTimeout(50)
  usageRow(`With ${format(count)} sandboxes waiting on a tool`)
  for (const release of releases) release('done')
  assert((await Promise.all(runs)).every(({ value }) => value === 'done'))
}

section('Load')
await besideSpinners()
await mixed()
await waiting()
