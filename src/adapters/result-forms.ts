// The forms in which a run's result goes to a framework.

import { types } from 'node:util'
import { deferredBytes } from '../core'
import type { Call, RunResult } from '../result'

/** A replacer would come too late for a `Buffer`, whose `toJSON` lists each byte. */
function toJsonData(value: unknown): unknown {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) return `${value}`
  if (typeof value !== 'object' || value === null) return value
  if (types.isUint8Array(value)) return Buffer.from(value.buffer, value.byteOffset, value.length).toString('base64')
  if ('toJSON' in value && typeof value.toJSON === 'function') return toJsonData(value.toJSON())
  if (Array.isArray(value)) return value.map((item) => toJsonData(item) ?? null)
  const entries = Object.entries(value).filter(([, item]) => item !== undefined && typeof item !== 'function')
  return Object.fromEntries(entries.map(([key, item]) => [key, toJsonData(item)]))
}

/** A copy that JSON can carry, with each `BigInt`, `NaN` and infinity as a string, and bytes in base64. */
export const jsonSafe = <T>(value: T): T => toJsonData(value) as T

/** How much of a run's inputs a framework gets. */
const MAX_INPUT_BYTES = 1024 * 1024

/** A result for a framework to store or send on, without the inputs past the run's first mebibyte. */
export function forFramework(result: RunResult): RunResult {
  let room = MAX_INPUT_BYTES
  const calls = result.calls.map((call): Call => {
    const { id, tool, status } = call
    if (deferredBytes(call) > room) return { id, tool, input: '[left out: too large]', status }
    room -= deferredBytes(call)
    return { id, tool, input: call.input, status }
  })
  return { ...result, calls }
}
