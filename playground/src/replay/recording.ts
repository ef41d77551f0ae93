// The recording that is open, and its replay.

import { batch, signal } from '@preact/signals'
import { replay, SandkeepError, timeline, type RunResult } from 'sandkeep/web'
import { download } from '../download'
import { messageOf } from '../text'
import { toSteps, type Step } from './steps'

export interface Recorded {
  bytes: Uint8Array
  /** What the run gave at the time, if it ran on this page. */
  liveOutput?: string
}

export interface Recording extends Recorded {
  name: string
  steps: Step[]
}

export type Replay =
  { state: 'running' } | { state: 'matched'; results: RunResult[] } | { state: 'failed'; message: string }

export const recording = signal<Recording>()
/** The index of the step that is shown. */
export const position = signal(0)
export const replayed = signal<Replay>()
/** The recording that is being opened. */
export const opening = signal<{ name: string }>()
/** Why the last one could not be opened. */
export const problem = signal<string>()

function explain(name: string, error: unknown): string {
  const isForeign = SandkeepError.isInstance(error) && error.code === 'INVALID_RECORDING'
  const advice = isForeign ? ' Choose a file that holds the bytes of sandbox.recording().' : ''
  return `${name} could not be opened. ${messageOf(error)}${advice}`
}

/** Shows a recording's timeline, which runs nothing. If it cannot be read, the one before stays open. */
export async function openRecording(name: string, content: Promise<Recorded>): Promise<void> {
  const attempt = { name }
  opening.value = attempt
  problem.value = undefined
  try {
    const [recorded] = await Promise.all([content, download()])
    const steps = toSteps(await timeline(recorded.bytes))
    if (opening.value !== attempt) return
    batch(() => {
      recording.value = { ...recorded, name, steps }
      position.value = 0
      replayed.value = undefined
    })
  } catch (error) {
    if (opening.value !== attempt) return
    problem.value = explain(name, error)
  }
  opening.value = undefined
}

export async function openFile([file]: File[]): Promise<void> {
  if (!file) return
  const content = file.arrayBuffer().then((buffer) => ({ bytes: new Uint8Array(buffer) }))
  await openRecording(file.name, content)
}

/** Runs the open recording's scripts again. `replay` is given nothing but the bytes, so it has no tool to call. */
export async function replayRecording(): Promise<void> {
  const open = recording.value
  if (!open || replayed.value?.state === 'running') return
  replayed.value = { state: 'running' }
  const outcome = await replay(open.bytes).then(
    (results): Replay => ({ state: 'matched', results }),
    (error: unknown): Replay => ({ state: 'failed', message: messageOf(error) }),
  )
  if (recording.value === open) replayed.value = outcome
}
