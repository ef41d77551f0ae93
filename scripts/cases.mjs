// Records conformance tables from the referees, and checks tables and corpora. See CONTRIBUTING.md.
//
//   node scripts/cases.mjs record TABLE...
//   node scripts/cases.mjs check [--native BINARY] [--only TEXT] [--show N] (TABLE | CORPUS-NAME)...
//   node scripts/cases.mjs try [--native BINARY] [--javascript] SCRIPT...

import { spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import * as cases from '../__test__/support/cases.mjs'

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    native: { type: 'string' },
    only: { type: 'string', default: '' },
    show: { type: 'string', default: '10' },
    javascript: { type: 'boolean' },
  },
})
const [action, ...names] = positionals

function referee(language, script) {
  const cwd = mkdtempSync(join(tmpdir(), 'case-'))
  const [command, ...args] =
    language === 'shell'
      ? ['bash', '-c', script]
      : ['node', '-e', `(async () => {${script}\n})()`, '--input-type=commonjs']
  const { PATH, NODE_PATH } = process.env
  const env = { PATH, NODE_PATH, HOME: cwd, LC_ALL: language === 'shell' ? 'C.UTF-8' : 'en_US.UTF-8', TZ: 'UTC' }
  const settings = { cwd, env, input: '', encoding: 'utf8', timeout: 10_000, detached: true }
  const { stdout, status, error, pid } = spawnSync(command, args, settings)
  // The timeout ends only the referee itself, and not what it has started.
  if (error && pid) spawnSync('bash', ['-c', `kill -KILL -- -${pid}`])
  rmSync(cwd, { recursive: true, force: true })
  if (error) throw new Error(`The referee failed on:\n${script}`, { cause: error })
  return { stdout: stdout.replaceAll(cwd, '/workspace'), exitCode: status }
}

function record(path) {
  const table = cases.parseTable(readFileSync(path, 'utf8'))
  for (const entry of table.entries) {
    if (entry.title.includes('[differs:') || !entry.title.includes(options.only)) continue
    Object.assign(entry, referee(cases.languageOf(path), table.prelude + entry.script))
  }
  writeFileSync(path, cases.formatTable(table))
}

async function run(item) {
  if (!options.native) return cases.runCase((await import('sandkeep')).createSandbox, item)
  const input = JSON.stringify({ ...item, scripts: item.steps.map((step) => step.script) })
  const { stdout, stderr, status } = spawnSync(options.native, {
    input,
    encoding: 'utf8',
    timeout: 30_000,
    maxBuffer: 1 << 28,
  })
  if (status === 0) return JSON.parse(stdout)
  return item.steps.map(() => ({
    stdout: '(crashed)',
    output: '(crashed)',
    stderr: stderr?.slice(0, 600),
    exitCode: -1,
  }))
}

async function check(name) {
  const all = name.endsWith('.cases') ? cases.loadTable(name) : cases.loadCorpus(name)
  if (!all) throw new Error(`There is no corpus named ${name}.`)
  let [passed, total, failures] = [0, 0, 0]
  for (const item of all.filter(({ id }) => id.includes(options.only))) {
    const results = await run(item)
    const index = cases.firstFailure(item, results)
    total += item.steps.length
    passed += index === -1 ? item.steps.length : index
    if (index === -1 || ++failures > Number(options.show)) continue
    const { stderr, error } = results[index]
    console.log(`--- ${item.id}, step ${index + 1}\n${item.steps[index].script.slice(-1500)}`)
    console.dir({ ...cases.compare(item.steps[index], results[index]), stderr, error }, { maxStringLength: 1200 })
  }
  console.log(`${name}: ${passed} of ${total} steps`)
  if (passed < total) process.exitCode = 1
}

if (action === 'record') names.forEach(record)
else if (action === 'check') for (const name of names) await check(name)
else if (action === 'try') {
  const language = options.javascript ? 'javascript' : 'shell'
  const steps = names.map((script) => ({ script }))
  for (const { output, exitCode, error } of await run({ language, cwd: '/workspace', files: {}, tools: {}, steps })) {
    console.log(`${output}[status ${exitCode}]`, error ?? '')
  }
} else throw new Error('Expected record, check or try.')
