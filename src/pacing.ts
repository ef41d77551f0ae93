// Schemas and rules run on the event loop. These keep one check, and a crowd of them, from holding it for long.

import { setImmediate as nextTurn } from 'node:timers'
import { nowMs } from './clock'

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
  const start = nowMs()
  try {
    return work()
  } finally {
    const tookMs = nowMs() - start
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
