import { invalidOption, SandkeepError } from '../errors'
import { failure, messageOf } from '../failure'
import { newId } from '../ids'
import type { DelegateGateOptions, GateOptions } from '../gate/options'
import { paced } from '../pacing'
import type { NamedTool, Registry } from '../registry'
import type { BudgetStore } from '../stores/budget-store'
import { defaultStore, defaultStoreId, isForeign, storeRequired, wasMintedHere } from '../stores/default'
import { checkCapabilities } from './capability'
import { findingsOfLarge, type Findings } from './findings'
import { failedClosed, Judgement, type Request, type Standing, type Verdict } from './judgement'
import { counterFor } from './keyed'
import { checkLabelRules } from './label-rules'
import { Labelling } from './labelling'
import { Labels } from './labels'
import { Ledger, type Budget } from './ledger'
import { Link, type Counter, type Group } from './link'
import {
  assertApprovalsReachable,
  assertLabelsDeclared,
  assertLabelsNameTools,
  assertNamesTools,
  assertNoKeyedBudget,
} from './mistakes'
import { parseShorthands } from './shorthand'
import { assignSlots, loadLink, storeLink, STRICTNESS, type PolicyState, type Slot } from './state'
import { openToken } from './token'

type RevocationCheck = NonNullable<GateOptions['isRevoked']>

/** What a sandbox has in common with its forks and delegates. */
interface Origin {
  readonly ledger: Ledger
  /** Whether the application chose the ledger's store. */
  readonly hasChosenStore: boolean
  readonly labels: Labels
  readonly scope: string
  readonly strictness: PolicyState['strictness']
  readonly slots: readonly Slot[]
  /** The links that the first sandbox's options gave. A restore takes these from its own options. */
  readonly links: readonly Link[]
}

/** Refuses the mistakes in a link that options gave. A token or a snapshot was written earlier, and must still open. */
function checked(link: Link, registry: Registry): Link {
  assertNamesTools(link, registry)
  assertApprovalsReachable(link)
  return link
}

