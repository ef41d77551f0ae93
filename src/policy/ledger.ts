import type { BudgetCharge, BudgetReceipt, BudgetStore } from '../stores/budget-store'
import { NEVER, type BudgetPeriod } from './keyed'
import { figureOf, type Counter, type PolicySource } from './link'

/** One budget, and what is left of it. */
export interface Budget {
  /** The pattern of its capability, with dots. */
  pattern: string
  source: PolicySource
  kind: 'maxCalls' | 'maxTotal'
  /** The field that a `maxTotal` sums. */
  field?: string
  limit: number
  spent: number
  remaining: number
  /** Whose it is, if it is keyed. */
  key?: string
  per?: BudgetPeriod
  /** When its period ends, in epoch milliseconds. */
  renewsAt?: number
}

/** A charge of `amount` to a counter. */
export function chargeOf({ key, limit, link, share }: Counter, amount: bigint): BudgetCharge {
  if (share) return { key, amount, limit, expiresAt: share.renewsAt ?? NEVER }
  const { token } = link.definition
  return token ? { key, amount, limit, expiresAt: token.expiresAt } : { key, amount, limit, holder: link.holder }
}

/** The budget store, as a sandbox and its forks and delegates use it. */
export class Ledger {
  readonly store: BudgetStore
  /** What a snapshot says had been spent, by counter. */
  readonly restored: ReadonlyMap<string, bigint>
  readonly #restoredCounters: readonly Counter[]
  #caughtUp: Promise<void> | undefined

  constructor(store: BudgetStore, counters: readonly Counter[], restored: ReadonlyMap<string, bigint> = new Map()) {
    this.store = store
    this.restored = restored
    this.#restoredCounters = counters.filter(({ key }) => restored.get(key))
  }

  /** Makes all the charges or none. Rejects if the store fails, or answers out of form. */
  async charge(charges: readonly BudgetCharge[]): Promise<BudgetReceipt> {
    if (this.#restoredCounters.length > 0) {
      await (this.#caughtUp ??= this.#catchUp().catch((error: unknown) => {
        this.#caughtUp = undefined
        throw error
      }))
    }
    return this.#send(charges)
  }

  async #send(charges: readonly BudgetCharge[]): Promise<BudgetReceipt> {
    const { charged, spent } = await this.store.charge(charges)
    if (typeof charged !== 'boolean' || spent?.length !== charges.length) {
      throw new TypeError('budgetStore.charge must give { charged, spent }, with a figure for each charge')
    }
    return { charged, spent: spent.map(BigInt) }
  }

  /**
   * Raises each counter to what the snapshot had spent. That figure is also the charge's limit, so the charge fails if
   * anyone else has raised the counter meanwhile, and nothing is counted twice.
   */
  async #catchUp(): Promise<void> {
    const reads = this.#restoredCounters.map((counter) => chargeOf(counter, 0n))
    let { spent } = await this.#send(reads)
    for (let attempt = 0; attempt < 100; attempt += 1) {
      const charges = reads.map((read, index) => {
        const limit = this.restored.get(read.key) ?? 0n
        const missing = limit - (spent[index] ?? 0n)
        return { ...read, limit, amount: missing > 0n ? missing : 0n }
      })
      if (charges.every(({ amount }) => amount === 0n)) return
      const receipt = await this.#send(charges)
      if (receipt.charged) return
      spent = receipt.spent
    }
    throw new Error("budgetStore.charge keeps refusing a snapshot's spending")
  }

  /** Where each counter stands. */
  async read(counters: readonly Counter[]): Promise<readonly bigint[]> {
    return counters.length === 0 ? [] : (await this.charge(counters.map((counter) => chargeOf(counter, 0n)))).spent
  }

  /** The counters as the application sees them. */
  async budgets(counters: readonly Counter[]): Promise<Budget[]> {
    // A delegate and its parent may have the same keyed counter, and a store is never given one twice.
    const distinct = [...new Map(counters.map((counter) => [counter.key, counter])).values()]
    const figures = await this.read(distinct)
    const spentByKey = new Map(distinct.map(({ key }, index) => [key, figures[index]]))
    return counters.map((counter) => {
      const { pattern, link, field, limit, budget, share } = counter
      const spent = spentByKey.get(counter.key) ?? 0n
      return {
        pattern,
        source: link.definition.source,
        ...(field === undefined ? { kind: 'maxCalls' } : { kind: 'maxTotal', field }),
        limit: figureOf(counter, limit),
        spent: figureOf(counter, spent),
        remaining: figureOf(counter, spent < limit ? limit - spent : 0n),
        ...(share && { key: share.owner }),
        ...(budget?.per && { per: budget.per, renewsAt: share?.renewsAt }),
      }
    })
  }
}
