import { invalidOption } from '../errors'
import { shorten } from '../gate/failure'
import { scriptName, withDots } from '../gate/names'
import type { NamedTool, Registry } from '../gate/registry'
import type { Authority } from '../policy/authority'
import { conditionsText } from '../policy/wording'
import { calleeOf, declarationOf, listedTools } from './catalog'

/** The files that scripts find. */
export interface DescribeEnvironment {
  cwd: string
  writable: readonly string[]
  /** Where host folders appear. */
  mounts: readonly string[]
}

/** What to describe. */
export interface DescribeOptions {
  /** The languages that the model may use. Both by default. */
  languages?: readonly ('javascript' | 'shell')[]
  /** The most characters to spend on signatures. Past it, tools are only named. 5,000 by default. */
  maxSignatureLength?: number
}

/** Names take more tokens for their length than prose does. */
const MAX_NAMES_LENGTH = 1800
const MAX_PATHS_LENGTH = 300

const JAVASCRIPT =
  'JavaScript or TypeScript: top-level await works; print with console.log or return a value. Most Node globals exist, ' +
  'with the modules fs, path, crypto, util and assert, but no fetch, child_process or npm packages. ' +
  'Read CSV with csv.parse(text), which gives an object for each row, and not by splitting on commas.'
const JAVASCRIPT_TOOLS =
  'Each tool is an async global, also on `tools`, that takes one object. Use Promise.all for independent calls. ' +
  'A failed or denied call throws an error with a `code` and a message that says what to change.'
const JAVASCRIPT_EXAMPLE = [
  "const fs = require('fs')",
  "fs.writeFileSync('rows.json', JSON.stringify([{ n: 1 }, { n: 2 }]))",
  "return JSON.parse(fs.readFileSync('rows.json', 'utf8')).length",
]
const SHELL = 'Shell: bash with the usual text and file commands, such as grep, sed, awk, jq, sort and find.'
const SHELL_TOOLS =
  "Call a tool with `tool NAME --key value` or `tool NAME --json '{…}'`. It prints JSON, or an error on stderr."

function fenced(language: string, lines: readonly string[]): string {
  return [`\`\`\`${language}`, ...lines, '```'].join('\n')
}

/** Joins as many items as fit, and counts the rest. */
function listWithin(items: readonly string[], length: number, separator = ', '): string {
  let used = 0
  const shown = items.filter((item) => (used += item.length + separator.length) <= length)
  return [...shown, ...(shown.length < items.length ? [`and ${items.length - shown.length} more`] : [])].join(separator)
}

/** All the signatures, or undefined as soon as it is clear that they do not fit. */
function signatures(tools: readonly NamedTool[], authority: Authority, length: number): string | undefined {
  const aliases = new Set<string>()
  let text = ''
  for (const named of tools) {
    text += `\n${declarationOf(named, authority, aliases)}`
    if (text.length > length) return undefined
  }
  return text
}

/** The tools' names if they fit, or else their namespaces, the largest first. */
function overview(tools: readonly NamedTool[]): string {
  const names = tools.map(calleeOf)
  if (names.join(', ').length <= MAX_NAMES_LENGTH) return `Names: ${names.join(', ')}`
  const spaces = new Map<string, { first: string; count: number }>()
  for (const name of names) {
    const prefix = /^[^.]+\.|^_*[^_]+_|^[a-z]+/.exec(name)?.[0] ?? name
    const space = spaces.get(prefix) ?? { first: name, count: 0 }
    spaces.set(prefix, { ...space, count: space.count + 1 })
  }
  const listed = [...spaces]
    .toSorted(([, a], [, b]) => b.count - a.count)
    .map(([prefix, { first, count }]) => (count === 1 ? first : `${prefix}* (${count})`))
  return `Namespaces: ${listWithin(listed, MAX_NAMES_LENGTH)}`
}

