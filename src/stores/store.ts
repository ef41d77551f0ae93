import type { BudgetStore } from './budget-store'
import type { Records } from './records'
import { readHead, readPieces, replaceSnapshot } from './snapshots'

/** Where conversations are kept between turns. A `Map` will do for one process. */
export interface SnapshotStore {
  get(id: string): Uint8Array | null | undefined | PromiseLike<Uint8Array | null | undefined>
  set(id: string, snapshot: Uint8Array): unknown
  delete(id: string): unknown
}

/** One of sandkeep's own stores. It serves as a `budgetStore`, and as the `store` of conversations. */
export interface Store extends BudgetStore, SnapshotStore {
  get(id: string): Promise<Uint8Array | undefined>
  set(id: string, snapshot: Uint8Array): Promise<void>
  delete(id: string): Promise<void>
}

/** Registered, so that a store from another copy of the package is known too. */
const RECORDS = Symbol.for('sandkeep.records.1')

/** Joins the two halves of a store. */
export function toStore(budgets: BudgetStore, records: Records): Store {
  async function replace(id: string, snapshot: Uint8Array | undefined): Promise<void> {
    const whole = snapshot && { head: snapshot, parts: new Map(), ids: [] }
    await records.write(replaceSnapshot(id, await readHead(records, id), whole))
  }
  const store: Store = {
    retentionMs: budgets.retentionMs,
    charge: (charges) => budgets.charge(charges),
    claim: (id, expiresAt) => budgets.claim(id, expiresAt),
    async get(id) {
      const stored = await readHead(records, id)
      return stored && Buffer.concat(await readPieces(records, id, stored))
    },
    set: replace,
    delete: (id) => replace(id, undefined),
  }
  // A copy made with `...` lacks this, so the methods that it replaces are really called.
  return Object.defineProperty(store, RECORDS, { value: records, configurable: true })
}

/** The records of one of our own stores, and `undefined` for any other. */
export function recordsOf(store: object | undefined): Records | undefined {
  return (store as { [RECORDS]?: Records } | undefined)?.[RECORDS]
}
