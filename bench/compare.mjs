// Measures sandkeep, its peers and the native tools, interleaved, with every answer checked.
//
//   node bench/compare.mjs [--only WORKLOAD,…] [--engines NAME,…] [--rounds N] [--scale N] [--chart FILE]
//
// It needs Node 24, and mawk and jq 1.8 on the PATH.

import { spawnSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { root, run } from '../scripts/programs.mjs'
import { drawChart } from './chart.mjs'
import { engines } from './engines.mjs'
import { ratiosOf, row, section } from './table.mjs'
import { median } from './timing.mjs'
import { workloads } from './workloads.mjs'

const text = (fallback) => ({ type: 'string', default: fallback })
const { values: flags } = parseArgs({
  options: { only: text(''), engines: text(''), rounds: text('3'), scale: text('1'), chart: text('') },
})
const chosen = (list, name) => list === '' || list.split(',').includes(name)

if (!existsSync(join(root, 'bench/peers/node_modules')))
  await run('npm', ['ci', '--prefix', 'bench/peers', '--ignore-scripts'])

function figure(name, engine) {
  const args = ['--expose-gc', '--no-node-snapshot', 'bench/figure.mjs', name, engine, flags.scale]
  const { stdout, stderr, status } = spawnSync(process.execPath, args, {
    cwd: root,
    encoding: 'utf8',
    timeout: 180_000,
  })
  if (status !== 0) console.error(`${engine} failed at ${name}:\n${stderr.slice(0, 600)}`)
  return status === 0 ? Number(stdout) : Number.NaN
}

/** sandkeep and its rival take turns for every round. The other engines are measured once. */
function measure(name, rival, others) {
  const samples = Object.fromEntries(['sandkeep', rival, ...others].map((engine) => [engine, []]))
  for (let round = 0; round < Number(flags.rounds); round++) {
    for (const engine of ['sandkeep', rival]) samples[engine].push(figure(name, engine))
  }
  for (const engine of others) samples[engine].push(figure(name, engine))
  return samples
}

const TITLES = { javascript: 'JavaScript', shell: 'The shell' }
const points = []
for (const language of Object.keys(engines)) {
  section(TITLES[language])
  for (const [name, { title, rival, without, unit, ...workload }] of Object.entries(workloads)) {
    if (workload.language !== language || !chosen(flags.only, name)) continue
    const others = Object.keys(engines[language]).filter(
      (engine) => !['sandkeep', rival, without].includes(engine) && chosen(flags.engines, engine),
    )
    const samples = measure(name, rival, others)
    const peers = [rival, ...others].map((engine) => ({ name: engine, samples: samples[engine] }))
    row(title, samples.sandkeep, unit, peers)
    points.push({ title, rival, ratio: median(ratiosOf(samples.sandkeep, peers[0])) })
  }
}
if (flags.chart) writeFileSync(flags.chart, drawChart(points))
