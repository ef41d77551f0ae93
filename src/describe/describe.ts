import { invalidOption } from '../errors'
import { shorten } from '../failure'
import type { Registry } from '../registry'
import type { Authority } from '../policy/authority'
import { conditionsText } from '../policy/wording'
import { listedTools } from './catalog'
import { attachNote, languageNotes, largeFileNote, toolNotes } from './languages'
import { listWithin } from '../lists'
import { filesNote, largeFileSize, limitsNote, type DescribeEnvironment } from './surroundings'
import { toolList } from './tool-list'

export type { DescribeEnvironment }

/** What to describe. */
export interface DescribeOptions {
  /** The languages that the model may use. Both by default. */
  languages?: readonly ('javascript' | 'shell')[]
  /** The most characters to spend on signatures. Past it, less is said of each tool. 5,000 by default. */
  maxSignatureLength?: number
}

const MAX_PATTERNS_LENGTH = 600

const OPENING =
  'Runs a script in a sandbox. Do the whole job in one script, keep large data in files or variables, and print ' +
  'only what you need to read. Files and top-level variables last between runs. There is no network.'

function handlerNote(registry: Registry, authority: Authority, javascript: boolean): string[] {
  const patterns = authority.handlerPatterns(registry).map((pattern) => {
    const conditions = conditionsText(authority.groupsFor(pattern))
    return conditions ? `${pattern} (allowed: ${shorten(conditions, 300)})` : pattern
  })
  const wildcards = patterns.filter((text) => /^\S*\*/.test(text))
  if (wildcards.length === 0) return []
  const how = javascript ? ' Call them as `tools[name](input)`.' : ''
  return [`Other tools may exist under these names: ${listWithin(wildcards, MAX_PATTERNS_LENGTH, '; ')}.${how}`]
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

/**
 * The text that tells a model what it can do. It depends on nothing that changes, so a prompt cache can keep it.
 * Some clients cut it after 2,000 characters, so how to find a tool comes before all that can grow.
 */
export function describe(
  registry: Registry,
  authority: Authority,
  environment: DescribeEnvironment,
  options: DescribeOptions = {},
): string {
  checkOptions(options)
  const { languages: names = ['javascript', 'shell'], maxSignatureLength = 5000 } = options
  const languages = { javascript: names.includes('javascript'), shell: names.includes('shell') }
  const tools = listedTools(registry, authority)
  const served = handlerNote(registry, authority, languages.javascript)
  const hasTools = tools.length + served.length > 0
  const { cwd, writable, limits, instructions = '' } = environment
  const canWrite = writable.some((folder) => `${cwd}/`.startsWith(folder.replace(/\/?$/, '/')))
  const count = tools.length > 1 ? `${tools.length} tools` : 'tools'
  const isAttachTaken = registry.names.some((name) => /^attach([./]|$)/.test(name))
  const surroundings = [
    filesNote(environment),
    limitsNote(limits, hasTools),
    largeFileNote(languages, largeFileSize(limits)),
    attachNote(languages, isAttachTaken),
  ]

  const sections = [
    OPENING,
    hasTools ? [`Scripts can call ${count}.`, ...toolNotes(languages)].join(' ') : 'No tools are available.',
    instructions.trim(),
    surroundings.filter(Boolean).join(' '),
    ...languageNotes(languages, canWrite),
    tools.length > 0 ? toolList(tools, authority, maxSignatureLength) : '',
    ...served,
  ]
  return sections.filter(Boolean).join('\n\n')
}
