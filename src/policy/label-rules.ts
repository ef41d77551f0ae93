// Reads the `labels` option.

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

// oxlint-disable-next-line no-control-regex -- as a Unicode property, they would have its tables loaded at start-up
const LABEL_NAME = /^[^\s\0-\x1f\x7f-\x9f]{1,64}$/u

/** Whether a value is a list of labels' names. */
export function isLabelList(value: unknown): value is string[] {
  return Array.isArray(value) && [...value].every((name) => typeof name === 'string' && LABEL_NAME.test(name))
}

/** Whether a key of some rules names a file or a folder. */
export const isPath = (source: string): boolean => source.startsWith('/')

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
