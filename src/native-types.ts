// What crosses between TypeScript and either host. Do not edit: `cargo test -p sandkeep-machine` writes this file from
// the types in `crates/machine` and `crates/policy`.

import type { NativeSandbox } from './native'
import type { Bytes, CallErrorCode, RunError } from './result'
import type { Packet } from './values'

/**
 * A sandbox's rules.
 */
export type HostConfig = {
  setup: { tools: string[]; has_handler: boolean; env: [string, string][]; cwd: string }
  storageBytes: number
  writable: Array<string>
  /**
   * Each path in the sandbox, with the host's folder that appears there.
   */
  mounts: Array<[string, string]>
  /**
   * Where `sources` appear.
   */
  sourceMounts?: Array<string>
  /**
   * The permission bits of starting files.
   */
  modes?: Array<[string, number]>
  /**
   * What a restore lacks of the snapshot's rules.
   */
  lost?: Array<string>
  features: Features
}

/**
 * What a sandbox does beyond running scripts.
 */
export type Features = {
  records: boolean
  /**
   * Whether a call can pause a run, so that each run must keep what a portable snapshot needs.
   */
  mayPause: boolean
  reportsChanges: boolean
}

/**
 * What a run may use. `docs/reference/limits.md` describes each.
 */
export type HostLimits = {
  /**
   * Time spent computing.
   */
  cpuMs: number
  /**
   * Time from start to end, without waits for approval.
   */
  timeoutMs: number
  /**
   * How far the guest's memory may grow.
   */
  memoryBytes: number
  /**
   * All files, with their names and entries.
   */
  storageBytes: number
  /**
   * Standard output and error together.
   */
  maxOutputBytes: number
  /**
   * The text for the model.
   */
  maxContextBytes: number
  /**
   * Calls, denied ones included.
   */
  maxToolCalls: number
  /**
   * Calls in flight.
   */
  maxConcurrentCalls: number
  /**
   * A script, a tool's input or result, or a script's value.
   */
  maxPayloadBytes: number
}

/**
 * How a paused run goes on.
 */
export type Resumption =
  | {
      type: 'decide'
      /**
       * A pending call that has none goes on waiting.
       */
      decisions: Array<HostDecision>
    }
  | {
      type: 'fail'
      /**
       * The error's code.
       */
      code: string
      /**
       * The error's message.
       */
      message: string
    }
  | { type: 'abort' }

/**
 * A decision on a pending call.
 */
export type HostDecision = {
  /**
   * The call's id.
   */
  id: string
  /**
   * Whether it may go ahead.
   */
  approved: boolean
}

/**
 * What became of a call.
 */
export type Settlement = 'ok' | 'ask' | CallErrorCode

/**
 * What the application does with a path.
 */
export type FileOperation =
  'read' | 'list' | 'stat' | 'changes' | 'diff' | 'write' | 'chmod' | 'makeDir' | 'makeDirs' | 'remove' | 'removeAll'

/**
 * What a run reports before its end.
 */
export type RunEvent =
  | {
      type: 'call'
      request: number
      id: string
      tool: string
      input: Packet
      maxResultBytes: number
      decision?: CallDecision
    }
  | { type: 'refused'; id: string; tool: string; code: CallErrorCode; message: string }
  | {
      type: 'catalog'
      request: number
      /**
       * One tool's name, or the empty text for all.
       */
      name: string
    }
  | {
      type: 'printed'
      bytes: Buffer
      /**
       * The offsets at which the stream changes. The first bytes are standard output.
       */
      switches: Array<number>
    }
  | { type: 'changed'; operation: WriteOperation; path: string }

/**
 * The decision on a call that paused its run.
 */
export type CallDecision = {
  approved: boolean
  /**
   * The input that was shown for it.
   */
  shown: Packet
}

/**
 * How a script has changed a path.
 */
export type WriteOperation = 'write' | 'mkdir' | 'remove' | 'rename' | 'link' | 'metadata' | 'more'

/**
 * How an operation ends.
 */
export type LastEvent = { type: 'done'; response: unknown } | { type: 'failed'; code: string; message: string }

export type RunResponse = { report: NativeReport }

export type ReplayResponse = { reports: Array<NativeReport> }

export type BytesResponse = { bytes: Buffer }

export type JsonResponse = { json: string }

export type ForkResponse = { handle: NativeSandbox }

export type RestoreResponse = {
  handle: NativeSandbox
  /**
   * What could not be restored.
   */
  lost: Array<string>
  paused?: NativeReport
}

/**
 * A snapshot in parts. Ids stand one after another.
 */
export type PartsResponse = {
  head: Buffer
  /**
   * The parts that the caller did not have.
   */
  parts: Array<Buffer>
  newIds: Buffer
  /**
   * Those of all parts in use.
   */
  ids: Buffer
}

