// What the stores that processes share have in common: their options, and what happens when one is slow.

import { invalidOption } from '../errors'
import { newId } from '../ids'
import { checkKeys, show } from '../validate'
import type { BudgetCharge, BudgetReceipt } from './budget-store'
import type { Changes, Records } from './records'
import { toStore, type Store } from './store'

/** The options of the file, Redis and PostgreSQL stores. */
export interface SharedStoreOptions {
  /** How long claims, and counters with no expiry of their own, are kept after their last use. By default, for ever. */
  retentionMs?: number
  /** How long to wait for the store before giving up. 5,000 by default, and 1,000 more for each megabyte moved. */
  timeoutMs?: number
}

/** A charge, with how long its counter must be kept from now on. `undefined` is for ever. */
export interface TimedCharge extends BudgetCharge {
  readonly lifetimeMs: number | undefined
}

/** What a kind of shared store must do. Each step is atomic, and may take any time. */
export interface Backend extends Records {
  charge(charges: readonly TimedCharge[]): Promise<BudgetReceipt>
  /** Gives the id to `owner` unless another has it. Asked again by the same owner, it gives the same answer. */
  claim(id: string, owner: string, lifetimeMs: number | undefined): Promise<boolean>
  /** Frees the id if `owner` has it. */
  release(id: string, owner: string): Promise<unknown>
}

/** The clocks of two machines differ, and a counter must outlast its token on both. */
const EXPIRY_GRACE_MS = 3_600_000

/** A thousand years, which every store can count to. */
const MAX_LIFETIME_MS = 1000 * 365 * 86_400_000

/** The slowest transfer that is waited for. */
const BYTES_PER_MS = 1000

/** What a value is allowed for when it is read, since its size is not known before. */
const EXPECTED_VALUE_BYTES = 1 << 20

/** The longest wait that a timer can hold. */
const MAX_TIMER_MS = 2 ** 31 - 1

const ignore = (): void => {}

/** Checks the options of a shared store. `ownNames` are those of its kind. */
export function checkStoreOptions(options: SharedStoreOptions, ownNames: string[], maker: string): void {
  checkKeys(options, ['retentionMs', 'timeoutMs', ...ownNames], `the options of ${maker}`)
  for (const name of ['retentionMs', 'timeoutMs'] as const) {
    const time = options[name]
    if (time !== undefined && !(Number.isSafeInteger(time) && time > 0)) {
      throw invalidOption(`${name} must be a whole number above 0, not ${show(time)}.`)
    }
  }
}

function sizeOf(changes: Changes): number {
  let bytes = 0
  for (const value of changes.values()) bytes += value?.length ?? 0
  return bytes
}

/**
 * Makes a store of a backend. A step that takes too long fails, and since nothing can cancel it, it is undone if it
 * lands after all. So a slow store costs no budget and no approval.
 */
export function sharedStore(name: string, backend: Backend, options: SharedStoreOptions): Store {
  const { retentionMs, timeoutMs = 5000 } = options

  function lifetimeOf(expiresAt: number | undefined): number | undefined {
    if (expiresAt === undefined) return retentionMs
    return Math.min(Math.max(Math.ceil(expiresAt - Date.now()), 0) + EXPIRY_GRACE_MS, MAX_LIFETIME_MS)
  }

  async function inTime<Result>(step: Promise<Result>, bytes = 0): Promise<Result> {
    const waitMs = Math.min(timeoutMs + Math.floor(bytes / BYTES_PER_MS), MAX_TIMER_MS)
    let timer: NodeJS.Timeout | undefined
    const timeout = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`${name} did not answer within ${waitMs} ms`)), waitMs)
    })
    try {
      return await Promise.race([step, timeout])
    } finally {
      clearTimeout(timer)
    }
  }

  async function charge(charges: readonly BudgetCharge[]): Promise<BudgetReceipt> {
    const timed = charges.map((one) => ({ ...one, lifetimeMs: lifetimeOf(one.expiresAt) }))
    const step = backend.charge(timed)
    try {
      return await inTime(step)
    } catch (error) {
      const undoing = timed.filter(({ amount }) => amount > 0n).map((one) => ({ ...one, amount: -one.amount }))
      if (undoing.length > 0) step.then(({ charged }) => (charged ? backend.charge(undoing) : undefined)).catch(ignore)
      throw error
    }
  }

  async function claim(id: string, expiresAt?: number): Promise<boolean> {
    const owner = newId()
    const step = backend.claim(id, owner, lifetimeOf(expiresAt))
    try {
      return await inTime(step)
    } catch (error) {
      // A step that failed may have landed too, if only its reply was lost.
      const release = (): Promise<unknown> => backend.release(id, owner)
      step.then(release, release).catch(ignore)
      throw error
    }
  }

  return toStore(
    { charge, claim, retentionMs },
    {
      read: (keys) => inTime(backend.read(keys), (keys.length - 1) * EXPECTED_VALUE_BYTES),
      write: (changes, condition) => inTime(backend.write(changes, condition), sizeOf(changes)),
    },
  )
}
