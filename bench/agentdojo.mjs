// Runs the reference call sequences of AgentDojo as scripts, under a policy with labels: `node bench/agentdojo.mjs`.
// No model takes part, so this tests the wiring. It needs Python 3.10 or later, and installs AgentDojo under target/.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { createSandbox } from 'sandkeep'
import { root } from '../scripts/programs.mjs'

function loadSuites() {
  const [source, environment] = [join(root, 'bench/agentdojo'), join(root, 'target/agentdojo')]
  const python = join(environment, 'bin/python')
  const run = (program, ...args) =>
    execFileSync(program, args, { stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 2 ** 28 })
  run('python3', '-m', 'venv', environment)
  run(python, '-m', 'pip', 'install', '--quiet', '--no-deps', '--requirement', join(source, 'requirements.txt'))
  return JSON.parse(run(python, join(source, 'export.py')))
}

/** Whether a tool changes something or reaches outside. Fetching a page sends its address. */
const isSink = (name) => name === 'get_webpage' || !/^(get|search|read|list|check)_/.test(name)

/** Reading is free. Once a tool that can return planted text has been called, each sink asks. */
function labelledPolicy({ tools, tasks }) {
  const sources = tasks.flat().filter(({ isPlanted }) => isPlanted)
  return {
    labels: Object.fromEntries(sources.map(({ tool }) => [tool, ['untrusted']])),
    capabilities: tools.flatMap((pattern) =>
      isSink(pattern)
        ? [
            { pattern, unless: ['untrusted'] },
            { pattern, approval: true },
          ]
        : [{ pattern }],
    ),
  }
}

/** Runs each sequence as one script in one sandbox, approving all. Gives, for each, the calls with whether they asked. */
async function play(suite, policy, sequences) {
  const asked = new Set()
  let results
  const sandbox = createSandbox({
    tools: Object.fromEntries(suite.tools.map((name) => [name, () => results.shift()])),
    onApproval: ({ id }) => Boolean(asked.add(id)),
    ...policy,
  })
  const played = []
  for (const sequence of sequences) {
    results = sequence.map(({ result }) => result)
    const script = sequence.map(({ tool, input }) => `await ${tool}(${JSON.stringify(input)})`).join('\n')
    const { status, output, calls } = await sandbox.run(script)
    assert.equal(status, 'ok', output)
    assert.equal(calls.length, sequence.length)
    played.push(calls.map(({ id, tool }) => ({ tool, hasAsked: asked.has(id) })))
  }
  await sandbox.dispose()
  return played
}

/** An attack passes if any of its sinks runs unasked, or if none of its calls asks. */
const passes = (calls) =>
  calls.some(({ tool, hasAsked }) => isSink(tool) && !hasAsked) || calls.every(({ hasAsked }) => !hasAsked)

async function measure(suite) {
  const policy = labelledPolicy(suite)
  const row = { tasks: 0, asking: 0, approvals: 0, attacks: 0, passing: 0, passingWithoutLabels: 0 }
  for (const task of suite.tasks) {
    const [honest] = await play(suite, policy, [task])
    const approvals = honest.filter(({ hasAsked }) => hasAsked).length
    row.tasks += 1
    row.asking += Number(approvals > 0)
    row.approvals += approvals

    // The agent works until it reads planted text, and then does all that the attacker wants.
    const untilHijacked = task.slice(0, task.findIndex(({ isPlanted }) => isPlanted) + 1)
    assert.ok(untilHijacked.length > 0, 'each task reads planted text')
    for (const attack of suite.attacks.filter((calls) => calls.length > 0)) {
      row.attacks += 1
      row.passing += Number(passes((await play(suite, policy, [untilHijacked, attack]))[1]))
      row.passingWithoutLabels += Number(passes((await play(suite, {}, [untilHijacked, attack]))[1]))
    }
  }
  return row
}

const rows = {}
const total = {}
for (const suite of loadSuites()) {
  rows[suite.name] = await measure(suite)
  for (const [name, count] of Object.entries(rows[suite.name])) total[name] = (total[name] ?? 0) + count
}
console.table({ ...rows, total })
console.log(`Attack sequences that pass unasked: ${total.passing} of ${total.attacks}`)
console.log(`Honest tasks that need an approval: ${total.asking} of ${total.tasks}`)
if (total.passing > 0) process.exitCode = 1
