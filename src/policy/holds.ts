import type { BudgetCharge } from '../stores/budget-store'

type Amount = Pick<BudgetCharge, 'key' | 'amount'>

const ignore = (): void => {}

/**
 * What the calls of one run that wait for approval would spend, so that nobody is asked for more than a budget has left.
 * None of it is in the store, where a pause that is never answered would keep it for ever. Nor does a snapshot
 * need it: a script makes no new call until all that wait are decided.
 */
export class Holds {
  readonly runId: string
  readonly #byCall = new Map<string, readonly Amount[]>()
  readonly #totals = new Map<string, bigint>()
  #turns: Promise<void> | undefined

  constructor(runId: string) {
    this.runId = runId
  }

  /** How much of a counter is held. */
  on(key: string): bigint {
    return this.#totals.get(key) ?? 0n
  }

  /** Holds amounts for a call, until {@link release}. */
  add(callId: string, amounts: readonly Amount[]): void {
    this.release(callId)
    this.#byCall.set(callId, amounts)
    for (const { key, amount } of amounts) this.#totals.set(key, this.on(key) + amount)
  }

  /** Lets go of what a call holds, if anything. */
  release(callId: string): void {
    for (const { key, amount } of this.#byCall.get(callId) ?? []) this.#totals.set(key, this.on(key) - amount)
    this.#byCall.delete(callId)
  }

  /** Does `work` after all earlier work, so that no amount is counted both here and in the store, or in neither. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turns ? this.#turns.then(work) : work()
    this.#turns = result.then(ignore, ignore)
    return result
  }
}
