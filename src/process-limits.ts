// The limits on all sandboxes together.

import { bridge } from './bridge'
import { invalidOption } from './errors'
import { checkKeys, show } from './validate'

/** Limits on all sandboxes together. Neither is set by default. */
export interface ProcessLimits {
  /** How many runs of this thread may go on at once. Others queue, and their timeouts have not started. */
  maxRunning: number
  /** The memory of all the process's guests and files together. The run that passes it gets `MEMORY_LIMIT`. */
  maxMemoryBytes: number
}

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
  if (limits.maxMemoryBytes !== undefined) bridge().limitMemory(limits.maxMemoryBytes)
  maxRunning = limits.maxRunning ?? maxRunning
  admitWaiting()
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
