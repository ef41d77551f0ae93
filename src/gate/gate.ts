import type { Audit } from '../audit/audit'
import { Trail } from '../audit/trail'
import { Catalog } from '../describe/catalog'
import { describe, type DescribeEnvironment, type DescribeOptions } from '../describe/describe'
import type { SandboxFiles } from '../files'
import { Authority } from '../policy/authority'
import { Holds } from '../policy/holds'
import { lacksKeyWhenApproved, ownersOf } from '../policy/keyed'
import type { Budget } from '../policy/ledger'
import { SandboxLabels } from '../policy/sandbox-labels'
import { parseState } from '../policy/state'
import type { CallErrorCode } from '../result'
import type { BudgetStore } from '../stores/budget-store'
import { encodeValue } from '../values'
import { failure, messageOf } from '../failure'
import {
  checkDelegateOptions,
  checkGateOptions,
  type Approver,
  type DelegateGateOptions,
  type GateOptions,
  type Tools,
} from './options'
import { Passage, type GateParts } from './passage'
import { Registry } from '../registry'
import type { GateCall, GateOutcome, GateRun } from './types'

/** What would become of a call. */
export interface CheckResult {
  decision: 'allow' | 'ask' | 'deny'
  /** On a denial, the code that the script would get. */
  code?: CallErrorCode
  /** On a denial, the message that the script would get. */
  message?: string
}

/** The conversation that a sandbox serves. */
export interface ConversationIdentity {
  readonly id: string
  /** Starts the keys of its budgets. */
  readonly scope: string
}

/** The options of `sandbox.check` and `sandbox.budgets`. */
export interface CheckOptions {
  /** What a run would have as its `context`, for predicates and keyed budgets. */
  context?: unknown
}

/** Stands in for the run of a call that is only checked. */
class Rehearsal implements GateRun {
  readonly id = 'check'
  readonly ended = false
  readonly context: unknown
  readonly fs: SandboxFiles

  constructor(context: unknown, fs: SandboxFiles) {
    this.context = context
    this.fs = fs
  }

  /** Made only if it is read, since that takes longer than a whole check. */
  get signal(): AbortSignal {
    return new AbortController().signal
  }

  withoutTimeout<T>(waiting: Promise<T>): Promise<T> {
    return waiting
  }
}

/** The one way from a script to the application's tools. */
export class Gate {
  readonly labels: SandboxLabels
  readonly #parts: GateParts
  readonly #trail: Trail
  #catalog: Catalog | undefined
  /** Those of the latest run. */
  #holds: Holds | undefined

  private constructor(registry: Registry, authority: Authority, onApproval: Approver | undefined, trail: Trail) {
    this.#parts = { registry, authority, onApproval, sandboxId: trail.sandboxId }
    this.#trail = trail
    this.labels = new SandboxLabels(authority.labelling, authority.labels, trail)
  }

  /** Checks the options and makes their gate. `restored`, from {@link exportState}, can only narrow what they grant. */
  static create<T extends Tools, Label extends string>(
    typedOptions: GateOptions<T, Label>,
    restored?: string,
    conversation?: ConversationIdentity,
  ): Gate {
    const options = typedOptions as unknown as GateOptions
    checkGateOptions(options)
    const registry = new Registry(options.tools, options.toolHandler)
    const state = restored === undefined ? undefined : parseState(restored)
    const authority = Authority.create(options, registry, state, conversation?.scope)
    return new Gate(registry, authority, options.onApproval, new Trail(options, state?.sandboxId, conversation?.id))
  }

  /** Unique across processes. */
  get sandboxId(): string {
    return this.#parts.sandboxId
  }

  /** The names of the registered tools, granted or not, and the globals that lead to the handler. */
  get toolNames(): string[] {
    const { registry, authority } = this.#parts
    return [...registry.names, ...registry.globalsFor(authority.handlerPatterns(registry))]
  }

