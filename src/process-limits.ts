// The limits on all sandboxes together.

import { perform } from './bridge'
import { invalidOption } from './errors'
import { native, type NativeSandbox } from './native'
import type { HostProcessStats } from './native-types'
import { checkKeys, show } from './validate'

/** Limits on all sandboxes together. */
export interface ProcessLimits {
  /** How many runs of this thread may go on at once. Others queue, and their timeouts have not started. No default. */
  maxRunning: number
  /**
   * All the memory that the process's sandboxes hold. At this cap idle sandboxes are compressed, and then the run that
   * took the most gets `MEMORY_LIMIT`. Default: half of the container's limit, or else of the machine's memory.
   */
  maxMemoryBytes: number
}

/** What one sandbox holds. */
export interface SandboxStats {
  /** The sandbox's `id`. */
  id: string
  /** A run that waits for a tool or a timer is `running`. */
  state: 'idle' | 'running' | 'paused'
  /** Its scripts' memory, its run's output and calls, its recording and all its files, also those that a fork shares. */
  memoryBytes: number
}

/** What the sandboxes of all this process's threads hold. */
export interface ProcessStats {
  /** The cap, or `Infinity`. */
  maxMemoryBytes: number
  /** All that counts against the cap. Files that forks share count once. */
  memoryBytes: number
  /** Every sandbox that has been neither disposed nor collected, the oldest first. */
  sandboxes: SandboxStats[]
}

/** A sandbox that holds less is freed within moments, and `dispose` does not wait for that. */
const AWAITED_BYTES = 1 << 20

let maxRunning = Infinity
let running = 0
const queue = new Set<() => void>()

function admitWaiting(): void {
  for (const admit of queue) {
    if (running >= maxRunning) return
    queue.delete(admit)
    running++
    admit()
  }
}

/** Sets limits on all sandboxes together. `Infinity` lifts one. */
export function setProcessLimits(limits: Partial<ProcessLimits>): void {
  checkKeys(limits, ['maxRunning', 'maxMemoryBytes'], 'the process limits')
  for (const [name, value] of Object.entries(limits)) {
    if (typeof value !== 'number' || !(value >= 1))
      throw invalidOption(`${name} must be 1 or more, not ${show(value)}.`)
  }
  if (limits.maxMemoryBytes !== undefined) native().limitMemory(limits.maxMemoryBytes)
  maxRunning = limits.maxRunning ?? maxRunning
  admitWaiting()
}

/** Tells how much memory the sandboxes hold, together and each. */
export function processStats(): ProcessStats {
  const stats = JSON.parse(native().processStats()) as HostProcessStats
  return { ...stats, maxMemoryBytes: stats.maxMemoryBytes ?? Infinity }
}

/** Frees a sandbox. What it held no longer counts against the cap when this resolves. */
export function release(handle: NativeSandbox): Promise<unknown> | void {
  return handle.heldBytes() < AWAITED_BYTES ? handle.close() : perform((host, ticket) => handle.release(host, ticket))
}

/** Does `work` when fewer than `maxRunning` others are going on. */
export async function whenAdmitted<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  if (running < maxRunning) running++
  else await new Promise<void>((admit) => queue.add(admit))
  try {
    return await work()
  } finally {
    running--
    admitWaiting()
  }
}
