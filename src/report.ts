// Makes a result of the host's report.

import type { NativeReport } from './native'
import type { Call, RunError, RunResult } from './result'
import { decodeValue } from './values'

type Details = [
  paused: boolean,
  exitCode: number,
  error: (Pick<RunError, 'code' | 'message'> & { line: number | null; column: number | null }) | null,
  calls: (Omit<Call, 'input'> & { input: string; shown: string | null })[],
  truncated: boolean,
  stateReset: boolean,
  stats: { duration_ns: number; cpu_ns: number; memory_bytes: number; bytes_processed: number },
]

const toMs = (nanoseconds: number): number => Math.round(nanoseconds / 1000) / 1000

/** Decodes a report. */
export function toResult({ output, value, stdout, stderr, details }: NativeReport): RunResult {
  const [paused, exitCode, error, calls, truncated, stateReset, stats] = JSON.parse(details) as Details
  const result: RunResult = {
    status: paused ? 'paused' : error ? 'error' : 'ok',
    output,
    value: decodeValue(value),
    stdout,
    stderr,
    exitCode,
    calls: calls.map(({ id, tool, input, status }) => ({ id, tool, input: decodeValue(input), status })),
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

/** The result of a script that never started. */
export function refusedResult(message = 'The run was aborted before it started.'): RunResult {
  const error = { code: 'ABORTED', message } as const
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
    truncated: false,
    stateReset: false,
    stats: { durationMs: 0, cpuMs: 0, memoryBytes: 0, bytesProcessed: 0, bytesReturned: output.length },
  }
}
