// What a business user asks, and the script that a model wrote for it from the tool description alone.
// A script is never edited to make it pass: mend the product, or name the task in KNOWN_FAILURES.
// The programs in make/ write the samples and the answers.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createSandbox } from 'sandkeep'
import { expect, onTestFinished, test } from 'vitest'
import { readBack, withUnixLines } from './read-back'

const KNOWN_FAILURES = [
  // CSV is compared as text. Like the real sqlite3, ours quotes a cell that is not ASCII, and Python's answer does not.
  'export-gold-customers',
]

const sample = (name: string) => readFileSync(join(import.meta.dirname, 'samples', name))
const answers = JSON.parse(sample('answers.json').toString())
const repository = JSON.parse(sample('repository.json').toString())

/** A task is a line `=== js|sh name: uploads`, the request, a line `---`, and the script. */
function loadTasks(file: string) {
  const text = readFileSync(join(import.meta.dirname, 'tasks', file), 'utf8')
  const [, ...entries] = text.split(/^=== /m)
  return entries.map((entry) => {
    const [, language, name, uploads, script] = /^(js|sh) (\S+): (.*?)\n.*?\n---\n(.*)$/s.exec(entry)!
    return { name, language: language === 'sh' ? 'shell' : 'javascript', uploads: uploads.split(' '), script }
  })
}

function filesOf(upload: string) {
  if (upload !== 'repository') return [[upload, sample(upload)]]
  return Object.entries(repository).map(([path, text]) => [`repository/${path}`, text])
}

async function check({ name, language, uploads, script }) {
  const sandbox = createSandbox({ files: Object.fromEntries(uploads.flatMap(filesOf)) })
  onTestFinished(() => sandbox.dispose())
  const { prints = [], writes = {} } = answers[name]

  const { stdout, exitCode, output } = await sandbox.run(script, { language })
  expect(exitCode, output).toBe(0)
  expect(withUnixLines(stdout).trimEnd(), output).toBe(prints.join('\n'))
  for (const [path, contents] of Object.entries(writes)) {
    const actual = await readBack(path, Buffer.from(await sandbox.fs.readFile(path)))
    expect(actual, path).toEqual(path.endsWith('.csv') ? withUnixLines(contents as string) : contents)
  }
}

const tasks = readdirSync(join(import.meta.dirname, 'tasks')).flatMap(loadTasks)

for (const task of tasks) {
  if (KNOWN_FAILURES.includes(task.name)) test.fails(`${task.name} is known to fail`, () => check(task))
  else test(task.name, () => check(task))
}

test('every answer has a task, and at least 95% of the tasks pass', () => {
  expect(tasks.map(({ name }) => name).sort()).toEqual(Object.keys(answers).sort())
  expect(KNOWN_FAILURES.length / tasks.length).toBeLessThanOrEqual(0.05)
})
