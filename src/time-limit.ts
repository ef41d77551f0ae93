// Interrupts a check that takes too long. `browser/time-limit.ts` takes this file's place in a browser.

import type { Context, Script } from 'node:vm'
import { Interruption } from './pacing'

/** Whether {@link withTimeLimit} keeps its limit. */
export const CAN_INTERRUPT: boolean = true

let timed: { script: Script; context: Context } | undefined

/** Throws if `work` takes too long. `node:vm` serves only as a timer: nothing else can interrupt a regular expression. */
export function withTimeLimit<Result>(limitMs: number, work: () => Result, attempts = 3): Result {
  const vm = require('node:vm') as typeof import('node:vm')
  timed ??= { script: new vm.Script('work()'), context: vm.createContext() }
  timed.context.work = work
  const before = process.cpuUsage()
  try {
    return timed.script.runInContext(timed.context, { timeout: limitMs }) as Result
  } catch (error) {
    if ((error as { code?: string } | null)?.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
    // On a busy machine the time may have gone to other processes, which is no fault of the input.
    const wasStarved = process.cpuUsage(before).user / 1000 < limitMs / 2
    if (wasStarved && attempts > 1) return withTimeLimit(limitMs, work, attempts - 1)
    throw new Interruption(`checking it against the schema took more than ${limitMs} ms`, { cause: error })
  } finally {
    timed.context.work = undefined
  }
}
