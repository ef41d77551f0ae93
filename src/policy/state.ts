import { SandkeepError } from '../errors'
import { messageOf } from '../failure'
import { isPlainObject } from '../plain-data'
import { checkCapability, type CheckedCapability } from './capability'
import type { BudgetPeriod } from './keyed'
import type { LabelOrigin } from './labels'
import type { LinkDefinition } from './link'
import type { Slot } from './slots'

/** How much policy a sandbox's own options gave: none, only shorthands, or a list of what is granted. */
export const STRICTNESS = ['none', 'shorthands', 'grants'] as const

/** A link as stored. A predicate or a key's function cannot be stored, so only the fact that there was one is. */
type StoredLink = Omit<LinkDefinition, 'capabilities'> & {
  readonly capabilities: readonly StoredCapability[]
}

interface StoredCapability extends Omit<CheckedCapability, 'predicate' | 'budget'> {
  readonly predicate?: true
  readonly budget?: { readonly key: string | true; readonly per?: BudgetPeriod }
}

/** What a snapshot keeps of a policy. */
export interface PolicyState {
  readonly version: 1
  readonly sandboxId: string
  /** The id of the process's default store, if the application had chosen none. */
  readonly defaultStore?: string | undefined
  /** Starts the keys of the counters that the sandbox's own options define. */
  readonly scope: string
  readonly strictness: (typeof STRICTNESS)[number]
  readonly slots: readonly Slot[]
  /** The links that delegation added. */
  readonly delegated: readonly StoredLink[]
  /** By counter, in decimal. */
  readonly spent: Readonly<Record<string, string>>
  readonly labels?: readonly LabelOrigin[] | undefined
}

/** Reads the JSON of a {@link PolicyState}. */
export function parseState(json: string): PolicyState {
  try {
    const state = JSON.parse(json) as PolicyState
    if (state.version !== 1) throw new Error(`it has version ${state.version}, and this release reads version 1`)
    const isWhole =
      typeof state.scope === 'string' &&
      STRICTNESS.includes(state.strictness) &&
      Array.isArray(state.slots) &&
      Array.isArray(state.delegated) &&
      Array.isArray(state.labels ?? []) &&
      isPlainObject(state.spent) &&
      Object.values(state.spent).every((figure) => /^\d+$/.test(figure))
    if (!isWhole) throw new Error('it is malformed')
    return state
  } catch (error) {
    throw new SandkeepError('INVALID_SNAPSHOT', `cannot read the snapshot's policy: ${messageOf(error)}`)
  }
}

/** A link in the form that is stored. */
export function storeLink(definition: LinkDefinition): StoredLink {
  const capabilities = definition.capabilities.map(({ predicate, budget, ...rest }): StoredCapability => ({
    ...rest,
    ...(predicate && { predicate: true }),
    ...(budget && { budget: { ...budget, key: typeof budget.key === 'string' ? budget.key : true } }),
  }))
  return { ...definition, capabilities }
}

function lostFunction(): never {
  throw new Error("a delegate's predicate or key function does not survive a snapshot, so its calls are denied")
}

/** A stored link's definition. */
export function loadLink(stored: StoredLink): LinkDefinition {
  const capabilities = stored.capabilities.map((capability) => {
    const { predicate, budget } = capability
    const lost = {
      ...(predicate && { predicate: lostFunction }),
      ...(budget?.key === true && { budget: { ...budget, key: lostFunction } }),
    }
    return checkCapability({ ...capability, ...lost }, 'a stored capability')
  })
  return { ...stored, capabilities }
}
