import { types } from 'node:util'
import { MAX_DEPTH } from './values'
import { hasPlainPrototype } from './values/plain'
import { define } from './values/read'
import { inTurns, type Steps } from './values/steps'

/** Whether a value is an object literal, from this realm or another, or has no prototype. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && hasPlainPrototype(value)
}

/**
 * A deep copy in which each getter has been read once, so that nobody who holds the original can change it.
 * An instance of the application's own class cannot be copied, and is shared.
 */
export function copyData(value: unknown, depth = 0): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (depth > MAX_DEPTH) throw new TypeError(`it nests deeper than ${MAX_DEPTH} levels`)
  const copy = (item: unknown): unknown => copyData(item, depth + 1)
  if (Array.isArray(value)) return [...value].map(copy)
  if (isPlainObject(value)) {
    // Spreading makes `__proto__` an own key, so assigning to it below cannot reach the prototype.
    const members = { ...value }
    for (const key of Object.keys(members)) members[key] = copy(members[key])
    return members
  }
  if (types.isDate(value)) return new Date(value)
  if (types.isUint8Array(value)) return Uint8Array.prototype.slice.call(value)
  if (types.isSet(value)) return new Set(Array.from(value, copy))
  if (types.isMap(value)) return new Map(Array.from(value, ([key, item]) => [key, copy(item)]))
  return value instanceof URL ? new URL(value.href) : value
}

/** How many members {@link copyInTurns} copies in one step, and how many bytes count as one member. */
const MEMBERS_PER_STEP = 4096
const BYTES_PER_MEMBER = 256

function* copySteps(value: unknown, depth: number, work: { members: number }): Steps<unknown> {
  const isArray = Array.isArray(value)
  if (!isArray && !isPlainObject(value)) {
    if (types.isUint8Array(value)) work.members += value.length / BYTES_PER_MEMBER
    return copyData(value, depth)
  }
  if (depth > MAX_DEPTH) throw new TypeError(`it nests deeper than ${MAX_DEPTH} levels`)
  const copy: unknown[] | Record<string, unknown> = isArray ? [] : {}
  for (const key of isArray ? value.keys() : Object.keys(value)) {
    let member: unknown = Reflect.get(value, key)
    if (typeof member === 'object' && member !== null) member = yield* copySteps(member, depth + 1, work)
    if (Array.isArray(copy)) copy.push(member)
    else define(copy, key as string, member)
    if (++work.members < MEMBERS_PER_STEP) continue
    work.members = 0
    yield
  }
  return copy
}

/** Like {@link copyData}, but lets the event loop turn meanwhile if the value is large. */
export const copyInTurns = (value: unknown): Promise<unknown> => inTurns(copySteps(value, 0, { members: 0 }))
