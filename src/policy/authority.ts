import { invalidOption } from '../errors'
import { failure, messageOf } from '../failure'
import { newId } from '../ids'
import { hasPolicy, type DelegateGateOptions, type GateOptions } from '../gate/options'
import { paced } from '../pacing'
import type { NamedTool, Registry } from '../registry'
import type { BudgetStore } from '../stores/budget-store'
import { defaultStore, defaultStoreId } from '../stores/default'
import { findingsOfLarge, type Findings } from './findings'
import { failedClosed, Judgement, type Request, type Standing, type Verdict } from './judgement'
import { counterFor } from './keyed'
import { Labelling } from './labelling'
import { Labels } from './labels'
import { Ledger, type Budget } from './ledger'
import { expiryOf, Link, type Counter, type Group } from './link'
import { assertLabelsDeclared, assertNoKeyedBudget } from './mistakes'
import { delegateLinks, ownLinks, refuseForeign, refuseLooser, type RevocationCheck } from './new-links'
import type { Slot } from './slots'
import { loadLink, storeLink, type PolicyState } from './state'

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
    this.isOpen = this.#links.length === 0
    this.#expiresAt = this.isOpen ? Infinity : expiryOf(this.#links)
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
    if (state) refuseLooser(strictness, state)
    const scope = state?.scope ?? fixedScope ?? `sandbox:${newId()}`
    const checks = options.isRevoked ? [options.isRevoked] : []
    const given = { scope, registry, checks }
    const { links, slots } = hasPolicy(options)
      ? ownLinks(options, given, state?.slots)
      : { links: [], slots: state?.slots ?? [] }
    const delegated = state?.delegated.map((stored) => new Link(loadLink(stored))) ?? []
    const all = distinct([...links, ...delegated])
    if (!options.budgetStore && all.length > 0) refuseForeign(all, state)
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
    const added = delegateLinks({ ...options, trustedKeys }, { scope, registry, checks })
    if (this.store === defaultStore()) refuseForeign(added)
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
