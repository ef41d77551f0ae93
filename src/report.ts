// Makes a result of the host's report.

import type { NativeReport, ReportDetails, ReportedCall } from './native-types'
import type { Call, PendingCall, RunError, RunResult } from './result'
import { decodeValue, receiveValue, sizeOf, type Packet } from './values'

const toMs = (nanoseconds: number): number => Math.round(nanoseconds / 1000) / 1000

/** How much of a run's inputs is parsed before anyone reads it, so that a small result prints whole. */
const EAGER_INPUT_BYTES = 4096

/** Makes a call's input one that is parsed when it is first read. */
function deferInput(call: Call, packet: Packet): Call {
  let read: { value: unknown } | undefined
  return Object.defineProperty(call, 'input', {
    get: () => (read ??= { value: decodeValue(packet) }).value,
    set(value: unknown) {
      read = { value }
    },
  })
}

const deferredSizes = new WeakMap<Call, number>()

/** The size of a call's input, if that is one which is parsed only when it is read; otherwise 0. */
export const deferredBytes = (call: Call): number => deferredSizes.get(call) ?? 0

/** Parsed, all of a run's inputs could overfill the heap. */
function toCalls(calls: readonly ReportedCall[], inputs: readonly Packet[]): Call[] {
  let room = EAGER_INPUT_BYTES
  return calls.map(({ id, tool, status }, index) => {
    const input = inputs[index] as Packet
    const size = sizeOf(input)
    if (size <= room) {
      room -= size
      return { id, tool, input: decodeValue(input), status }
    }
    const call = deferInput({ id, tool, input: undefined, status }, input)
    deferredSizes.set(call, size)
    return call
  })
}

async function toPending(calls: readonly ReportedCall[], shown: readonly Packet[]): Promise<PendingCall[]> {
  const pending: PendingCall[] = []
  for (const { id, tool, status } of calls) {
    if (status === 'pending') pending.push({ id, tool, input: await receiveValue(shown[pending.length] ?? '') })
  }
  return pending
}

/** Decodes a report. */
export async function toResult(report: NativeReport): Promise<RunResult> {
  const { output, value, stdout, stderr, details, attachments } = report
  const { paused, exitCode, error, calls, truncated, stateReset, stats } = JSON.parse(details) as ReportDetails
  const result: RunResult = {
    status: paused ? 'paused' : error ? 'error' : 'ok',
    output,
    value: typeof value === 'string' ? decodeValue(value) : await receiveValue(value),
    stdout,
    stderr,
    exitCode,
    calls: toCalls(calls, report.inputs),
    attachments,
    truncated,
    stateReset,
    stats: {
      durationMs: toMs(stats.durationNs),
      cpuMs: toMs(stats.cpuNs),
      memoryBytes: stats.memoryBytes,
      bytesProcessed: stats.bytesProcessed,
      bytesReturned: Buffer.byteLength(output),
    },
  }
  if (error) result.error = error
  if (paused) result.pending = await toPending(calls, report.shown)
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