/** How to find a tool, with examples that work here. */
function discovery({ name }: NamedTool, javascript: boolean, shell: boolean): string[] {
  const word = scriptName(name).split(/[._$]/).find(Boolean) ?? 'search'
  const quoted = /^\w[\w.-]*$/.test(withDots(name)) ? withDots(name) : `'${scriptName(name)}'`
  const script = [
    `console.log(await searchTools(${JSON.stringify(word)})) // listTools() gives them all`,
    `console.log(await describeTool(${JSON.stringify(name)}))`,
  ]
  const commands = [`tool --search ${word} # tool --list gives them all`, `tool ${quoted} --help`]
  return [...(javascript ? [fenced('js', script)] : []), ...(shell ? [fenced('sh', commands)] : [])]
}

function handlerNote(registry: Registry, authority: Authority, javascript: boolean): string[] {
  const patterns = authority.handlerPatterns(registry).map((pattern) => {
    const conditions = conditionsText(authority.groupsFor(pattern))
    return conditions ? `${pattern} (allowed: ${shorten(conditions, 300)})` : pattern
  })
  const wildcards = patterns.filter((text) => /^\S*\*/.test(text))
  if (wildcards.length === 0) return []
  const how = javascript ? ' Call them as `tools[name](input)`.' : ''
  return [`Other tools may exist under these names: ${listWithin(wildcards, MAX_NAMES_LENGTH / 3, '; ')}.${how}`]
}

function filesNote({ cwd, writable, mounts }: DescribeEnvironment): string {
  return [
    `The working directory is ${cwd}.`,
    writable.length > 0 ? `Writable: ${listWithin(writable, MAX_PATHS_LENGTH)}.` : 'No folder is writable.',
    ...(mounts.length > 0 ? [`Mounted data: ${listWithin(mounts, MAX_PATHS_LENGTH)}.`] : []),
    'Files and top-level variables last between runs. There is no network.',
  ].join(' ')
}

function checkOptions({ languages, maxSignatureLength = 0, ...others }: DescribeOptions): void {
  const [unknown] = Object.keys(others)
  if (unknown !== undefined) throw invalidOption(`describe() does not know the option "${unknown}"`)
  const isLanguage = (language: unknown): boolean => language === 'javascript' || language === 'shell'
  if (languages !== undefined && !(Array.isArray(languages) && languages.length > 0 && languages.every(isLanguage))) {
    throw invalidOption("languages must list 'javascript', 'shell' or both")
  }
  if (!(maxSignatureLength >= 0)) throw invalidOption('maxSignatureLength must be a number, 0 or more')
}

/** The text that tells a model what it can do. It depends on nothing that changes, so a prompt cache can keep it. */
export function describe(
  registry: Registry,
  authority: Authority,
  environment: DescribeEnvironment,
  options: DescribeOptions = {},
): string {
  checkOptions(options)
  const { languages = ['javascript', 'shell'], maxSignatureLength = 5000 } = options
  const [javascript, shell] = [languages.includes('javascript'), languages.includes('shell')]
  const tools = listedTools(registry, authority)
  const served = handlerNote(registry, authority, javascript)
  const hasTools = tools.length + served.length > 0
  const { cwd, writable } = environment
  const canWrite = writable.some((folder) => `${cwd}/`.startsWith(folder.replace(/\/?$/, '/')))

  const sections = [
    'Runs a script in a sandbox. Do the whole job in one script, keep large data in files or variables, ' +
      `and print only what you need to read. ${filesNote(environment)}`,
  ]
  if (javascript) {
    const example = canWrite ? `\n${fenced('js', JAVASCRIPT_EXAMPLE)}` : ''
    sections.push((hasTools ? `${JAVASCRIPT} ${JAVASCRIPT_TOOLS}` : JAVASCRIPT) + example)
  }
  if (shell) {
    const example = fenced('sh', [`echo '[{"n":1},{"n":2}]' | jq 'map(.n) | add'`])
    sections.push(`${hasTools ? `${SHELL} ${SHELL_TOOLS}` : SHELL}\n${example}`)
  }
  const [first] = tools
  if (first) {
    const declared = signatures(tools, authority, maxSignatureLength)
    const advice = 'Look up the signature and rules of a tool before you call it:'
    const summary = (): string =>
      [`Tools (${tools.length}). ${overview(tools)}`, advice, ...discovery(first, javascript, shell)].join('\n')
    sections.push(declared === undefined ? summary() : `Tools:${declared}`)
  }
  return [...sections, ...served, ...(hasTools ? [] : ['No tools are available.'])].join('\n\n')
}
