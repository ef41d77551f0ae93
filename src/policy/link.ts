import { fromUnits, toUnits } from './amounts'
import type { CheckedCapability } from './capability'
import type { Share, SharedBudget } from './keyed'
import type { LabelRules } from './label-rules'
import type { PatternJson } from '../native-types'
import { withAddon, type NativeLink } from './native'
import { reachPath, reachRules, type Reach } from './projection'

/** Where a rule or a budget comes from. */
export type PolicySource = 'capabilities' | 'shorthand' | 'token' | 'delegate'

/** All that defines a link. */
export interface LinkDefinition {
  readonly source: PolicySource
  /** Starts the keys of its counters. Links with the same scope share their budgets. */
  readonly scope: string
  /** Whether it grants only what it matches. Otherwise it lets through what it does not match. */
  readonly grants: boolean
  readonly capabilities: readonly CheckedCapability[]
  readonly labels?: LabelRules
  /** Keeps its keyed budgets apart from the application's. Anyone can add a block to a token, and name any key there. */
  readonly keySpace?: string
  /** On a token's block: its id, and the earliest expiry of this block and those before it. */
  readonly token?: { readonly id: string; readonly expiresAt: number }
}

/** One budget of one capability. */
export interface Counter {
  readonly link: Link
  readonly pattern: string
  readonly key: string
  /** The field that it sums; undefined if it counts calls. */
  readonly field: string | undefined
  readonly limit: bigint
  /** If it is keyed. Its `key` is then incomplete, until `counterFor` has given it a `share`. */
  readonly budget?: SharedBudget
  readonly share?: Share
}

/** A counter's figure as the policy's author would write it. */
export function figureOf({ field }: Counter, units: bigint): number {
  return field === undefined ? Number(units) : fromUnits(units)
}

/** A capability with its counters. */
export interface Alternative {
  readonly capability: CheckedCapability
  readonly counters: readonly Counter[]
}

/** The capabilities of one link that have the same pattern. */
export interface Group {
  readonly link: Link
  readonly index: number
  readonly pattern: string
  readonly alternatives: Alternative[]
  /** The positions of those that have `approval`. */
  readonly approvals: number[]
  /** What their rules look at; nothing, at depth 0, if they have none. */
  readonly reach: Reach
  /** Their conditions in words, once someone has asked. */
  text?: string
}

const MAX_CACHED_NAMES = 4096

/** One list of capabilities that a call must pass. */
export class Link {
  readonly definition: LinkDefinition
  readonly groups: readonly Group[]
  /** Those that belong to its scope. */
  readonly counters: readonly Counter[]
  readonly keyedCounters: readonly Counter[]
  readonly native: NativeLink
  /** See `BudgetCharge.holder`. */
  readonly holder = { saved: false }
  readonly #matches = new Map<string, readonly Group[]>()

  /** `slots` tells each capability's counters from those of its alternatives. By default that is its position. */
  constructor(definition: LinkDefinition, slots?: ReadonlyMap<CheckedCapability, number>) {
    this.definition = definition
    const groups = new Map<string, Group>()
    const keyedNames = new Map<string, number>()
    for (const capability of definition.capabilities) {
      const { pattern } = capability
      let group = groups.get(pattern)
      if (!group) {
        group = {
          link: this,
          index: groups.size,
          pattern,
          alternatives: [],
          approvals: [],
          reach: { keys: new Map(), depth: 0 },
        }
        groups.set(pattern, group)
      }
      const slot = slots?.get(capability) ?? group.alternatives.length
      if (capability.approval) group.approvals.push(group.alternatives.length)
      group.alternatives.push({ capability, counters: this.#countersOf(capability, slot, keyedNames) })
    }
    this.groups = [...groups.values()]
    const all = this.groups.flatMap(({ alternatives }) => alternatives.flatMap(({ counters }) => counters))
    this.counters = all.filter(({ budget }) => !budget)
    this.keyedCounters = all.filter(({ budget }) => budget)
    const patterns: PatternJson[] = this.groups.map(({ pattern, alternatives }) => ({
      pattern,
      alternatives: alternatives.map(({ capability: { constraints = [], maxTotal = {} } }) => ({
        rules: constraints,
        summed: Object.keys(maxTotal),
      })),
    }))
    this.native = withAddon((addon) => new addon.PolicyLink(JSON.stringify(patterns)))
    for (const { alternatives, reach } of this.groups) {
      for (const { capability } of alternatives) {
        reachRules(reach, capability.constraints ?? [])
        for (const field of Object.keys(capability.maxTotal ?? {})) reachPath(reach, field)
      }
    }
  }

  /** `keyedNames` counts how often each name of a keyed counter has been given out. */
  #countersOf(capability: CheckedCapability, slot: number, keyedNames: Map<string, number>): Counter[] {
    const { pattern, maxCalls, maxTotal = {}, budget, approval } = capability
    const { scope, keySpace = '' } = this.definition
    const counter = (field: string | undefined, limit: bigint): Counter => {
      const measure = field === undefined ? 'calls' : `total:${field}`
      if (!budget) return { link: this, pattern, key: `${scope}/${pattern}/${slot}/${measure}`, field, limit }
      // Neither rules nor limits are in the name, so a release that changes them refills nobody's budget.
      const name = `keyed:${keySpace}/${pattern}/${approval ? 'approved' : 'unasked'}/${measure}/${budget.per ?? 'once'}`
      const position = keyedNames.get(name) ?? 0
      keyedNames.set(name, position + 1)
      return { link: this, pattern, key: `${name}/${position}`, field, limit, budget }
    }
    const totals = Object.entries(maxTotal).map(([field, limit]) => counter(field, toUnits(limit)))
    return maxCalls === undefined ? totals : [counter(undefined, BigInt(maxCalls)), ...totals]
  }

  /** The groups whose pattern matches a tool's name. */
  matching(name: string): readonly Group[] {
    let groups = this.#matches.get(name)
    if (!groups) {
      // A script chooses the names that go to a handler.
      if (this.#matches.size >= MAX_CACHED_NAMES) this.#matches.clear()
      groups = this.native.matching(name).map((index) => this.groups[index] as Group)
      this.#matches.set(name, groups)
    }
    return groups
  }
}

/** When the first of these links' tokens expires. */
export function expiryOf(links: readonly Link[]): number {
  return Math.min(...links.map(({ definition }) => definition.token?.expiresAt ?? Infinity))
}
