// The labels that a sandbox has gained. Each is also a counter in the budget store, which is above 0 once it is gained,
// so that an older snapshot of the sandbox has it too.

import type { PendingCall } from '../result'
import type { BudgetCharge } from '../stores/budget-store'
import type { Ledger } from './ledger'

/** A label, and what brought it. */
export type LabelOrigin = { label: string } & (
  | { source: 'tool'; tool: string; callId: string }
  | { source: 'file'; path: string }
  /** From `addLabel`. */
  | { source: 'application' }
  /** Gained by another copy of the sandbox, such as one that came after the snapshot that this was restored from. */
  | { source: 'copy' }
)

/** Far more than a label's counter will reach, and small enough for any store's integers. */
const NO_LIMIT = 10n ** 15n

/** The labels of a sandbox and of its forks and delegates, which all share them. None is ever lost. */
export class Labels {
  /** See `BudgetCharge.holder`. */
  readonly holder = { saved: false }
  readonly #ledger: Ledger
  readonly #scope: string
  readonly #gained = new Map<string, LabelOrigin>()
  /** Those that the store is known to have. */
  readonly #stored = new Set<string>()
  readonly #readings = new Map<string, BudgetCharge>()

  constructor(ledger: Ledger, scope: string, restored: readonly LabelOrigin[]) {
    this.#ledger = ledger
    this.#scope = scope
    for (const origin of restored) this.gain(origin)
  }

  /** Whether the store has every label that is known here. */
  get isStored(): boolean {
    return this.#stored.size === this.#gained.size
  }

  /** What brought a label, if it is known here. */
  originOf(label: string): LabelOrigin | undefined {
    return this.#gained.get(label)
  }

  /** A copy of all that are known here, in the order gained. */
  origins(): LabelOrigin[] {
    return this.#gained.size === 0 ? [] : Array.from(this.#gained.values(), (origin) => ({ ...origin }))
  }

  /** A call that waits for approval, with the labels that its approver should know of. */
  shownOn(call: PendingCall): PendingCall {
    return this.#gained.size === 0 ? call : { ...call, labels: this.origins() }
  }

  /** Adds a label here, but not yet to the store. Tells whether that is news. */
  gain(origin: LabelOrigin): boolean {
    const known = this.#gained.get(origin.label)
    if (known && (known.source !== 'copy' || origin.source === 'copy')) return false
    this.#gained.set(origin.label, origin)
    return true
  }

  /** The charge that reads a label from the store. */
  reading(label: string): BudgetCharge {
    let charge = this.#readings.get(label)
    if (!charge) {
      const key = `${this.#scope}:label/${JSON.stringify(label)}`
      charge = { key, amount: 0n, limit: NO_LIMIT, holder: this.holder }
      this.#readings.set(label, charge)
    }
    return charge
  }

  /** The charge that puts a label in the store, unless it is there. */
  writing(label: string): BudgetCharge {
    return { ...this.reading(label), amount: this.#stored.has(label) ? 0n : 1n }
  }

  /** Notes that the store has a label, which is therefore gained. */
  foundInStore(label: string): void {
    this.gain({ label, source: 'copy' })
    this.#stored.add(label)
  }

  /** Puts all that are known here in the store, and finds out which of `wanted` it has. Rejects if the store fails. */
  async sync(wanted: readonly string[] = []): Promise<void> {
    const known = [...this.#gained.keys()]
    const unknown = wanted.filter((label) => !this.#gained.has(label))
    const charges = [...known.map((label) => this.writing(label)), ...unknown.map((label) => this.reading(label))]
    if (charges.length === 0) return
    const { charged, spent } = await this.#ledger.charge(charges)
    if (!charged) throw new Error('budgetStore.charge refused charges that fit')
    for (const label of known) this.foundInStore(label)
    for (const [index, label] of unknown.entries()) {
      if (spent[known.length + index] !== 0n) this.foundInStore(label)
    }
  }
}
