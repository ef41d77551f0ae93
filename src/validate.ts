// Checks of the arguments that users give to the API.

import { posix } from 'node:path'
import { inspect, types } from 'node:util'
import { invalidOption } from './errors'

/** A value, briefly, for an error message. */
export function show(value: unknown): string {
  return inspect(value, { depth: 0, maxStringLength: 80, maxArrayLength: 5, breakLength: Infinity })
}

/** Requires an object whose own properties are its entries. */
export function checkRecord(value: unknown, what: string): asserts value is Record<string, unknown> {
  if (Object.prototype.toString.call(value) !== '[object Object]') {
    throw invalidOption(`${what} must be an object, not ${show(value)}.`)
  }
}

/** Requires an object with no key beyond `known`. */
export function checkKeys(value: unknown, known: readonly string[], what: string): void {
  checkRecord(value, what)
  const unknown = Object.keys(value).find((key) => !known.includes(key))
  if (unknown !== undefined)
    throw invalidOption(`Unknown key "${unknown}" in ${what}. The keys are: ${known.join(', ')}.`)
}

/** Requires `undefined` or a value of this type. */
export function checkOptional(value: unknown, type: 'boolean' | 'function' | 'string', what: string): void {
  if (value !== undefined && typeof value !== type)
    throw invalidOption(`${what} must be a ${type}, not ${show(value)}.`)
}

/** Requires a path, and makes it absolute and normal. */
export function toPath(value: unknown, cwd: string, what: string): string {
  if (typeof value !== 'string' || value === '' || value.includes('\0')) {
    throw invalidOption(`${what} must be a path, not ${show(value)}.`)
  }
  return posix.resolve(cwd, value)
}

/** Requires text or bytes, and gives bytes. */
export function toBytes(value: unknown, what: string, encoding?: BufferEncoding): Uint8Array {
  if (typeof value === 'string') return Buffer.from(value, encoding)
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  if (types.isArrayBuffer(value)) return new Uint8Array(value)
  throw invalidOption(`${what} must be a string or bytes, not ${show(value)}.`)
}

/** Requires permission bits, as a number or in octal digits. */
export function toMode(value: unknown, what: string): number {
  const mode = typeof value === 'string' && /^[0-7]+$/.test(value) ? parseInt(value, 8) : value
  if (typeof mode !== 'number' || !Number.isInteger(mode) || mode < 0 || mode > 0o177777) {
    throw invalidOption(`${what} must be permission bits, such as 0o755, not ${show(value)}.`)
  }
  return mode & 0o7777
}