function expiryOf(links: readonly Link[]): number {
  return Math.min(...links.map(({ definition }) => definition.token?.expiresAt ?? Infinity))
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

/** The default store would give such a token its whole budget again in each process. */
function refuseForeignTokens(links: readonly Link[]): void {
  const isForeignToken = ({ definition: { token }, counters }: Link): boolean =>
    token !== undefined && counters.length > 0 && !wasMintedHere(token.id)
  if (links.some(isForeignToken)) {
    throw storeRequired('This token has budgets and was made by another process, so what it has spent is unknown here.')
  }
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

/** Whether some `unless` names a label that a snapshot does not have. */
function mayMissLabel(links: readonly Link[], { labels = [] }: PolicyState): boolean {
  const named = links.flatMap(({ definition }) => definition.capabilities.flatMap(({ unless = [] }) => unless))
  return named.some((name) => !labels.some(({ label }) => label === name))
}

function strictnessOf({ capabilities, token, constraints, maxCalls }: GateOptions): PolicyState['strictness'] {
  if (capabilities || token !== undefined) return 'grants'
  return Object.keys({ ...constraints, ...maxCalls }).length > 0 ? 'shorthands' : 'none'
}

/** The chain of links that every call of a sandbox must pass. */
export class Authority {
  /** Whether there is no link at all, so that every registered tool is granted. */
  readonly isOpen: boolean
  /** Which tools and files bring which labels. */
  readonly labelling: Labelling
  readonly #origin: Origin
  readonly #standing: Standing
  readonly #delegated: readonly Link[]
  readonly #links: readonly Link[]
  readonly #revocationChecks: readonly RevocationCheck[]
  readonly #trustedKeys: readonly string[] | undefined
  readonly #expiresAt: number
  #granted: readonly NamedTool[] | undefined

  private constructor(
    origin: Origin,
    delegated: readonly Link[],
    revocationChecks: readonly RevocationCheck[],
    trustedKeys: readonly string[] | undefined,
  ) {
    this.#origin = origin
    this.#delegated = delegated
    this.#links = distinct([...origin.links, ...delegated])
    this.#revocationChecks = revocationChecks
    this.#trustedKeys = trustedKeys && [...trustedKeys]
    this.#expiresAt = expiryOf(this.#links)
    this.isOpen = this.#links.length === 0
    if (!this.isOpen) {
      assertLabelsDeclared(this.#links)
      if (!origin.hasChosenStore) assertNoKeyedBudget(this.#links)
    }
    this.labelling = new Labelling(this.#links)
    const { ledger, labels } = origin
    this.#standing = { ledger, labels, labelling: this.labelling, lapsed: (name) => this.#lapsed(name) }
  }

  /**
   * The authority that a new sandbox's options give, narrowed by a snapshot's state if there is one. A conversation
   * gives a `fixedScope`, so that all its sandboxes share their budgets.
   */
  static create(options: GateOptions, registry: Registry, state?: PolicyState, fixedScope?: string): Authority {
    const strictness = strictnessOf(options)
    if (state && STRICTNESS.indexOf(strictness) < STRICTNESS.indexOf(state.strictness)) {
      const needed =
        state.strictness === 'grants' ? 'capabilities or token' : 'constraints, maxCalls, capabilities or token'
      throw new SandkeepError('INVALID_SNAPSHOT', `the snapshot was made under a policy: restore it with ${needed}`)
    }
    const scope = state?.scope ?? fixedScope ?? `sandbox:${newId()}`
    const checks = options.isRevoked ? [options.isRevoked] : []
    const capabilities = options.capabilities && checkCapabilities(options.capabilities)
    const links = [...tokenLinks(options, checks), ...shorthandLinks(options, scope, registry)]
    let slots = state?.slots ?? []
    if (capabilities) {
      const assigned = assignSlots(capabilities, slots)
      const link = new Link({ source: 'capabilities', scope, grants: true, capabilities }, assigned.byCapability)
      links.unshift(checked(link, registry))
      slots = assigned.slots
    }
    links.unshift(...labelLinks(options, scope, registry))
    const delegated = state?.delegated.map((stored) => new Link(loadLink(stored))) ?? []
    const all = distinct([...links, ...delegated])
    if (!options.budgetStore) {
      if (state && isForeign(state) && countersOf(all).length > 0) {
        throw storeRequired(
          'This snapshot has budgets and comes from another process or store, which may spend them too.',
        )
      }
      if (state && isForeign(state) && mayMissLabel(all, state)) {
        throw storeRequired(
          'This snapshot comes from another process or store, where its sandbox may have gained labels since.',
        )
      }
      refuseForeignTokens(all)
    }
    for (const { holder } of all) holder.saved = state !== undefined || fixedScope !== undefined
    const spent = new Map(Object.entries(state?.spent ?? {}).map(([key, figure]) => [key, BigInt(figure)]))
    const ledger = new Ledger(options.budgetStore ?? defaultStore(), countersOf(all), spent)
    const labels = new Labels(ledger, scope, state?.labels ?? [])
    labels.holder.saved = state !== undefined || fixedScope !== undefined
    const hasChosenStore = options.budgetStore !== undefined
    const origin = { ledger, hasChosenStore, labels, scope, strictness, slots, links }
    return new Authority(origin, delegated, checks, options.trustedKeys)
  }

  /** This authority with a delegate's links added. */
  narrow(options: DelegateGateOptions, registry: Registry): Authority {
    const scope = `delegate:${newId()}`
    const checks = options.isRevoked ? [...this.#revocationChecks, options.isRevoked] : this.#revocationChecks
    const trustedKeys = options.trustedKeys ?? this.#trustedKeys
    const added = [...tokenLinks({ ...options, trustedKeys }, checks), ...shorthandLinks(options, scope, registry)]
    if (options.capabilities) {
      const capabilities = checkCapabilities(options.capabilities)
      added.unshift(checked(new Link({ source: 'delegate', scope, grants: true, capabilities }), registry))
    }
    if (this.store === defaultStore()) refuseForeignTokens(added)
    added.unshift(...labelLinks(options, scope, registry))
    const narrowed = new Authority(this.#origin, [...this.#delegated, ...added], checks, trustedKeys)
    if (options.isRevoked && !narrowed.#links.some(({ definition }) => definition.token)) {
      throw invalidOption('isRevoked would never be asked: neither the delegate nor its parent has a token')
    }
    return narrowed
  }

  /** The labels that this sandbox and its relatives have gained. */
  get labels(): Labels {
    return this.#origin.labels
  }

  /** Whether a capability could ask for approval. */
  get mayAsk(): boolean {
    return this.#links.some(({ definition }) => definition.capabilities.some((one) => one.approval || one.predicate))
  }

  /** Where budgets and claims are kept. */
  get store(): BudgetStore {
    return this.#origin.ledger.store
  }

  /** Whether every link that grants has a pattern for this name. */
  grants(name: string): boolean {
    return this.#links.every((link) => !link.definition.grants || link.matching(name).length > 0)
  }

  /** The registered tools that are granted. */
  grantedTools(registry: Registry): readonly NamedTool[] {
    return (this.#granted ??= registry.tools.filter(({ name }) => this.grants(name)))
  }

  /** The granted patterns that may stand for tools of the handler. */
  handlerPatterns(registry: Registry): string[] {
    if (!registry.handler) return []
    const patterns = this.#links.flatMap(({ definition, groups }) => (definition.grants ? groups : []))
    return [...new Set(patterns.map(({ pattern }) => pattern))].filter((one) => !registry.find(one) && this.grants(one))
  }

  /** Every pattern that matches a name, over all links. */
  groupsFor(name: string): readonly Group[] {
    const groups: Group[] = []
    for (const link of this.#links) groups.push(...link.matching(name))
    return groups
  }

  /** Decides a call that {@link grants} has let through, and charges it if the request says so. */
  judge(request: Request): Promise<Verdict> {
    if (!request.isLarge) return this.#judge(request)
    const findings = this.groupsFor(request.name).map((group) => findingsOfLarge(group, request.input, request.run))
    return Promise.all(findings).then((found) => this.#judge(request, found))
  }

  #judge(request: Request, findings?: readonly Findings[]): Promise<Verdict> {
    const { name } = request
    const proceed = (denial: Verdict | undefined): Promise<Verdict> =>
      denial
        ? Promise.resolve(denial)
        : paced(() => new Judgement(request, this.groupsFor(name), this.#standing, findings).verdict(), request.run)
    const expired = this.#lapsed(name)
    return expired || this.#revocationChecks.length === 0 ? proceed(expired) : this.#revocation(name).then(proceed)
  }

  #lapsed(name: string): Verdict | undefined {
    if (this.#expiresAt === Infinity || Date.now() < this.#expiresAt) return undefined
    const time = new Date(this.#expiresAt).toISOString()
    return failure('NOT_GRANTED', `${name} is not granted: the token expired at ${time}.`)
  }

  async #revocation(name: string): Promise<Verdict | undefined> {
    const ids = this.#links.flatMap(({ definition }) => definition.token?.id ?? [])
    try {
      const answers = await Promise.all(
        this.#revocationChecks.flatMap((isRevoked) => ids.map(async (id) => isRevoked(id))),
      )
      if (answers.every((answer) => answer === false)) return undefined
      return failure('NOT_GRANTED', `${name} is not granted: the token has been revoked.`)
    } catch (error) {
      return failedClosed('NOT_GRANTED', name, 'the check for a revoked token', error)
    }
  }

  /** Every budget of every link, as a run with this context would find it. */
  async budgets(context: unknown): Promise<Budget[]> {
    const declared = this.#links.flatMap(({ counters, keyedCounters }) => [...counters, ...keyedCounters])
    const counters = declared.map((counter) => {
      try {
        return counterFor(counter, context)
      } catch (error) {
        const fix = 'Call budgets({ context }) with the context of a run'
        throw invalidOption(`the budget for "${counter.pattern}" has no key: ${messageOf(error)}. ${fix}`)
      }
    })
    return this.#origin.ledger.budgets(counters)
  }

  /** What a snapshot keeps. */
  async exportState(sandboxId: string): Promise<PolicyState> {
    const { ledger, labels, scope, strictness, slots } = this.#origin
    for (const { holder } of this.#links) holder.saved = true
    labels.holder.saved = true
    await labels.sync(this.labelling.declared)
    const counters = countersOf(this.#links)
    const figures = await ledger.read(counters)
    const spent = [...ledger.restored, ...counters.map(({ key }, index) => [key, figures[index]] as const)]
    return {
      version: 1,
      sandboxId,
      defaultStore: ledger.store === defaultStore() ? defaultStoreId() : undefined,
      scope,
      strictness,
      slots,
      delegated: this.#delegated.map(({ definition }) => storeLink(definition)),
      spent: Object.fromEntries(spent.filter(([, figure]) => figure).map(([key, figure]) => [key, String(figure)])),
      labels: labels.origins(),
    }
  }
}

/** A token's block may come in twice, through a parent and its delegate, and must be charged once. */
function distinct(links: readonly Link[]): Link[] {
  return [...new Map(links.map((link) => [link.definition.scope, link])).values()]
}

function countersOf(links: readonly Link[]): Counter[] {
  return links.flatMap(({ counters }) => counters)
}
