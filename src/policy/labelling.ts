// The `labels` option: which tools and files bring which labels.

import { posix } from 'node:path'
import { invalidOption } from '../errors'
import { withDots } from '../tool-names'
import { isPlainObject } from '../plain-data'
import { show } from '../validate'
import { Link } from './link'

/** The key of `labels` under which those are declared that only `addLabel` brings. */
export const APPLICATION = '(application)'

/** Labels by tool pattern (with dots), by normal path, or under {@link APPLICATION}. */
export type LabelRules = Readonly<Record<string, readonly string[]>>

/** A call may have to read each label from the store, and whoever holds a token can add them. */
const MAX_LABELS = 64

const LABEL_NAME = /^[^\s\p{Cc}]{1,64}$/u

/** Whether a value is a list of labels' names. */
export function isLabelList(value: unknown): value is string[] {
  return Array.isArray(value) && [...value].every((name) => typeof name === 'string' && LABEL_NAME.test(name))
}

const isPath = (source: string): boolean => source.startsWith('/')

/** Whether a normal path is `folder`, or inside it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '/' || path === folder || path.startsWith(`${folder}/`)
}

function normalPath(source: string): string {
  const path = source.replace(/\/\*\*?$/, '/')
  if (path.includes('*')) {
    throw invalidOption(`labels: the path "${source}" has a wildcard. Name a file, or a folder for all that is in it`)
  }
  return posix.resolve(path)
}

/** Checks the shape of a `labels` option, and copies it. */
export function checkLabelRules(given: unknown): LabelRules {
  if (!isPlainObject(given)) throw invalidOption("labels must be an object such as { 'web.*': ['untrusted'] }")
  const rules = new Map<string, string[]>()
  for (const [written, labels] of Object.entries(given)) {
    if (!isLabelList(labels)) {
      throw invalidOption(`labels["${written}"] must be an array of words, such as ['untrusted'], not ${show(labels)}`)
    }
    const source = isPath(written) ? normalPath(written) : withDots(written)
    rules.set(source, [...(rules.get(source) ?? []), ...labels])
  }
  return Object.fromEntries(rules)
}

/** A link whose groups are the tool patterns of some rules. Throws for a malformed pattern. */
export function toolPatternsOf(rules: LabelRules): Link {
  const patterns = Object.keys(rules).filter((source) => !isPath(source) && source !== APPLICATION)
  const capabilities = patterns.map((pattern) => ({ pattern }))
  return new Link({ source: 'shorthand', scope: '', grants: false, capabilities })
}

/** The label rules of all the links of one sandbox. */
export class Labelling {
  /** Every label that some rule names. */
  readonly declared: readonly string[]
  /** The labels by the path of a file or folder. */
  readonly paths: readonly (readonly [path: string, labels: readonly string[]])[]
  readonly #bySource = new Map<string, string[]>()
  readonly #tools: Link | undefined

  constructor(links: readonly Link[]) {
    for (const { definition } of links) {
      for (const [source, labels] of Object.entries(definition.labels ?? {})) {
        this.#bySource.set(source, [...(this.#bySource.get(source) ?? []), ...labels])
      }
    }
    this.declared = [...new Set([...this.#bySource.values()].flat())]
    if (this.declared.length > MAX_LABELS) throw invalidOption(`a sandbox can have at most ${MAX_LABELS} labels`)
    this.paths = [...this.#bySource].filter(([source]) => isPath(source))
    this.#tools = this.declared.length > 0 ? toolPatternsOf(Object.fromEntries(this.#bySource)) : undefined
  }

  /** The labels that a call of this tool brings. */
  ofTool(name: string): readonly string[] {
    return this.#tools?.matching(name).flatMap(({ pattern }) => this.#bySource.get(pattern) ?? []) ?? []
  }
}
