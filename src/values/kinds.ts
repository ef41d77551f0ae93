// What the application's objects become when they cross, where JSON would lose them.

import { types } from 'node:util'
import { hasPlainPrototype } from './plain'

export const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null

export const hasMethod = (value: object, name: PropertyKey): boolean => typeof Reflect.get(value, name) === 'function'

/** The memory of a value that crosses as bytes. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (types.isUint8Array(value)) return value
  if (types.isDataView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  return types.isAnyArrayBuffer(value) ? new Uint8Array(value) : undefined
}

export const isError = (value: unknown): value is Error => value instanceof Error || types.isNativeError(value)

/** An error as data. Its stack stays here. */
export function errorFields(error: Error): Record<string, unknown> {
  const { name, message, code, cause, errors } = error as Error & { code?: unknown; errors?: unknown }
  const own: Record<string, unknown> = { ...error }
  // A hidden cause that is no error can be anything, such as a whole request with its credentials.
  const isCauseShown = isError(cause) || !isObject(cause)
  return { name, message, ...own, code, errors, ...(isCauseShown && { cause }), stack: undefined }
}

/** Whether an object's content is what it gives when it is iterated. `keys` are those of its fields. */
export function isSequence(value: object, keys: readonly string[]): value is Iterable<unknown> {
  return hasMethod(value, Symbol.iterator) && (keys.length === 0 || hasMethod(value, 'next'))
}

/** Like {@link isSequence}, for streams and async generators. A page of results can be iterable too, and is data. */
export function isAsyncSequence(value: object): value is AsyncIterable<unknown> {
  if (!hasMethod(value, Symbol.asyncIterator)) return false
  return !hasPlainPrototype(value) || hasMethod(value, 'next') || Object.keys(value).length === 0
}

/** Such as `a RegExp`, or `an instance of Money`. */
export function nameOf(value: unknown): string {
  if (!isObject(value)) return `a ${typeof value}`
  if (types.isDate(value)) return 'an invalid Date'
  const name: unknown = Reflect.get(value, Symbol.toStringTag) ?? value.constructor?.name
  return typeof name === 'string' && name !== 'Object' ? `an instance of ${name}` : 'an object'
}

/** Such as `rows[3].total`. */
export function pathText(path: readonly (string | number)[]): string {
  const text = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key.slice(0, 100)}`)).join('')
  return text.replace(/^\./, '') || 'it'
}
