// Long work is written as a generator, which yields wherever the event loop may have a turn.

import { setImmediate } from 'node:timers'
import { nowMs } from '../clock'

/** Work that can be done in steps. */
export type Steps<Result> = Generator<undefined, Result, unknown>

/** How long all such work together may go on in one turn. */
const TURN_MS = 10

interface Turn {
  dueAt: number
  ended: Promise<void>
}

let turn: Turn | undefined

function currentTurn(): Turn {
  return (turn ??= {
    dueAt: nowMs() + TURN_MS,
    ended: new Promise((resolve) =>
      setImmediate(() => {
        turn = undefined
        resolve()
      }),
    ),
  })
}

/** Whether this turn of the event loop has had its share of work. */
export const isOverdue = (): boolean => currentTurn().dueAt < nowMs()

/** Counts this turn as overdue, after long work that could not be divided. */
export function useUpTurn(): void {
  currentTurn().dueAt = -Infinity
}

/** Resolves when this turn is over. Work that has waited longer may use up the next, so ask {@link isOverdue} again. */
export const endOfTurn = (): Promise<void> => currentTurn().ended

/** Lets work that was waiting already get ahead in the queue. */
export const giveWay = (): Promise<void> => Promise.resolve()

/** Takes all steps now. */
export function atOnce<Result>(steps: Generator<unknown, Result, unknown>): Result {
  for (;;) {
    const step = steps.next()
    if (step.done) return step.value
  }
}

/** Takes all steps, over as many turns as they need. */
export async function inTurns<Result>(steps: Steps<Result>): Promise<Result> {
  for (;;) {
    const step = steps.next()
    if (step.done) return step.value
    if (isOverdue()) await giveWay()
    while (isOverdue()) await endOfTurn()
  }
}
