import { invalidOption } from './errors'
import { checkKeys, show } from './validate'

/** What a run may use. `Infinity` lifts a limit as far as it can go. See docs/reference/limits.md. */
export interface Limits {
  /** Time spent computing, per run. Past it: `CPU_LIMIT`. Default 10,000. */
  cpuMs: number
  /** Time per run, not counting waits for approval. Past it: `TIMEOUT`. Default 120,000. */
  timeoutMs: number
  /** The memory that scripts take. Past it: `MEMORY_LIMIT`, and variables are lost. Default 512 MiB. */
  memoryBytes: number
  /** All files, with their names and entries. Past it: `ENOSPC`. Default 512 MiB. */
  storageBytes: number
  /** Standard output and error together. Past it: `OUTPUT_LIMIT`. Default 16 MiB. */
  maxOutputBytes: number
  /** The result's `output`. Past it: the head and tail, and the name of a file that holds it all. Default 16 KiB. */
  maxContextBytes: number
  /** Calls per run, denied ones included. Past it: `CALL_LIMIT`. Default 10,000. */
  maxToolCalls: number
  /** Calls in flight. Past it they queue. Default 128. */
  maxConcurrentCalls: number
  /** A script, its value, a tool's input or its result. Past it: an error that says so. Default 64 MiB. */
  maxPayloadBytes: number
}

const MIB = 1024 * 1024

/** The limits that hold unless others are given. */
export const DEFAULT_LIMITS: Readonly<Limits> = Object.freeze({
  cpuMs: 10_000,
  timeoutMs: 120_000,
  memoryBytes: 512 * MIB,
  storageBytes: 512 * MIB,
  maxOutputBytes: 16 * MIB,
  maxContextBytes: 16 * 1024,
  maxToolCalls: 10_000,
  maxConcurrentCalls: 128,
  maxPayloadBytes: 64 * MIB,
})

/** What WebAssembly's address space and V8's longest string allow. */
const CEILINGS: Partial<Limits> = { memoryBytes: 4000 * MIB, maxOutputBytes: 256 * MIB, maxPayloadBytes: 256 * MIB }

const NAMES = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[]

/** Checks the limits that were given, and takes the others from `base`. */
export function resolveLimits(given: Partial<Limits> | undefined, base: Readonly<Limits>): Readonly<Limits> {
  if (given === undefined) return base
  checkKeys(given, NAMES, 'limits')
  const limits = { ...base }
  for (const name of NAMES) {
    const value = given[name]
    if (value === undefined) continue
    const least = name === 'maxToolCalls' ? 0 : 1
    const most = CEILINGS[name] ?? Number.MAX_SAFE_INTEGER
    if (typeof value !== 'number' || !(value >= least && (value <= most || value === Infinity))) {
      throw invalidOption(`limits.${name} must be a number from ${least} to ${most}, not ${show(value)}.`)
    }
    limits[name] = Math.floor(Math.min(value, most))
  }
  return limits
}
