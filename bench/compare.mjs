// Measures sandkeep, its peers and the native tools, interleaved, with every answer checked.
//
//   node bench/compare.mjs [--only WORKLOAD,…] [--engines NAME,…] [--rounds N] [--scale N] [--json FILE]
//
// It needs Node 24, and mawk and jq 1.8 on the PATH.

import { spawnSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { root, run } from '../scripts/programs.mjs'
import { engines } from './engines.mjs'
import { format, median } from './timing.mjs'
import { workloads } from './workloads.mjs'

const text = (fallback) => ({ type: 'string', default: fallback })
const { values: flags } = parseArgs({
  options: { only: text(''), engines: text(''), rounds: text('3'), scale: text('1'), json: text('') },
})
const chosen = (list, name) => list === '' || list.split(',').includes(name)

/** A figure this slow, in milliseconds, is taken in the first round alone. */
const SLOW_MS = 2000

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

function measure(name, names) {
  const samples = Object.fromEntries(names.map((engine) => [engine, []]))
  for (let round = 0; round < Number(flags.rounds); round++) {
    for (const engine of names)
      if (round === 0 || samples[engine][0] < SLOW_MS) samples[engine].push(figure(name, engine))
  }
  return Object.fromEntries(names.map((engine) => [engine, median(samples[engine])]))
}

const rows = []
const line = (cells) => console.log(`| ${cells.join(' | ')} |`)
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}. Medians, in milliseconds unless marked.`)
for (const language of Object.keys(engines)) {
  const names = Object.keys(engines[language]).filter((engine) => chosen(flags.engines, engine))
  const heads = ['', ...names, 'Ratio', 'Target']
  console.log()
  for (const cells of [heads, heads.map(() => '---')]) line(cells)
  for (const [name, { title, target, without, ...workload }] of Object.entries(workloads)) {
    if (workload.language !== language || !chosen(flags.only, name)) continue
    const figures = measure(
      name,
      names.filter((engine) => engine !== without),
    )
    const ratio = figures.sandkeep / figures[target[0]]
    const show = (value) => (value === undefined ? '' : Number.isNaN(value) ? 'failed' : format(value))
    line([
      title,
      ...names.map((engine) => show(figures[engine])),
      Number.isNaN(ratio) ? '' : ratio.toFixed(2),
      `${target[1]} × ${target[0]}`,
    ])
    rows.push({ name, title, target, figures, ratio })
  }
}
if (flags.json) writeFileSync(flags.json, JSON.stringify(rows, null, 2))
