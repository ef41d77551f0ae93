// Reading recordings.

import { perform } from './bridge'
import type { JsonResponse, ReplayResponse } from './native-types'
import { toResult } from './report'
import type { CallErrorCode, RunErrorCode, RunResult } from './result'
import type { Language } from './run'
import { toBytes } from './validate'
import { decodeValue } from './values'

/**
 * Runs a recording's scripts again, and resolves to what each `run` and `resume` resolved to, byte for byte. No tool is
 * called, no mount is read and no time is waited for. If a script behaves differently, it rejects with
 * `REPLAY_DIVERGED` and names the first event that differs.
 */
export async function replay(recording: Uint8Array): Promise<RunResult[]> {
  const bytes = toBytes(recording, 'The recording')
  const { reports } = await perform<ReplayResponse>((host, ticket) => host.replay(ticket, bytes))
  return Promise.all(reports.map(toResult))
}

/** One thing that happened in a recording. `call` numbers a run's requests, and links a call with what became of it. */
export type TimelineEvent =
  | { type: 'run'; language: Language; code: string }
  | { type: 'call' | 'ask'; call: number; tool: string; input: unknown }
  | { type: 'result'; call: number; tool: string; value: unknown }
  | { type: 'error'; call: number; tool: string; error: { code: CallErrorCode; message: string } }
  | { type: 'pause' }
  | { type: 'resume'; decisions: { id: string; approved: boolean }[] }
  | { type: 'end'; code: RunErrorCode | null; exitCode: number }

/** Lists a recording's runs, calls and decisions in order, without running anything. */
export async function timeline(recording: Uint8Array): Promise<TimelineEvent[]> {
  const bytes = toBytes(recording, 'The recording')
  const { json } = await perform<JsonResponse>((host, ticket) => host.timeline(ticket, bytes))
  const decode = (key: string, value: unknown): unknown =>
    key === 'input' || key === 'value' ? decodeValue(value as string) : value
  return JSON.parse(json, decode) as TimelineEvent[]
}
