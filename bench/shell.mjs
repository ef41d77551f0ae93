// Everyday shell jobs beside the native tools, in processor time, with every answer checked.
//
//   node bench/shell.mjs [--only TEXT] [--rounds N] [--scale N] [--summary]
//
// It needs bash, the GNU tools, mawk, jq 1.8, ripgrep, zip and unzip on the PATH.

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { parseArgs } from 'node:util'
import { createSandbox } from 'sandkeep'
import { shellFiles, shellJobs } from './shell-jobs.mjs'
import { jobRows, section } from './table.mjs'

const text = (fallback) => ({ type: 'string', default: fallback })
const { values: flags } = parseArgs({
  options: { only: text(''), rounds: text('3'), scale: text('1'), summary: { type: 'boolean', default: false } },
})

const files = shellFiles(Number(flags.scale))
const folder = mkdtempSync(join(tmpdir(), 'shell-jobs-'))
for (const [name, content] of Object.entries(files)) {
  mkdirSync(dirname(join(folder, name)), { recursive: true })
  writeFileSync(join(folder, name), content)
}
const sandbox = createSandbox({ files, limits: { storageBytes: 1 << 30, cpuMs: 100_000, timeoutMs: 300_000 } })

/** bash's own `time` gives the user's and the system's share of all that the job started. */
function native(script) {
  const timed = `awk() { mawk "$@"; }; TIMEFORMAT='%3U %3S'; time { ${script}\n}`
  const env = { PATH: process.env.PATH, LC_ALL: 'C.UTF-8' }
  const { stdout, stderr } = spawnSync('bash', ['-c', timed], { cwd: folder, env, encoding: 'utf8' })
  const [user, system] = stderr.trim().split(/\s/).slice(-2).map(Number)
  return { stdout, cpuMs: 1000 * (user + system) }
}

async function sandboxed(script) {
  const before = process.cpuUsage()
  const { output } = await sandbox.run(script, { language: 'shell' })
  const { user, system } = process.cpuUsage(before)
  return { stdout: output, cpuMs: (user + system) / 1000 }
}

const jobs = []
for (const [title, script] of Object.entries(shellJobs).filter(([name]) => new RegExp(flags.only).test(name))) {
  const job = { title, samples: [], peer: { name: 'native', samples: [] } }
  for (let round = 0; round < Number(flags.rounds); round++) {
    const [ours, theirs] = [await sandboxed(script), native(script)]
    assert.equal(ours.stdout, theirs.stdout, title)
    job.samples.push(ours.cpuMs)
    job.peer.samples.push(theirs.cpuMs)
  }
  jobs.push(job)
}
section('Everyday shell jobs, in CPU time')
jobRows(jobs, flags.summary)
await sandbox.dispose()
rmSync(folder, { recursive: true })