  /** Where budgets and claims are kept. */
  get store(): BudgetStore {
    return this.#parts.authority.store
  }

  /** Whether a handler serves names beyond {@link toolNames}. */
  get hasHandler(): boolean {
    return this.#parts.registry.handler !== undefined
  }

  /** Whether {@link dispatch} could ever answer `ask`. */
  get mayPause(): boolean {
    const { registry, authority, onApproval } = this.#parts
    return !onApproval && (authority.mayAsk || registry.tools.some(({ tool }) => tool.needsApproval))
  }

  /** Where to report what a run does; undefined while nobody listens. */
  get audit(): Audit | undefined {
    return this.#trail.audit
  }

  /** Judges a call and, if it passes, runs its tool. Never rejects. */
  dispatch(call: GateCall, run: GateRun): Promise<GateOutcome> {
    if (this.#holds?.runId !== run.id) this.#holds = new Holds(run.id)
    return new Passage(this.#parts, call, run, this.audit, this.#holds).dispatch()
  }

  /** Judges a call as {@link dispatch} would, but asks nobody, spends nothing and runs no tool. */
  async check(name: string, input: unknown, context: unknown, fs: SandboxFiles): Promise<CheckResult> {
    const verdict = await this.#rehearse(String(name), input, new Rehearsal(context, fs))
    if (verdict.kind !== 'error') return { decision: verdict.kind }
    return { decision: 'deny', code: verdict.code, message: verdict.message }
  }

  #rehearse(tool: string, input: unknown, run: GateRun): ReturnType<Passage['rehearse']> {
    let text: string
    try {
      text = encodeValue(input, 'copy')
    } catch (error) {
      return Promise.resolve(failure('INVALID_INPUT', `Invalid input for ${tool}: ${messageOf(error)}`))
    }
    return new Passage(this.#parts, { id: run.id, tool, input: text }, run, undefined).rehearse()
  }

  /** Every budget that applies here, with what is left of it. */
  budgets(context?: unknown): Promise<Budget[]> {
    return this.#parts.authority.budgets(context)
  }

  /** Whether an approved call of this tool would be denied in a run with this `context`, for want of a budget's key. */
  lacksKey(name: string, context: unknown): boolean {
    return this.#parts.authority.groupsFor(name).some((group) => lacksKeyWhenApproved(group, context))
  }

  /** The keys of the budgets that these calls could spend, in a run with this `context`. */
  budgetKeys(calls: readonly { tool: string }[], context: unknown): string[] {
    const groups = [...new Set(calls.map(({ tool }) => tool))].flatMap((name) => this.#parts.authority.groupsFor(name))
    return [...new Set(groups.flatMap((group) => ownersOf(group, context)))]
  }

  /** A JSON array that describes the granted tools, or only the named one. */
  async catalog(name?: string): Promise<string> {
    this.#catalog ??= new Catalog(this.#parts.registry, this.#parts.authority)
    return name === undefined ? this.#catalog.all() : this.#catalog.one(name)
  }

  /** The text that tells a model what it can do here. */
  describe(environment: DescribeEnvironment, options?: DescribeOptions): string {
    return describe(this.#parts.registry, this.#parts.authority, environment, options)
  }

  /** A gate with the same tools, which allows no more than this one and spends this one's budgets too. */
  delegate(given: object): Gate {
    const options = given as DelegateGateOptions
    checkDelegateOptions(options)
    const { registry, authority, onApproval } = this.#parts
    return new Gate(registry, authority.narrow(options, registry), onApproval, this.#trail.child(options))
  }

  /** The same gate under a new id. The two share their budgets. */
  fork(): Gate {
    const { registry, authority, onApproval } = this.#parts
    return new Gate(registry, authority, onApproval, this.#trail.child())
  }

  /** What a snapshot keeps of the policy, as versioned JSON. Rejects if the budget store fails. */
  async exportState(): Promise<string> {
    return JSON.stringify(await this.#parts.authority.exportState(this.sandboxId))
  }
}
