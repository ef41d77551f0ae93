import type { CheckedCapability } from './capability'

/** Which counters a capability with a budget was using. */
export interface Slot {
  readonly pattern: string
  /** Its rules and approval flag, as JSON. */
  readonly terms: string
  readonly slot: number
}

/**
 * Gives each capability with a budget the counters that it had before a restore, even if the list has been edited since:
 * first those of a capability with the same pattern and terms, and failing that of one with the same pattern.
 */
export function assignSlots(
  capabilities: readonly CheckedCapability[],
  before: readonly Slot[],
): { byCapability: Map<CheckedCapability, number>; slots: Slot[] } {
  const budgeted = capabilities.filter(
    ({ maxCalls, maxTotal, budget }) => !budget && (maxCalls !== undefined || maxTotal),
  )
  const byCapability = new Map<CheckedCapability, number>()
  const slots: Slot[] = []
  const free = [...before]
  let unused = Math.max(-1, ...before.map(({ slot }) => slot)) + 1
  for (const mustMatchTerms of [true, false]) {
    for (const capability of budgeted) {
      if (byCapability.has(capability)) continue
      const { pattern, constraints = [], approval = false } = capability
      const terms = JSON.stringify([constraints, approval])
      const index = free.findIndex((old) => old.pattern === pattern && (!mustMatchTerms || old.terms === terms))
      if (index < 0 && mustMatchTerms) continue
      const slot = index < 0 ? unused++ : (free.splice(index, 1)[0] as Slot).slot
      byCapability.set(capability, slot)
      slots.push({ pattern, terms, slot })
    }
  }
  return { byCapability, slots: [...slots, ...free] }
}
