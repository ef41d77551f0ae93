// Makes a result of the host's report.

import type { NativeReport } from './native'
import type { Call, RunError, RunResult } from './result'
import { decodeValue } from './values'

type ReportedCall = Omit<Call, 'input'> & {
  input: string
  shown: string | null
  shelved?: { start: number; end: number }
}

type Details = [
  paused: boolean,
  exitCode: number,
  error: (Pick<RunError, 'code' | 'message'> & { line: number | null; column: number | null }) | null,
  calls: ReportedCall[],
  truncated: boolean,
  stateReset: boolean,
  stats: { duration_ns: number; cpu_ns: number; memory_bytes: number; bytes_processed: number },
]

const toMs = (nanoseconds: number): number => Math.round(nanoseconds / 1000) / 1000

/** A shelved input stays off the heap until it is read: parsed, all of a run's inputs could overfill that. */
function toCall({ id, tool, input, status, shelved }: ReportedCall, shelf: Buffer | undefined): Call {
  if (!shelved || !shelf) return { id, tool, input: decodeValue(input), status }
  let read: { input: unknown } | undefined
  return {
    id,
    tool,
    get input() {
      return (read ??= { input: decodeValue(shelf.toString('utf8', shelved.start, shelved.end)) }).input
    },
    set input(value) {
      read = { input: value }
    },
    status,
  }
}

/** Decodes a report. */
export function toResult({ output, value, stdout, stderr, details, shelf }: NativeReport): RunResult {
  const [paused, exitCode, error, calls, truncated, stateReset, stats] = JSON.parse(details) as Details
  const result: RunResult = {
    status: paused ? 'paused' : error ? 'error' : 'ok',
    output,
    value: decodeValue(value),
    stdout,
    stderr,
    exitCode,
    calls: calls.map((call) => toCall(call, shelf)),
    attachments: [],
    truncated,
    stateReset,
    stats: {
      durationMs: toMs(stats.duration_ns),
      cpuMs: toMs(stats.cpu_ns),
      memoryBytes: stats.memory_bytes,
      bytesProcessed: stats.bytes_processed,
      bytesReturned: Buffer.byteLength(output),
    },
  }
  if (error) {
    const { code, message, line, column } = error
    result.error = { code, message, ...(line !== null && { line }), ...(column !== null && { column }) }
  }
  if (paused) {
    result.pending = calls.flatMap(({ id, tool, shown }) =>
      shown === null ? [] : { id, tool, input: decodeValue(shown) },
    )
  }
  return result
}

/** Whether a framework should show a result as a failure. A search that found nothing is none: see `no_match.rs`. */
export function isFault({ status, error }: Pick<RunResult, 'status' | 'error'>): boolean {
  return status !== 'ok' && !(error?.code === 'EXIT_STATUS' && error.message.endsWith('means no match.)'))
}

/** The result of a script that never started. */
export function refusedResult(
  message = 'The run was aborted before it started.',
  code: RunError['code'] = 'ABORTED',
): RunResult {
  const error = { code, message }
  const output = `${error.code}: ${error.message}`
  return {
    status: 'error',
    output,
    value: undefined,
    stdout: '',
    stderr: '',
    exitCode: 1,
    error,
    calls: [],
    attachments: [],
    truncated: false,
    stateReset: false,
    stats: { durationMs: 0, cpuMs: 0, memoryBytes: 0, bytesProcessed: 0, bytesReturned: output.length },
  }
}
