// Measures the portable host beside the addon, and `sandkeep/web` in Chromium, with every answer checked.
//
//   node bench/portable.mjs [--rounds N]
//
// It needs Chromium on the PATH. The page is served from loopback, so its time leaves out the network's.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { launchChromium, serveFolder } from '../__test__/support/browser.mjs'
import { root } from '../scripts/programs.mjs'
import { inWasmPackage } from '../scripts/wasm-package.mjs'
import { row, section } from './table.mjs'
import { workloads } from './workloads.mjs'

const { values: flags } = parseArgs({ options: { rounds: { type: 'string', default: '3' } } })
const rounds = Array.from({ length: Number(flags.rounds) })

const WORKLOADS = ['start', 'create', 'calls', 'fib', 'json', 'jq']
const DOWNLOADS = ['web.js', 'web-worker.js', 'host.bin', 'guest.bin']

/** @type {(name: string, host: 'addon' | 'wasm') => number} */
function figure(name, host) {
  const options = { cwd: root, env: { ...process.env, SANDKEEP_HOST: host } }
  return Number(execFileSync(process.execPath, ['bench/figure.mjs', name, 'sandkeep', '1'], options))
}

/** Runs in the page, and gives its first answer and the milliseconds since it asked for the module. */
async function firstResult() {
  const started = performance.now()
  const { createSandbox } = await import('./web.js')
  const { value } = await (await createSandbox()).run('return 1 + 1')
  return [value, performance.now() - started]
}

/** @returns {Promise<number[]>} For each round, in a new page with an empty cache. */
async function timesInChromium() {
  const [browser, site] = await Promise.all([launchChromium(), serveFolder(inWasmPackage(''))])
  try {
    const times = []
    for (const _ of rounds) {
      const page = await browser.newPage()
      await page.route(site.url, (route) => route.fulfill({ contentType: 'text/html', body: '' }))
      await page.goto(site.url)
      await page.unrouteAll()
      const [value, timeMs] = await page.evaluate(firstResult)
      assert.equal(value, 2)
      times.push(timeMs)
      await page.close()
    }
    return times
  } finally {
    await browser.close()
    site.close()
  }
}

section('The portable host')
const bytes = DOWNLOADS.reduce((sum, name) => sum + readFileSync(inWasmPackage(name)).length, 0)
row('Download of `sandkeep/web`, from a host that compresses nothing', [bytes / 1e6], 'MB')
row('In Chromium: import, download from loopback, first result', await timesInChromium())
for (const name of WORKLOADS) {
  const pairs = rounds.map(() => [figure(name, 'wasm'), figure(name, 'addon')])
  const [portable, addon] = [0, 1].map((side) => pairs.map((pair) => pair[side]))
  row(workloads[name].title, portable, 'ms', [{ name: 'the addon', samples: addon }])
}
