import type { DecidingRule } from '../policy/choice'
import type { LabelOrigin } from '../policy/labels'
import type { CallErrorCode, RunErrorCode, RunResult, RunStats } from '../result'
import type { Metadata } from './metadata'

/** What every event has. */
export interface EventHeader {
  /** Counts from 1, over a sandbox and all its forks and delegates. */
  sequence: number
  /** In epoch milliseconds. */
  timestamp: number
  sandboxId: string
  /** The sandbox that this one was delegated, forked or restored from. */
  parentId?: string
  /** On the events of a conversation's sandbox, and of its forks and delegates. */
  conversationId?: string
  runId: string
  /** The sandbox's `metadata` option, with the run's laid over it. */
  metadata?: Metadata
}

/** What every event about a call has. */
export interface CallEventHeader extends EventHeader {
  callId: string
  tool: string
}

/** A run began, or went on after a pause. */
export interface RunStartEvent extends EventHeader {
  type: 'run.start'
  language: 'javascript' | 'shell'
  /** The script. */
  code: string
  resumed: boolean
}

/** A run ended or paused. */
export interface RunEndEvent extends EventHeader {
  type: 'run.end'
  status: RunResult['status']
  code?: RunErrorCode
  stats: RunStats
}

/** A run or a resumption was turned away before anything ran. */
export interface RunRefusedEvent extends EventHeader {
  type: 'run.refused'
  /** Why, such as `ALREADY_CLAIMED`. */
  code: string
  message: string
  /** On a resumption, the calls that it would have decided. */
  callIds?: string[]
}

/** The policy decided a call. After `allow` the tool runs; after `ask` comes an approval, and then a second decision. */
export interface CallDecisionEvent extends CallEventHeader {
  type: 'call.decision'
  decision: 'allow' | 'ask' | 'deny'
  /** As it was judged: after the schema, if it got that far. Undefined if it was too large or too deep to be read. */
  input: unknown
  /** The capabilities that let the call through, or the patterns that stopped it. */
  rules: DecidingRule[]
  /** The sandbox's labels, if it had any when the policy judged the call. */
  labels?: LabelOrigin[]
  code?: CallErrorCode
  /** What the script was told. */
  message?: string
  /** The error of a predicate, store or approver that failed. The script does not see it. */
  cause?: string
}

/** Someone answered a call that needed approval. */
export interface CallApprovalEvent extends CallEventHeader {
  type: 'call.approval'
  approved: boolean
  /** What they answered for: the input that they were shown or, if `edited`, the one that they gave instead. */
  input: unknown
  edited?: true
  reason?: string
  /** Who answered. */
  by?: string
  /** Set if nobody answered, because the paused run was aborted. */
  aborted?: true
}

/** A tool returned or threw, which may be after its run has ended. */
export interface CallResultEvent extends CallEventHeader {
  type: 'call.result'
  status: 'ok' | 'failed'
  /** The result, as the script gets it. */
  output?: unknown
  /** Why it failed. */
  message?: string
  /** Set if the tool failed after `releaseBudget()`. */
  released?: true
  /** Time spent in the tool. */
  durationMs: number
}

/** The sandbox gained a label. Between runs, `runId` is empty. */
export type LabelEvent = EventHeader & LabelOrigin & { type: 'label.added' }

/** A script changed a file. */
export interface FileWriteEvent extends EventHeader {
  type: 'file.write'
  path: string
  operation: string
}

/** A run reached one of its limits. */
export interface LimitEvent extends EventHeader {
  type: 'limit.hit'
  code: string
}

/** Something that happened in a sandbox. */
export type AuditEvent =
  | RunStartEvent
  | RunEndEvent
  | RunRefusedEvent
  | CallDecisionEvent
  | CallApprovalEvent
  | CallResultEvent
  | LabelEvent
  | FileWriteEvent
  | LimitEvent

/** Gets each event as it happens. It is not awaited, and what it throws does not affect the run. */
export type AuditListener = (event: AuditEvent) => unknown
