import type { LabelOrigin } from './policy/labels'

/** Why a call failed. A script can catch it as `error.code`; if it does not, it becomes the run's code. */
export type CallErrorCode =
  | 'UNKNOWN_TOOL'
  | 'INVALID_INPUT'
  | 'NOT_GRANTED'
  | 'CONSTRAINT_VIOLATED'
  | 'BUDGET_EXHAUSTED'
  | 'APPROVAL_DENIED'
  | 'ALREADY_CLAIMED'
  | 'TOOL_FAILED'

/** Why a run failed. */
export type RunErrorCode =
  | 'SYNTAX_ERROR'
  | 'SCRIPT_ERROR'
  | 'EXIT_STATUS'
  | 'CPU_LIMIT'
  | 'TIMEOUT'
  | 'MEMORY_LIMIT'
  | 'OUTPUT_LIMIT'
  | 'CALL_LIMIT'
  | 'STALLED'
  | 'ABORTED'
  | 'STORE_FAILED'
  | CallErrorCode

/** A run's failure. */
export interface RunError {
  code: RunErrorCode
  message: string
  /** The line in the script as it was written, from 1. */
  line?: number
  /** The column in that line, from 1. */
  column?: number
}

/** A call that waits for a decision. */
export interface PendingCall {
  /** Unique across processes, and the same after a restore. */
  id: string
  tool: string
  /** Exactly what the tool will get: its schema has been applied. */
  input: unknown
  /** The sandbox's labels, if it has any, each with the call or file that brought it. */
  labels?: LabelOrigin[]
}

/** A call that a script made. */
export interface Call {
  /** Unique across processes, and the same after a restore. */
  id: string
  tool: string
  /** What the script passed. */
  input: unknown
  /** `denied` never reached its tool; `unknown` was still in flight when the run ended. */
  status: 'ok' | 'failed' | 'denied' | 'pending' | 'unknown'
}

/**
 * A `Buffer` that `Response`, `Blob` and `File` accept. From TypeScript 5.7 on that is `Buffer<ArrayBuffer>`, which
 * earlier versions cannot read. In a project without Node's types it is a `Uint8Array`.
 */
export type Bytes = typeof globalThis extends { Buffer: { alloc(size: number): infer Allocated } }
  ? Allocated
  : ReturnType<Uint8Array['slice']>

/** A file that a script hands to the model and the application, beside its text. */
export interface Attachment {
  /** Its absolute path in the sandbox. */
  path: string
  /** Such as `image/png`; `application/octet-stream` if it is not known. */
  mediaType: string
  /** Its content when it was attached. */
  bytes: Bytes
}

/** What a run cost. A resumed run counts from its start. */
export interface RunStats {
  /** From start to end, without any wait for approval. */
  durationMs: number
  /** Time spent computing. */
  cpuMs: number
  /** The memory that scripts have taken, over all the sandbox's runs. */
  memoryBytes: number
  /** Bytes that the script read from files, standard input and tools. */
  bytesProcessed: number
  /** The size of `output`. */
  bytesReturned: number
}

/** How a run ended, or where it paused. */
export interface RunResult {
  status: 'ok' | 'error' | 'paused'
  /** For the model: what was printed, then the value, then any error and the calls that had taken effect. */
  output: string
  /** What a JavaScript run returned. */
  value: unknown
  stdout: string
  stderr: string
  /** 0 unless the run failed. */
  exitCode: number
  error?: RunError
  /** Every call that the script made, in order. */
  calls: Call[]
  /** The files that the script attached, then the images that it returned. */
  attachments: Attachment[]
  /** On a paused run, the calls to decide with `resume`. */
  pending?: PendingCall[]
  /** Whether `output` holds only the head and tail; it names the file that holds it all. */
  truncated: boolean
  /** Whether variables and functions were lost, because the engine had to be thrown away. Files are never lost. */
  stateReset: boolean
  stats: RunStats
}
