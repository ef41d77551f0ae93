import { digestOf } from '../digest'
import { newId } from '../ids'
import type { BudgetStore } from './budget-store'
import { isSameValue, type Records } from './records'
import type { SnapshotStore } from './store'

/** A right to replace a value lapses after one to two of these, in case its holder died before it wrote. */
const SLOT_MS = 5000

/** Starts what stands for a removed value. Each is different, since the right to replace a value is given once. */
const REMOVED = Buffer.from('removed:')

const isRemoved = (stored: Uint8Array): boolean => REMOVED.equals(stored.subarray(0, REMOVED.length))

/**
 * Records on an application's own two stores, one of which has no conditional write and the other no values.
 * A writer first claims the right to replace the value that it saw. A write changes only the key of its condition.
 */
export function plainRecords(store: SnapshotStore, budgetStore: BudgetStore): Records {
  const get = async (key: string): Promise<Uint8Array | undefined> => (await store.get(`sandkeep:${key}`)) ?? undefined
  const toValue = (stored: Uint8Array | undefined): Uint8Array | undefined =>
    stored && isRemoved(stored) ? undefined : stored
  const held = new Set<string>()

  /** Two writers at about the same time always ask for a slot in common. */
  async function claimRight(key: string, stored: Uint8Array | undefined): Promise<boolean> {
    const slot = Math.floor(Date.now() / SLOT_MS)
    const name = digestOf(key, Buffer.from(stored ?? []).toString('base64'))
    for (const id of [`write:${name}:${slot}`, `write:${name}:${slot + 1}`]) {
      if (!held.has(id) && (await budgetStore.claim(id, (slot + 3) * SLOT_MS)) !== true) return false
      held.add(id)
    }
    return true
  }

  return {
    read: async (keys) => (await Promise.all(keys.map(get))).map(toValue),
    async write(changes, condition) {
      if (!condition) throw new Error('a write to these records needs a condition')
      const { key, value } = condition
      const stored = await get(key)
      if (!isSameValue(toValue(stored), value) || !(await claimRight(key, stored))) return false
      if (!isSameValue(await get(key), stored)) return false
      await store.set(`sandkeep:${key}`, changes.get(key) ?? Buffer.concat([REMOVED, Buffer.from(newId())]))
      return true
    },
  }
}
