import { fits, type BudgetCharge } from '../stores/budget-store'
import type { Ledger } from './ledger'

/** All that one call reads from the store and charges to it, as one atomic step. */
export class Bill {
  readonly #ledger: Ledger
  /** One for each counter. */
  readonly #charges: BudgetCharge[] = []
  #spent: readonly bigint[] = []

  constructor(ledger: Ledger) {
    this.#ledger = ledger
  }

  /** Whether no charge is past its whole limit. */
  get mayFit(): boolean {
    return this.#charges.every((charge) => fits(charge, 0n))
  }

  /** The charges so far. */
  get charges(): BudgetCharge[] {
    return [...this.#charges]
  }

  /** Adds a charge. A counter that comes twice, as a keyed one may through a delegate, is charged once. */
  add(charge: BudgetCharge): void {
    const index = this.#indexOf(charge.key)
    const twin = this.#charges[index]
    if (!twin) return void this.#charges.push(charge)
    const amount = charge.amount > twin.amount ? charge.amount : twin.amount
    const limit = charge.limit < twin.limit ? charge.limit : twin.limit
    this.#charges[index] = { ...charge, amount, limit }
  }

  /** Makes all the charges or none, and tells which. Rejects if the store fails. */
  async pay(): Promise<boolean> {
    const { charged, spent } = await this.#ledger.charge(this.#charges)
    this.#spent = spent
    return charged
  }

  /** Only reads the counters. Rejects if the store fails. */
  async read(): Promise<void> {
    const readings = this.#charges.map((charge) => (charge.amount === 0n ? charge : { ...charge, amount: 0n }))
    this.#spent = (await this.#ledger.charge(readings)).spent
  }

  /** Where a counter stood before it was paid or read. */
  spentOn(key: string): bigint {
    return this.#spent[this.#indexOf(key)] ?? 0n
  }

  /** Gives back what was paid to some counters. If the store fails, the charge stands, which errs on the safe side. */
  async refund(keys: readonly string[]): Promise<void> {
    const paid = this.#charges.filter(({ key, amount }) => amount > 0n && keys.includes(key))
    if (paid.length === 0) return
    await this.#ledger.charge(paid.map((charge) => ({ ...charge, amount: -charge.amount }))).catch(() => {})
  }

  #indexOf(key: string): number {
    return this.#charges.findIndex((charge) => charge.key === key)
  }
}
