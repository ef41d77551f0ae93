// Conformance cases: our own tables (`*.cases`, described in CONTRIBUTING.md) and the corpora.
//
// A case is { id, language, cwd, files, tools, steps: [{ script, stdout?, output?, exitCode?, stderrHas? }] }.

import { existsSync, readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isDeepStrictEqual } from 'node:util'

const NO_NEWLINE = ' (no final newline)'

/** Splits a table into its prelude and its entries. */
export function parseTable(text) {
  const [prelude, ...blocks] = text.split(/^### /m)
  const entries = blocks.map((block) => {
    const [head, ...sections] = block.replace(/\n\n$/, '\n').split(/^=== (?=stdout|status |stderr has )/m)
    const title = head.slice(0, head.indexOf('\n'))
    const entry = { title, script: head.slice(title.length + 1), stdout: '', exitCode: 0 }
    for (const section of sections) {
      const label = section.slice(0, section.indexOf('\n'))
      const body = section.slice(label.length + 1)
      if (label.startsWith('stdout')) entry.stdout = label.endsWith(NO_NEWLINE) ? body.slice(0, -1) : body
      else if (label.startsWith('status ')) entry.exitCode = Number(label.slice('status '.length))
      else entry.stderrHas = label.slice('stderr has '.length)
    }
    return entry
  })
  return { prelude, entries }
}

/** The inverse of `parseTable`. */
export function formatTable({ prelude, entries }) {
  const blocks = entries.map(({ title, script, stdout, exitCode, stderrHas }) => {
    let text = `### ${title}\n${script}`
    if (stdout !== '') text += stdout.endsWith('\n') ? `=== stdout\n${stdout}` : `=== stdout${NO_NEWLINE}\n${stdout}\n`
    if (stderrHas !== undefined) text += `=== stderr has ${stderrHas}\n`
    // A blank line separates entries, so an output that ends in one needs a section after it.
    if (exitCode !== 0 || text.endsWith('\n\n')) text += `=== status ${exitCode}\n`
    return text
  })
  return prelude + blocks.join('\n')
}

/** The language of the table at this path. */
export const languageOf = (path) => (/\bjavascript[\\/]/.test(path) ? 'javascript' : 'shell')

/** The cases of a table. */
export function loadTable(path) {
  const { prelude, entries } = parseTable(readFileSync(path, 'utf8'))
  return entries.map(({ title, script, ...expected }) => ({
    id: `${basename(path, '.cases')}: ${title}`,
    language: languageOf(path),
    cwd: '/workspace',
    files: {},
    tools: {},
    steps: [{ script: prelude + script, ...expected }],
  }))
}

/** The cases of a corpus, or `undefined` where the corpora are absent. */
export function loadCorpus(name) {
  const folder = process.env.SANDKEEP_CORPUS ?? fileURLToPath(new URL('../../../shared/corpus', import.meta.url))
  const path = `${folder}/${name}.jsonl`
  if (!existsSync(path)) return undefined
  const language = name.startsWith('js-') ? 'javascript' : 'shell'
  const inOwnShell = ({ script, exitCode, ...step }) => ({
    ...step,
    script: `bash -c '${script.replaceAll("'", `'\\''`)}'`,
    fails: exitCode !== 0,
  })
  return readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map(({ steps, ...rest }) => ({
      cwd: '/workspace',
      tools: {},
      ...rest,
      language,
      steps: steps.map(language === 'shell' ? inOwnShell : (step) => ({ ...step, fails: false })),
    }))
}

function tableTool(rows) {
  const unused = new Set(rows)
  return (input) => {
    const matching = rows.filter((row) => isDeepStrictEqual(row.input, input ?? {}))
    const row = matching.find((candidate) => unused.has(candidate)) ?? matching.at(-1)
    if (!row) throw new Error(`no row for ${JSON.stringify(input)}`)
    unused.delete(row)
    if ('error' in row) throw new Error(row.error)
    return row.output
  }
}

/** Runs a case's steps through the public API. */
export async function runCase(createSandbox, { language, cwd, files, tools, steps }) {
  const sandbox = createSandbox({
    files,
    cwd,
    writable: ['/'],
    tools: Object.fromEntries(Object.entries(tools).map(([name, rows]) => [name, tableTool(rows)])),
  })
  const results = []
  for (const { script } of steps) results.push(await sandbox.run(script, { language }))
  await sandbox.dispose()
  return results
}

/** What a step expects and what its result shows, in the same shape. */
export function compare({ script: _script, ...expected }, result) {
  const complaint = result.stderr + (result.error?.message ?? '')
  const seen = {
    stdout: result.stdout,
    output: result.output.trimEnd(),
    exitCode: result.exitCode,
    fails: result.exitCode !== 0,
    stderrHas: complaint.includes(expected.stderrHas) ? expected.stderrHas : complaint,
  }
  if ('output' in expected) expected.output = expected.output.trimEnd()
  return { expected, actual: Object.fromEntries(Object.keys(expected).map((key) => [key, seen[key]])) }
}

/** The index of the first step whose result is wrong, or -1. */
export function firstFailure({ steps }, results) {
  return steps.findIndex((step, index) => {
    const { expected, actual } = compare(step, results[index])
    return !isDeepStrictEqual(expected, actual)
  })
}
