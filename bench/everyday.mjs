// Everyday JavaScript in sandkeep and in quickjs-emscripten, interleaved, with every answer checked against Node's.
//
//   node bench/everyday.mjs [--only TEXT] [--rounds N] [--summary]

import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { root, run } from '../scripts/programs.mjs'
import { engines } from './engines.mjs'
import { jobs } from './everyday-jobs.mjs'
import { jobRows, section } from './table.mjs'

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string', default: '' },
    rounds: { type: 'string', default: '3' },
    summary: { type: 'boolean', default: false },
  },
})

if (!existsSync(join(root, 'bench/peers/node_modules')))
  await run('npm', ['ci', '--prefix', 'bench/peers', '--ignore-scripts'])

const names = ['sandkeep', 'quickjs-emscripten']
const evaluators = await Promise.all(names.map((name) => engines.javascript[name]({ call: () => null })))

/** The CPU time of all threads, in milliseconds. Other work on the machine moves it less than it does the clock. */
async function cpuMs(evaluate, code, answer) {
  const before = process.cpuUsage()
  const value = await evaluate(code)
  const { user, system } = process.cpuUsage(before)
  assert.deepEqual(value, answer)
  return (user + system) / 1000
}

const chosen = Object.entries(jobs)
  .filter(([title]) => title.includes(flags.only))
  .map(([title, code]) => ({ title, code, answer: new Function(code)(), times: names.map(() => []) }))

// The first round is not counted: V8 optimises the peer's WebAssembly while it runs.
for (let round = 0; round <= Number(flags.rounds); round++) {
  for (const { code, answer, times } of chosen) {
    for (const [index, evaluate] of evaluators.entries()) {
      const time = await cpuMs(evaluate, code, answer)
      if (round > 0) times[index].push(time)
    }
  }
}

section('Everyday JavaScript, in CPU time')
jobRows(
  chosen.map(({ title, times: [ours, theirs] }) => ({
    title,
    samples: ours,
    peer: { name: names[1], samples: theirs },
  })),
  flags.summary,
)
