// The forms in which a run's result goes to a framework.

import { types } from 'node:util'
import type { Call, RunResult } from '../result'

/** Left to itself, JSON would refuse a `BigInt`, and give each byte a property. */
function toJsonItem(this: Record<string, unknown>, key: string, item: unknown): unknown {
  const original = this[key]
  if (!types.isUint8Array(original)) return typeof item === 'bigint' ? `${item}` : item
  return Buffer.from(original.buffer, original.byteOffset, original.length).toString('base64')
}

/** A copy that JSON can carry, with each `BigInt` as a string and bytes in base64. */
export function jsonSafe<T>(value: T): T {
  return JSON.parse(JSON.stringify(value, toJsonItem)) as T
}

/** An input behind a getter is a large one that has not been parsed. */
function lighten(call: Call): Call {
  if (!Object.getOwnPropertyDescriptor(call, 'input')?.get) return call
  return { id: call.id, tool: call.tool, input: '[left out: too large]', status: call.status }
}

/** A result for a framework to store or send on, without the inputs past the run's first mebibyte. */
export const forFramework = (result: RunResult): RunResult => ({ ...result, calls: result.calls.map(lighten) })
