import type { BudgetCharge } from '../stores/budget-store'

/** {@link Holds} as a snapshot keeps them: each call's id, with its counters' keys and its amounts in decimal. */
export interface StoredHolds {
  readonly runId: string
  readonly calls: readonly [callId: string, amounts: [key: string, amount: string][]][]
}

type Amount = Pick<BudgetCharge, 'key' | 'amount'>

const ignore = (): void => {}

/**
 * What the calls of one run that wait for approval would spend, so that nobody is asked for more than a budget has left.
 * None of it is in the store, where a pause that is never answered would keep it for ever.
 */
export class Holds {
  readonly runId: string
  readonly #byCall = new Map<string, readonly Amount[]>()
  readonly #totals = new Map<string, bigint>()
  #turns: Promise<void> | undefined

  constructor(runId: string) {
    this.runId = runId
  }

  /** Reads what {@link store} gave. */
  static load({ runId, calls }: StoredHolds): Holds {
    const holds = new Holds(runId)
    for (const [callId, amounts] of calls) {
      holds.add(
        callId,
        amounts.map(([key, amount]) => ({ key, amount: BigInt(amount) })),
      )
    }
    return holds
  }

  /** The form for a snapshot; undefined if no call waits. */
  store(): StoredHolds | undefined {
    if (this.#byCall.size === 0) return undefined
    const inDecimal = ({ key, amount }: Amount): [string, string] => [key, String(amount)]
    return { runId: this.runId, calls: Array.from(this.#byCall, ([id, amounts]) => [id, amounts.map(inDecimal)]) }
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
