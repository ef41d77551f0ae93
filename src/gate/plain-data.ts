import { types } from 'node:util'
import { MAX_DEPTH } from '../values'

/** Whether a value is an object literal, from this realm or another, or has no prototype. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null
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
