// Budgets that all sandboxes with the same key share, such as one for each user and day.

import type { UntypedInput } from '../tool'
import { show } from '../validate'
import type { Counter } from './link'

/** The spans of the UTC calendar after which a budget can renew. */
export const PERIODS = ['hour', 'day', 'month'] as const

/** A span of the UTC calendar. */
export type BudgetPeriod = (typeof PERIODS)[number]

/** Shares a capability's `maxCalls` and `maxTotal` among all sandboxes with the same key and store. */
export interface SharedBudget {
  /** Whose budget it is: a string, or a function of the run's `context`. One that gives no string denies the call. */
  readonly key: string | ((context: UntypedInput) => string | null | undefined)
  /** When it renews. By default it never does. */
  readonly per?: BudgetPeriod
}

/** Whose share of a keyed budget a counter is, and for how long. */
export interface Share {
  readonly owner: string
  /** In epoch milliseconds. Undefined if it never renews. */
  readonly renewsAt: number | undefined
}

/** The expiry of a share that never renews. Without one, a store would forget it once it had been idle for long. */
export const NEVER = Date.UTC(9999, 0)

function endOfPeriod(per: BudgetPeriod, time: number): number {
  const date = new Date(time)
  const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate()]
  switch (per) {
    case 'hour':
      return Date.UTC(year, month, day, date.getUTCHours() + 1)
    case 'day':
      return Date.UTC(year, month, day + 1)
    case 'month':
      return Date.UTC(year, month + 1)
  }
}

function ownerOf({ key }: SharedBudget, context: unknown): string {
  const owner: unknown = typeof key === 'string' ? key : key(context)
  if (typeof owner === 'string' && owner !== '') return owner
  // Nobody else will hear of it if an async function rejects.
  Promise.resolve(owner).catch(() => {})
  throw new TypeError(`budget.key must give a string that is not empty, and gave ${show(owner)}`)
}

/** The counter that applies now to a run with this context. Throws if a keyed budget gets no key. */
export function counterFor(counter: Counter, context: unknown): Counter {
  const { budget } = counter
  if (!budget) return counter
  const owner = ownerOf(budget, context)
  const renewsAt = budget.per && endOfPeriod(budget.per, Date.now())
  return {
    ...counter,
    key: `${counter.key}/${JSON.stringify(owner)}/${renewsAt ?? 'ever'}`,
    share: { owner, renewsAt },
  }
}
