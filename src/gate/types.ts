import type { SandboxFiles } from '../files'
import type { Call, CallErrorCode } from '../result'
import type { DetailedDecision } from './decision'

/** A call as it comes from the guest. */
export interface GateCall {
  id: string
  /** The name as the script wrote it. */
  tool: string
  /** In the text form of `values.ts`: valid, of bounded depth, and empty if the script passed nothing. */
  input: string
  /** On a call that paused its run: the decision, and the input that was shown for it. */
  decision?: { approved: boolean; shown: string }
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
  /** Stops the run's timeout while `waiting` is pending. */
  withoutTimeout<T>(waiting: Promise<T>): Promise<T>
}

/** What became of a call. `value` and `shown` are in the text form of `values.ts`. */
export type GateOutcome =
  | { kind: 'ok'; value: string }
  | { kind: 'error'; code: CallErrorCode; message: string }
  | { kind: 'ask'; shown: string }
