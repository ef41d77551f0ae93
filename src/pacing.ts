// Schemas and rules run on the event loop. These keep one check, and a crowd of them, from holding it for long.

import { setImmediate as nextTurn } from 'node:timers'
import type { Context, Script } from 'node:vm'

/** How long checks may run, together, before the event loop gets a turn. */
const TURN_MS = 10

/** A check that is quicker than this is not counted, so that the usual one costs no timer. */
const NEGLIGIBLE_MS = 0.2

/** A check was not completed. */
export class Interruption extends Error {}

let spentMs = 0
let turnEnd: Promise<void> | undefined

/** What the next check has to wait for, if anything. */
const overdueTurn = (): Promise<void> | undefined => (spentMs > TURN_MS ? turnEnd : undefined)

/** Does `work`, and counts its time against this turn of the event loop. */
function counted<Result>(work: () => Result): Result {
  const start = performance.now()
  try {
    return work()
  } finally {
    const tookMs = performance.now() - start
    if (tookMs > NEGLIGIBLE_MS) {
      spentMs += tookMs
      turnEnd ??= new Promise((resolve) =>
        nextTurn(() => {
          spentMs = 0
          turnEnd = undefined
          resolve()
        }),
      )
    }
  }
}

/** Makes a check in a turn of the event loop that has time left. Rejects if the run ends while it waits for one. */
export async function paced<Result>(check: () => Result, run?: { readonly ended: boolean }): Promise<Awaited<Result>> {
  while (overdueTurn()) {
    await overdueTurn()
    if (run?.ended) throw new Interruption('the run ended before it was checked')
  }
  return await counted(check)
}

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
