import type { AuditListener } from '../audit/events'
import type { Metadata } from '../audit/metadata'
import { invalidOption } from '../errors'
import { isBudgetStore, type BudgetStore } from '../stores/budget-store'
import type {
  Capability,
  ConstraintShorthand,
  DefaultLabel,
  LabelMap,
  MaxCallsShorthand,
} from '../policy/capability-types'
import type { PendingCall } from '../result'
import type { Tool, ToolFunction, ToolHandler } from '../tool'
import type { ApprovalDecision } from './decision'
import { isPlainObject } from '../plain-data'

/** Tools by name. `.` and `/` separate the segments of a name. */
export type Tools = Readonly<Record<string, Tool | ToolFunction>>

/** Where a call that awaits approval comes from. */
export interface ApprovalContext {
  readonly sandboxId: string
  readonly runId: string
  /** Fires when the run ends, after which the answer no longer matters. */
  readonly signal: AbortSignal
  /** The `context` option of the run. */
  readonly context: unknown
}

/** Decides a call that needs approval. Only `true` and `{ approved: true }` approve. */
export type Approver = (call: PendingCall, context: ApprovalContext) => ApprovalDecision | PromiseLike<ApprovalDecision>

/** What narrows a delegate. It keeps its parent's tools, store and approver. */
export interface DelegateGateOptions<
  T extends Tools = Tools,
  Label extends string = DefaultLabel<T>,
  Inherited extends string = never,
> {
  /** What is granted; `[]` grants nothing. Without this or `token`, every registered tool is granted. */
  capabilities?: readonly NoInfer<Capability<T, Label | Inherited>>[]
  /** The labels that tools and files bring, for `unless`: `{ 'web.*': ['untrusted'], '/inbox': ['untrusted'] }`. */
  labels?: LabelMap<NoInfer<T>, Label>
  /** Further rules by tool and field: `{ transfer: { amount: '<=1000', currency: ['USD', 'EUR'] } }`. */
  constraints?: NoInfer<ConstraintShorthand<T>>
  /** Further limits on the number of calls, by tool: `{ transfer: 5 }`. */
  maxCalls?: NoInfer<MaxCallsShorthand<T>>
  /** A token from `mintToken` or `attenuateToken`. It applies together with `capabilities`. */
  token?: string
  /** The public keys that may have minted `token`. */
  trustedKeys?: readonly string[]
  /** Asked before every call about each id of the token (see `tokenIds`). Any answer but `false` denies. */
  isRevoked?: (tokenId: string) => boolean | PromiseLike<boolean>
  /** Gets audit events as they happen, those of forks and delegates included. */
  onEvent?: AuditListener | undefined
  /** Plain data that is copied onto each audit event. A delegate's is laid over its parent's. */
  metadata?: Metadata | undefined
}

/** A sandbox's tools and its policy. */
export interface GateOptions<
  T extends Tools = Tools,
  Label extends string = DefaultLabel<T>,
> extends DelegateGateOptions<T, Label> {
  /** The functions that scripts can call. */
  tools?: T
  /** Serves names that `tools` lacks. Needs `capabilities` or `token`. */
  toolHandler?: ToolHandler | undefined
  /** Keeps budgets and claims. The default is in memory, and serves only what this process made. */
  budgetStore?: BudgetStore
  /** Decides calls that need approval. Without it, they pause the run. */
  onApproval?: Approver | undefined
}

const POLICY_OPTIONS = [
  'capabilities',
  'labels',
  'constraints',
  'maxCalls',
  'token',
  'trustedKeys',
  'isRevoked',
] as const

/** Whether options say anything about what is allowed. */
export const hasPolicy = (options: DelegateGateOptions): boolean =>
  POLICY_OPTIONS.some((name) => options[name] !== undefined)

/** The names of {@link DelegateGateOptions}. */
export const DELEGATE_GATE_OPTIONS = [
  ...POLICY_OPTIONS,
  'onEvent',
  'metadata',
] as const satisfies readonly (keyof DelegateGateOptions)[]

const INHERITED_OPTIONS = ['tools', 'toolHandler', 'budgetStore', 'onApproval'] as const

/** The names of {@link GateOptions}. */
export const GATE_OPTIONS = [
  ...DELEGATE_GATE_OPTIONS,
  ...INHERITED_OPTIONS,
] as const satisfies readonly (keyof GateOptions)[]

interface Expectation {
  accepts: (value: unknown) => boolean
  expected: string
  /** Whether leaving the option out cannot widen what is allowed. */
  mayBeUndefined?: true
}

const isFunction = (value: unknown): boolean => typeof value === 'function'
const isText = (value: unknown): boolean => typeof value === 'string'
const CALLBACK: Expectation = { accepts: isFunction, expected: 'a function', mayBeUndefined: true }

const EXPECTATIONS: Record<keyof GateOptions, Expectation> = {
  tools: {
    accepts: (value) => isPlainObject(value),
    expected: 'an object of tools by name',
    mayBeUndefined: true,
  },
  capabilities: { accepts: Array.isArray, expected: 'an array' },
  labels: { accepts: isPlainObject, expected: "an object such as { 'web.*': ['untrusted'] }" },
  constraints: { accepts: isPlainObject, expected: "an object such as { transfer: { amount: '<=1000' } }" },
  maxCalls: { accepts: isPlainObject, expected: "an object such as { transfer: 5 } or { '**': 100 }" },
  token: { accepts: isText, expected: 'a string' },
  trustedKeys: {
    accepts: (value) => Array.isArray(value) && [...value].every(isText),
    expected: 'an array of strings',
  },
  isRevoked: { accepts: isFunction, expected: 'a function' },
  budgetStore: {
    accepts: isBudgetStore,
    expected: 'an object with the methods charge and claim',
  },
  metadata: { accepts: isPlainObject, expected: "a plain object such as { userId: 'u1' }", mayBeUndefined: true },
  toolHandler: CALLBACK,
  onEvent: CALLBACK,
  onApproval: CALLBACK,
}

function checkShapes(options: GateOptions): void {
  for (const name of GATE_OPTIONS) {
    if (!(name in options)) continue
    const { accepts, expected, mayBeUndefined } = EXPECTATIONS[name]
    if (options[name] !== undefined) {
      if (!accepts(options[name])) throw invalidOption(`${name} must be ${expected}`)
    } else if (!mayBeUndefined) {
      throw invalidOption(
        `${name} is undefined, which could grant more than was meant. Give it a value or leave it out`,
      )
    }
  }
}

/** Throws for a malformed option of a new sandbox. Other keys are ignored. */
export function checkGateOptions(options: GateOptions): void {
  checkShapes(options)
  if (options.capabilities || options.token !== undefined) return
  if (options.toolHandler) throw invalidOption('toolHandler needs capabilities or token, to say which names it serves')
  if (options.trustedKeys) throw invalidOption('trustedKeys is given without token, so every tool would be granted')
}

/** Throws for a malformed option of a delegate. Other keys are ignored. */
export function checkDelegateOptions(options: DelegateGateOptions): void {
  const inherited = INHERITED_OPTIONS.find((name) => name in options)
  if (inherited) throw invalidOption(`a delegate cannot replace its parent's ${inherited}`)
  checkShapes(options)
  if (options.trustedKeys && options.token === undefined) {
    throw invalidOption('trustedKeys is given without token, so it would not narrow the delegate')
  }
}
