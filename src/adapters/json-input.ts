// A script's input for a tool that is sent JSON.

import { types } from 'node:util'

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown }

/** A `BigInt` that `JSON.stringify` writes digit for digit. A transport that writes no JSON hands it on as it is. */
function exactInteger(value: bigint, field: string): object {
  function toJSON(): unknown {
    if (rawJSON) return rawJSON(String(value))
    throw new TypeError(`${field} is ${value}. Sending so large an integer exactly takes Node 22 or later.`)
  }
  return Object.defineProperty(Object(value) as object, 'toJSON', { value: toJSON })
}

/**
 * A copy of an input that `JSON.stringify` writes without loss. What JSON cannot hold throws, by its field.
 * `longIntegers: 'refuse'` is for a tool that would read the text back with `JSON.parse`, and round them.
 */
export function toJsonInput(input: unknown, longIntegers: 'send' | 'refuse', path = ''): unknown {
  const field = path || 'The input'
  const refuse = (what: string): never => {
    throw new TypeError(`${field} is ${what}, which this tool cannot be sent as JSON.`)
  }
  if (typeof input === 'bigint') {
    if (Number.isSafeInteger(Number(input))) return Number(input)
    return longIntegers === 'send' ? exactInteger(input, field) : refuse('an integer too large for a number')
  }
  if (typeof input === 'number' && !Number.isFinite(input)) return refuse(String(input))
  if (typeof input !== 'object' || input === null) return input
  if (ArrayBuffer.isView(input) || types.isAnyArrayBuffer(input)) return refuse('bytes')
  if (types.isMap(input) || types.isSet(input)) return refuse(types.isMap(input) ? 'a Map' : 'a Set')
  if (typeof (input as { toJSON?: unknown }).toJSON === 'function') return input
  const copy = (item: unknown, key: string | number): unknown =>
    toJsonInput(item, longIntegers, path ? `${path}.${key}` : `${key}`)
  if (Array.isArray(input)) return input.map(copy)
  return Object.fromEntries(Object.entries(input).map(([key, item]) => [key, copy(item, key)]))
}
