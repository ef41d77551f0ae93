// Makes the links that options give, and refuses those that could not be enforced here.

import { SandkeepError } from '../errors'
import type { DelegateGateOptions } from '../gate/options'
import type { Registry } from '../registry'
import { isForeign, storeRequired, wasMintedHere } from '../stores/default'
import { checkCapabilities } from './capability'
import { checkLabelRules } from './label-rules'
import { expiryOf, Link } from './link'
import { assertApprovalsReachable, assertLabelsNameTools, assertNamesTools } from './mistakes'
import { parseShorthands } from './shorthand'
import { assignSlots, type Slot } from './slots'
import { STRICTNESS, type PolicyState } from './state'
import { openToken } from './token'

/** An `isRevoked` option. */
export type RevocationCheck = NonNullable<DelegateGateOptions['isRevoked']>

/** The sandbox that links are made for. */
interface Holder {
  readonly scope: string
  readonly registry: Registry
  readonly checks: readonly RevocationCheck[]
}

/** Refuses the mistakes in a link that options gave. A token or a snapshot was written earlier, and must still open. */
function checked(link: Link, registry: Registry): Link {
  assertNamesTools(link, registry)
  assertApprovalsReachable(link)
  return link
}

function tokenLinks({ token, trustedKeys = [] }: DelegateGateOptions, checks: readonly RevocationCheck[]): Link[] {
  if (token === undefined) return []
  const links = openToken(token, trustedKeys)
  const expiresAt = expiryOf(links)
  if (Date.now() >= expiresAt) {
    throw new SandkeepError('EXPIRED_TOKEN', `the token expired at ${new Date(expiresAt).toISOString()}`)
  }
  for (const { definition } of links) {
    for (const isRevoked of checks) {
      const answer = isRevoked(definition.token?.id ?? '')
      if (answer === true) throw new SandkeepError('REVOKED_TOKEN', 'the token has been revoked')
      // An answer that comes later is asked for again at each call.
      Promise.resolve(answer).catch(() => {})
    }
  }
  return links
}

function shorthandLinks(options: DelegateGateOptions, scope: string, registry: Registry): Link[] {
  if (!options.constraints && !options.maxCalls) return []
  const capabilities = parseShorthands(options.constraints, options.maxCalls)
  const link = new Link({ source: 'shorthand', scope: `${scope}:shorthand`, grants: false, capabilities })
  return [checked(link, registry)]
}

function labelLinks({ labels: given }: DelegateGateOptions, scope: string, registry: Registry): Link[] {
  if (!given) return []
  const labels = checkLabelRules(given)
  assertLabelsNameTools(labels, registry)
  return [new Link({ source: 'shorthand', scope: `${scope}:labels`, grants: false, capabilities: [], labels })]
}

/** A new sandbox's links, and the slots of their budgets. `earlierSlots` are those of its snapshot. */
export function ownLinks(
  options: DelegateGateOptions,
  { scope, registry, checks }: Holder,
  earlierSlots: readonly Slot[] = [],
): { links: Link[]; slots: readonly Slot[] } {
  const capabilities = options.capabilities && checkCapabilities(options.capabilities)
  const links = [...tokenLinks(options, checks), ...shorthandLinks(options, scope, registry)]
  let slots = earlierSlots
  if (capabilities) {
    const assigned = assignSlots(capabilities, slots)
    const link = new Link({ source: 'capabilities', scope, grants: true, capabilities }, assigned.byCapability)
    links.unshift(checked(link, registry))
    slots = assigned.slots
  }
  return { links: [...labelLinks(options, scope, registry), ...links], slots }
}

/** The links that a delegate adds to its parent's. */
export function delegateLinks(options: DelegateGateOptions, { scope, registry, checks }: Holder): Link[] {
  const links = [...tokenLinks(options, checks), ...shorthandLinks(options, scope, registry)]
  if (options.capabilities) {
    const capabilities = checkCapabilities(options.capabilities)
    links.unshift(checked(new Link({ source: 'delegate', scope, grants: true, capabilities }), registry))
  }
  return [...labelLinks(options, scope, registry), ...links]
}

/** Refuses to restore a snapshot under a looser kind of policy than it was made under. */
export function refuseLooser(strictness: PolicyState['strictness'], state: PolicyState): void {
  if (STRICTNESS.indexOf(strictness) >= STRICTNESS.indexOf(state.strictness)) return
  const needed =
    state.strictness === 'grants' ? 'capabilities or token' : 'constraints, maxCalls, capabilities or token'
  throw new SandkeepError('INVALID_SNAPSHOT', `the snapshot was made under a policy: restore it with ${needed}`)
}

/** Whether some `unless` names a label that a snapshot does not have. */
function mayMissLabel(links: readonly Link[], { labels = [] }: PolicyState): boolean {
  const named = links.flatMap(({ definition }) => definition.capabilities.flatMap(({ unless = [] }) => unless))
  return named.some((name) => !labels.some(({ label }) => label === name))
}

/** Refuses what came from elsewhere, to which the default store would give its whole budget again in each process. */
export function refuseForeign(links: readonly Link[], state?: PolicyState): void {
  const budgeted = links.filter(({ counters }) => counters.length > 0)
  if (state && isForeign(state) && budgeted.length > 0) {
    throw storeRequired('This snapshot has budgets and comes from another process or store, which may spend them too.')
  }
  if (state && isForeign(state) && mayMissLabel(links, state)) {
    throw storeRequired(
      'This snapshot comes from another process or store, where its sandbox may have gained labels since.',
    )
  }
  if (budgeted.some(({ definition: { token } }) => token !== undefined && !wasMintedHere(token.id))) {
    throw storeRequired('This token has budgets and was made by another process, so what it has spent is unknown here.')
  }
}
