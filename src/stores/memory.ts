import { invalidOption } from '../errors'
import { fits, type BudgetCharge, type BudgetReceipt, type BudgetStore } from './budget-store'
import { isSameValue, type Records } from './records'
import { toStore, type Store } from './store'

/** How much a store in memory keeps. */
export interface MemoryStoreOptions {
  /** The most counters and claims. When it holds that many that are still needed, it denies new ones. 1,000,000. */
  maxEntries?: number
  /** How long a claim, or the counter of a sandbox that lives on only in a snapshot, is kept. 30 days. */
  retentionMs?: number
}

interface Entry {
  spent: bigint
  keepUntil: number
  holder?: WeakRef<object>
}

const FIRST_SWEEP = 1024
const FULL_SWEEP_INTERVAL_MS = 1000

class MemoryBudgets implements BudgetStore {
  readonly retentionMs: number
  readonly #entries = new Map<string, Entry>()
  readonly #maxEntries: number
  #sweepAtSize = FIRST_SWEEP
  #sweptAt = 0

  constructor({ maxEntries = 1_000_000, retentionMs = 30 * 86_400_000 }: MemoryStoreOptions) {
    if (!(maxEntries > 0 && retentionMs > 0)) throw invalidOption('maxEntries and retentionMs must be above 0')
    this.#maxEntries = maxEntries
    this.retentionMs = retentionMs
  }

  charge(charges: readonly BudgetCharge[]): BudgetReceipt {
    this.#makeRoom(charges.filter(({ key, amount }) => amount > 0n && !this.#entries.has(key)).length)
    const spent = charges.map(({ key }) => this.#entries.get(key)?.spent ?? 0n)
    const charged = charges.every((charge, index) => fits(charge, spent[index] ?? 0n))
    for (const { key, amount, expiresAt, holder } of charges) {
      let entry = this.#entries.get(key)
      if (!entry && charged && amount > 0n) this.#entries.set(key, (entry = { spent: 0n, keepUntil: 0 }))
      if (!entry) continue
      if (charged) entry.spent = entry.spent + amount > 0n ? entry.spent + amount : 0n
      if (holder && entry.holder?.deref() !== holder) entry.holder = new WeakRef(holder)
      if (holder?.saved !== false) entry.keepUntil = expiresAt ?? Date.now() + this.retentionMs
    }
    return { charged, spent }
  }

  claim(id: string, expiresAt = Date.now() + this.retentionMs): boolean {
    const key = `claim:${id}`
    if (this.#entries.has(key)) return false
    this.#makeRoom(1)
    this.#entries.set(key, { spent: 0n, keepUntil: expiresAt })
    return true
  }

  /** Forgets what is no longer needed. To forget anything else would refill a budget, so a full store fails instead. */
  #makeRoom(count: number): void {
    if (count === 0) return
    const now = Date.now()
    const isFull = (): boolean => this.#entries.size + count > this.#maxEntries
    const isSweepDue = this.#entries.size < FIRST_SWEEP || now - this.#sweptAt >= FULL_SWEEP_INTERVAL_MS
    if (this.#entries.size >= this.#sweepAtSize || (isFull() && isSweepDue)) {
      for (const [key, { keepUntil, holder }] of this.#entries) {
        if (keepUntil < now && !holder?.deref()) this.#entries.delete(key)
      }
      this.#sweepAtSize = Math.max(FIRST_SWEEP, this.#entries.size * 2)
      this.#sweptAt = now
    }
    if (isFull()) throw new Error(`the budget store in memory is full, with ${this.#entries.size} entries`)
  }
}

/** New, empty records in this process's memory. */
export function createMemoryRecords(): Records {
  const values = new Map<string, Uint8Array>()
  return {
    read: async (keys) => keys.map((key) => values.get(key)),
    async write(changes, condition) {
      if (condition && !isSameValue(values.get(condition.key), condition.value)) return false
      for (const [key, value] of changes) {
        if (value) values.set(key, value)
        else values.delete(key)
      }
      return true
    },
  }
}

/** A new, empty store in this process's memory. Passing one says that no other process shares the work. */
export function createMemoryStore(options: MemoryStoreOptions = {}): Store {
  return toStore(new MemoryBudgets(options), createMemoryRecords())
}
