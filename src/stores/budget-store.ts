/** An amount to add to one counter. A counter that the store has never seen stands at 0. */
export interface BudgetCharge {
  /** Names the counter, the same in every process. */
  readonly key: string
  /**
   * 1 for a call; a `maxTotal` field's value times 10¹⁸. It is 0 to read the counter, and negative to undo a charge
   * whose run ended before the store answered. Those two always fit.
   */
  readonly amount: bigint
  /** The most that the counter may reach. */
  readonly limit: bigint
  /** When the counter's token expires, in epoch milliseconds. The store may forget it from then on. */
  readonly expiresAt?: number
  /**
   * On a counter that is not a token's: an object that lives as long as the sandboxes that use it. Until a snapshot
   * makes it `saved`, nothing else can need the counter. Only a store in this process's memory has use for this.
   */
  readonly holder?: { readonly saved: boolean }
}

/** A store's answer to a set of charges. */
export interface BudgetReceipt {
  /** Whether all of them were made. If not, none was. */
  readonly charged: boolean
  /** Where each counter stood before, in the order given. */
  readonly spent: readonly bigint[]
}

/** Keeps what has been spent and claimed. Both methods must be atomic. A store that fails denies the call. */
export interface BudgetStore {
  /** Makes all the charges, or none if any positive amount would take its counter past its limit. */
  charge(charges: readonly BudgetCharge[]): BudgetReceipt | PromiseLike<BudgetReceipt>
  /** Answers `true` the first time that it sees an id, and never again. It may forget the id from `expiresAt` on. */
  claim(id: string, expiresAt?: number): boolean | PromiseLike<boolean>
  /** How long it keeps a claim that has no `expiresAt`. An older pause is refused. Leave it out if that is for ever. */
  readonly retentionMs?: number | undefined
}

/** Whether a counter that stands at `spent` can take a charge. */
export function fits({ amount, limit }: BudgetCharge, spent: bigint): boolean {
  return amount <= 0n || spent + amount <= limit
}

/** Whether a value has the methods of a {@link BudgetStore}. */
export function isBudgetStore(value: unknown): value is BudgetStore {
  const { charge, claim } = Object(value) as Partial<BudgetStore>
  return typeof charge === 'function' && typeof claim === 'function'
}
