// The text form in which values cross to and from the guest. `crates/protocol/src/value.rs` defines it.

import { types } from 'node:util'

const ESCAPE = '"\\u0000'

/** How deeply a value that crosses may nest. */
export const MAX_DEPTH = 256

/** Whether `JSON.stringify` alone might give the wrong text, or miss the nesting limit. */
function needsEscapes(value: unknown, depth: number): boolean {
  if (typeof value === 'string') return value.charCodeAt(0) === 0
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint'
  if (depth >= MAX_DEPTH) return true
  if (Array.isArray(value)) return value.some((item) => needsEscapes(item, depth + 1))
  const prototype: unknown = Object.getPrototypeOf(value)
  if ((prototype !== Object.prototype && prototype !== null) || 'toJSON' in value) return !types.isDate(value)
  for (const key in value) if (needsEscapes((value as Record<string, unknown>)[key], depth + 1)) return true
  return false
}

function asBytes(value: unknown): Buffer | undefined {
  if (types.isUint8Array(value) || types.isDataView(value)) {
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength)
  }
  return types.isAnyArrayBuffer(value) ? Buffer.from(value) : undefined
}

/** A replacer for `JSON.stringify` that writes escapes and keeps count of the depth. */
function createReplacer(): (this: Record<string, unknown>, key: string, value: unknown) => unknown {
  const ancestors: { original: unknown; written: unknown }[] = []
  return function (key, value) {
    // `value` has been through `toJSON`, which spoils a Buffer.
    const bytes = asBytes(this[key]) ?? asBytes(value)
    if (bytes) return `\0b${bytes.toString('base64')}`
    if (typeof value === 'bigint') return `\0n${value}`
    if (typeof value === 'string' || types.isStringObject(value)) return value[0] === '\0' ? `\0${value}` : value
    if (typeof value !== 'object' || value === null) return value
    while (ancestors.length > 0 && ancestors.at(-1)?.written !== this) ancestors.pop()
    if (ancestors.some(({ original }) => original === value)) throw new TypeError('it has a circular reference')
    if (ancestors.length >= MAX_DEPTH) throw new TypeError(`it nests deeper than ${MAX_DEPTH} levels`)
    let written: unknown = value
    if (types.isMap(value)) written = Object.fromEntries(value)
    else if (types.isSet(value) || types.isTypedArray(value)) written = [...(value as Iterable<unknown>)]
    ancestors.push({ original: value, written })
    return written
  }
}

/** Writes a value in the text form. Throws a `TypeError` for a cycle or for nesting past {@link MAX_DEPTH}. */
export function encodeValue(value: unknown): string {
  const text: string | undefined = needsEscapes(value, 0)
    ? JSON.stringify(value, createReplacer())
    : JSON.stringify(value)
  return text ?? ''
}

/** Replaces the escapes in parsed JSON. A reviver would do the same many times more slowly. */
function revive(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revive)
  if (typeof value === 'object' && value !== null) {
    const record = value as Record<string, unknown>
    for (const key of Object.keys(record)) record[key] = revive(record[key])
    return record
  }
  if (typeof value !== 'string' || value[0] !== '\0') return value
  if (value[1] === 'b') return new Uint8Array(Buffer.from(value.slice(2), 'base64'))
  return value[1] === 'n' ? BigInt(value.slice(2)) : value.slice(1)
}

/** Reads the text form. */
export function decodeValue(text: string): unknown {
  if (text === '') return undefined
  return text.includes(ESCAPE) ? revive(JSON.parse(text)) : JSON.parse(text)
}