/**
 * A snapshot of which more bytes are to come.
 */
export type OpeningResponse = { opening: object }

/**
 * An authentic snapshot, for the host to restore, and the state that it carries.
 */
export type OpenedSnapshot = { state: string; opened: object }

/**
 * A run's result, before its values are decoded.
 */
export type NativeReport = {
  output: string
  value: Packet
  stdout: string
  stderr: string
  /**
   * `ReportDetails`, as JSON.
   */
  details: string
  /**
   * The input of each call in `details`.
   */
  inputs: Array<Packet>
  /**
   * For each pending one, the input that its tool will get.
   */
  shown: Array<Packet>
  attachments: Array<NativeAttachment>
}

export type NativeAttachment = { path: string; mediaType: string; bytes: Bytes }

/**
 * The small parts of a run's result.
 */
export type ReportDetails = {
  paused: boolean
  exitCode: number
  error: ReportedError | null
  calls: Array<ReportedCall>
  truncated: boolean
  stateReset: boolean
  stats: ReportedStats
}

export type ReportedError = { code: RunError['code']; message: string; line?: number; column?: number }

/**
 * A call that reached the gate.
 */
export type ReportedCall = {
  /**
   * Its id.
   */
  id: string
  /**
   * The tool's name, as the script wrote it.
   */
  tool: string
  /**
   * Where it stands.
   */
  status: CallStatus
}

/**
 * Where a call stands.
 */
export type CallStatus = 'ok' | 'failed' | 'denied' | 'pending' | 'unknown'

/**
 * What a run cost.
 */
export type ReportedStats = {
  /**
   * The time that counted against the timeout.
   */
  durationNs: number
  /**
   * Time spent computing.
   */
  cpuNs: number
  /**
   * How far the guest's memory has grown.
   */
  memoryBytes: number
  /**
   * What the script read from files, standard input and tools.
   */
  bytesProcessed: number
}

export type EntryKind = 'file' | 'directory' | 'symlink'

/**
 * `list` answers with an array of these.
 */
export type ListedEntry = { name: string; kind: EntryKind }

/**
 * What `stat` answers with.
 */
export type EntryStats = { kind: EntryKind; size: number; mode: number; modifiedMs: number }

/**
 * `changes` answers with an array of these.
 */
export type ChangedFile = { path: string; kind: 'added' | 'changed' | 'removed' }

/**
 * A question about a path in a mounted source.
 */
export type SourceQuestion = { id: number; mount: string; path: string; request: SourceRequest }

export type SourceRequest =
  { type: 'stat' } | { type: 'list' } | { type: 'readLink' } | { type: 'read'; offset: number; length: number }

/**
 * What a source answers, unless that is bytes.
 */
export type SourceReply =
  | { type: 'file'; size: number }
  | { type: 'directory'; size: number }
  | { type: 'entries'; entries: Array<ListedEntry> }
  | { type: 'failed'; code: SourceErrorCode }

export type SourceErrorCode = 'ENOENT' | 'ENOTDIR' | 'EACCES' | 'ENOSPC' | 'ECANCELED' | 'EIO'

/**
 * What the process's sandboxes hold.
 */
export type HostProcessStats = {
  /**
   * The cap, if there is one.
   */
  maxMemoryBytes: number | null
  /**
   * All that counts against it. Files that forks share count once.
   */
  memoryBytes: number
  /**
   * The sandboxes that have been given an id, the oldest first.
   */
  sandboxes: Array<HostSandboxStats>
}

/**
 * What one sandbox holds.
 */
export type HostSandboxStats = {
  /**
   * The id that it was given.
   */
  id: string
  /**
   * What it is doing.
   */
  state: SandboxState
  /**
   * Its guest, its run, its journals and all its files, shared or not.
   */
  memoryBytes: number
}

/**
 * What a sandbox is doing.
 */
export type SandboxState = 'idle' | 'running' | 'paused'

/**
 * A pattern with its alternatives, as a link is made of it.
 */
export type PatternJson = { pattern: string; alternatives: Array<AlternativeJson> }

/**
 * One of those alternatives.
 */
export type AlternativeJson = {
  rules: readonly unknown[]
  /**
   * The paths of the fields that a `maxTotal` sums.
   */
  summed: Array<string>
}

/**
 * All that can be asked about one alternative and one input.
 */
export type Finding = {
  /**
   * Whether its rules all hold.
   */
  holds: boolean
  /**
   * Whether one of them fails, and is not merely beyond judging.
   */
  isRuledOut: boolean
  /**
   * A sentence for each rule that the input breaks.
   */
  violations: Array<string>
}
