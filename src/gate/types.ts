import type { SandboxFiles } from '../files'
import type { Call } from '../result'
import type { DetailedDecision } from './decision'
import type { Outbox, Packet, Written } from '../values'
import type { Failure } from '../failure'

/** A call as it comes from the guest. */
export interface GateCall {
  id: string
  /** The name as the script wrote it. */
  tool: string
  /** Valid, of bounded depth, and the empty text if the script passed nothing. */
  input: Packet
  /** How large the result may be. */
  maxResultBytes?: number
  /** On a call that paused its run: the decision, and the input that was shown for it. */
  decision?: { approved: boolean; shown: Packet }
}

/**
 * Told of a call before its tool runs, which waits for the answer. If that rejects, the call is denied.
 * It answers with the function that hears how the call ended.
 */
export type Witness = (
  runId: string,
  call: Omit<Call, 'status'>,
) => Promise<(status: 'ok' | 'failed' | 'denied') => void> | undefined

/** The run that a call belongs to. */
export interface GateRun {
  readonly id: string
  /** Fires when the run ends. Made on first use. */
  readonly signal: AbortSignal
  /** Once true, a call that has not reached its tool must not. */
  readonly ended: boolean
  /** The `context` option of the run, for its tools. */
  readonly context: unknown
  /** The sandbox's files, for its tools. */
  readonly fs: SandboxFiles
  /** On a resumed run, the decisions that it was resumed with. */
  readonly decisions?: ReadonlyMap<string, DetailedDecision> | undefined
  readonly witness?: Witness | undefined
  /** Adds a line to the run's output. */
  note?(text: string): void
  /** Where the run's large results wait for the guest. */
  readonly outbox?: Outbox
  /** Stops the run's timeout while `waiting` is pending. */
  withoutTimeout<T>(waiting: Promise<T>): Promise<T>
}

/** What became of a call. */
export type GateOutcome = { kind: 'ok'; value: Written } | Failure | { kind: 'ask'; shown: Written }
