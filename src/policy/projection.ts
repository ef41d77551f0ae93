// What Rust is shown of an input: the fields that the rules name, read from the very value that the tool will receive.
// Neither a `toJSON` method nor a second JSON parser stands between the two. `crates/policy/src/value.rs` reads it.

import { types } from 'node:util'
import { isPlainObject } from '../plain-data'
import { Output } from '../values/output'
import { ESCAPE, type Written } from '../values/packet'
import type { Steps } from '../values/steps'
import type { Rule } from './rule-types'

/** A value that no rule holds for, not even `absent`. */
const OPAQUE = '"\\u0000o"'

/** How much of an input some rules can see. */
export interface Reach {
  /** The keys that they name, at any level, each with its JSON. */
  readonly keys: Map<string, string>
  /** How many levels down they look. */
  depth: number
}

/** Widens `reach` to take in a path that starts `depth` levels down. Gives the level where the path ends. */
export function reachPath(reach: Reach, path: string, depth = 0): number {
  const keys = path === '' ? [] : path.split('.')
  for (const key of keys) reach.keys.set(key, JSON.stringify(key))
  // One level more, for the length and the items of an array.
  reach.depth = Math.max(reach.depth, depth + keys.length + 1)
  return depth + keys.length
}

/** Widens `reach` to take in valid rules. */
export function reachRules(reach: Reach, rules: readonly Rule[], depth = 0): void {
  for (const rule of rules) {
    const itemDepth = 'param' in rule ? reachPath(reach, rule.param, depth) + 1 : depth
    if ('rules' in rule) reachRules(reach, rule.rules, itemDepth)
  }
}

const UNREADABLE = Symbol('unreadable')

/** Reads one key without running any code: a getter could answer the tool differently. */
function readKey(container: object, key: string, isPlain: boolean): unknown {
  if (!isPlain && types.isMap(container)) return container.get(key)
  const property = Object.getOwnPropertyDescriptor(container, key)
  if (property) return 'value' in property ? property.value : UNREADABLE
  return !isPlain && key in container ? UNREADABLE : undefined
}

/** The value at a path, as a rule sees it. */
export function readPath(input: unknown, path: string): unknown {
  let value = input
  for (const key of path === '' ? [] : path.split('.')) {
    value = typeof value === 'object' && value !== null ? readKey(value, key, isPlainObject(value)) : undefined
  }
  return value
}

function projectString(text: string): string {
  // Rust's strings cannot hold half of a surrogate pair.
  const wellFormed = text.toWellFormed()
  return JSON.stringify(text.charCodeAt(0) === 0 ? `\0${wellFormed}` : wellFormed)
}

/** Writes the part of `value` that is within `reach`. */
export function project(value: unknown, reach: Reach, depth = 0): string {
  if (typeof value === 'string') return projectString(value)
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : OPAQUE
  if (typeof value === 'boolean' || value === null) return String(value)
  // Hexadecimal takes linear time, which decimal does not.
  if (typeof value === 'bigint') return `"\\u0000x${value.toString(16)}"`
  if (typeof value !== 'object' || depth >= reach.depth) return OPAQUE
  const isPlain: boolean = isPlainObject(value)
  if (!isPlain) {
    if (Array.isArray(value) || types.isSet(value)) {
      return `[${Array.from(value, (item) => project(item, reach, depth + 1)).join(',')}]`
    }
    if (types.isUint8Array(value)) return `"\\u0000l${value.length}"`
    if (types.isDate(value)) return Number.isNaN(value.getTime()) ? OPAQUE : projectString(value.toISOString())
    if (value instanceof URL) return projectString(value.href)
  }
  let members = ''
  reach.keys.forEach((json, key) => {
    const member = readKey(value, key, isPlain)
    if (member !== undefined) members += `${members && ','}${json}:${project(member, reach, depth + 1)}`
  })
  return `{${members}}`
}

/** Like {@link project}, in steps, for the kinds of value that a script can make large. */
export function* projectInPieces(input: unknown, reach: Reach): Steps<Written> {
  const output = new Output(Infinity)

  function* write(value: unknown, depth: number): Steps<void> {
    const isOpened = depth < reach.depth
    if (typeof value === 'string') {
      output.add(value.charCodeAt(0) === 0 ? ESCAPE : '"')
      yield* output.addCharacters(value.toWellFormed())
      output.add('"')
    } else if (isOpened && Array.isArray(value)) {
      output.add('[')
      for (let index = 0; index < value.length; index++) {
        if (index > 0) output.add(',')
        yield* write(value[index], depth + 1)
      }
      output.add(']')
    } else if (isOpened && isPlainObject(value)) {
      const members = [...reach.keys].map(([key, json]) => ({ json, member: readKey(value, key, true) }))
      output.add('{')
      for (const [index, { json, member }] of members.filter((one) => one.member !== undefined).entries()) {
        output.add(`${index > 0 ? ',' : ''}${json}:`)
        yield* write(member, depth + 1)
      }
      output.add('}')
    } else output.add(project(value, reach, depth))
    if (output.isStepDone) yield* output.endStep()
  }

  yield* write(input, 0)
  return output.finish()
}
