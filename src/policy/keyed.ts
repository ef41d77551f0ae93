// Budgets that all sandboxes with the same key share, such as one for each user and day.

import type { UntypedInput } from '../tool'
import { show } from '../validate'
import type { Alternative, Counter, Group } from './link'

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

const PERIOD_MS = { hour: 3_600_000, day: 86_400_000 }

function endOfPeriod(per: BudgetPeriod, time: number): number {
  if (per !== 'month') return (Math.floor(time / PERIOD_MS[per]) + 1) * PERIOD_MS[per]
  const date = new Date(time)
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1)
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
  const { link, pattern, field, limit } = counter
  const key = `${counter.key}/${JSON.stringify(owner)}/${renewsAt ?? 'ever'}`
  return { link, pattern, key, field, limit, budget, share: { owner, renewsAt } }
}

function findOwner(budget: SharedBudget, context: unknown): string | undefined {
  try {
    return ownerOf(budget, context)
  } catch {
    return undefined
  }
}

/** Whether each alternative that could have asked for approval gets no key from this context. */
export function lacksKeyWhenApproved({ alternatives }: Group, context: unknown): boolean {
  const asking = alternatives.filter(({ capability }) => capability.approval)
  const lacksKey = ({ capability: { budget } }: Alternative): boolean => !!budget && !findOwner(budget, context)
  return (asking.length > 0 ? asking : alternatives).every(lacksKey)
}

/** The keys that a group's budgets get from this context. */
export function ownersOf({ alternatives }: Group, context: unknown): string[] {
  return alternatives.flatMap(({ capability: { budget } }) => (budget && findOwner(budget, context)) ?? [])
}
