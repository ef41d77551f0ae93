import { fits, type BudgetCharge } from '../stores/budget-store'
import type { Ledger } from './ledger'

/** All that one call reads from the store and charges to it, as one atomic step. */
export class Bill {
  readonly #ledger: Ledger
  readonly #charges = new Map<string, BudgetCharge>()
  readonly #spent = new Map<string, bigint>()

  constructor(ledger: Ledger) {
    this.#ledger = ledger
  }

  /** Whether no charge is past its whole limit. */
  get mayFit(): boolean {
    return this.charges.every((charge) => fits(charge, 0n))
  }

  /** One for each counter. */
  get charges(): BudgetCharge[] {
    return [...this.#charges.values()]
  }

  /** Adds a charge. A counter that comes twice, as a keyed one may through a delegate, is charged once. */
  add(charge: BudgetCharge): void {
    const twin = this.#charges.get(charge.key) ?? charge
    const amount = charge.amount > twin.amount ? charge.amount : twin.amount
    const limit = charge.limit < twin.limit ? charge.limit : twin.limit
    this.#charges.set(charge.key, twin === charge ? charge : { ...charge, amount, limit })
  }

  /** Makes all the charges or none, and tells which. Rejects if the store fails. */
  pay(): Promise<boolean> {
    return this.#send(this.charges)
  }

  /** Only reads the counters. Rejects if the store fails. */
  async read(): Promise<void> {
    await this.#send(this.charges.map((charge) => ({ ...charge, amount: 0n })))
  }

  /** Where a counter stood before it was paid or read. */
  spentOn(key: string): bigint {
    return this.#spent.get(key) ?? 0n
  }

  /** Gives back what was paid to some counters. If the store fails, the charge stands, which errs on the safe side. */
  async refund(keys: readonly string[]): Promise<void> {
    const paid = this.charges.filter(({ key, amount }) => amount > 0n && keys.includes(key))
    if (paid.length === 0) return
    await this.#ledger.charge(paid.map((charge) => ({ ...charge, amount: -charge.amount }))).catch(() => {})
  }

  async #send(charges: readonly BudgetCharge[]): Promise<boolean> {
    const { charged, spent } = await this.#ledger.charge(charges)
    for (const [index, { key }] of charges.entries()) this.#spent.set(key, spent[index] as bigint)
    return charged
  }
}
