// No script runs while the model has not been told of an earlier script's effects.
//
// A script's note lasts until a later call shows that its result arrived. Where the framework has a history, that must
// hold the result. Elsewhere it is enough that the result was handed over.

import { describeEffects } from '../core'
import type { Notes, ScriptNote } from '../conversations/notes'
import type { Call, RunResult } from '../result'
import { countOf, type Invocation } from './invocation'

/** A call whose turn is named, and whose notes are those of `owner`. */
export type Teller = Invocation<unknown> & { step: string; owner?: string | undefined }

const tookEffect = ({ status }: Call): boolean => status !== 'denied' && status !== 'pending'

/** Whether a result lists a call that reached its tool. */
export const hasEffects = (result: RunResult | undefined): boolean => result?.calls.some(tookEffect) ?? false

/** The notes of the script that gave a result. */
export function notesOf(notes: Notes, { calls }: RunResult): ScriptNote[] {
  const ids = new Set(calls.map(({ id }) => id))
  return notes.scripts.filter((script) => script.calls.some(({ id }) => ids.has(id)))
}

function wasTold({ telling }: ScriptNote, { step, history }: Teller): boolean {
  if (!telling || telling.isHeldBack) return false
  if (!history?.isFromLoop || telling.toolCallId === undefined) return telling.step !== step
  return countOf(history.results, telling.toolCallId) > telling.earlierResults
}

/** The model wrote the scripts of one turn together, so none of them can be a retry of another. */
function isSibling({ telling }: ScriptNote, { step, toolCallId }: Teller): boolean {
  return telling?.step === step && !telling.isNotice && (toolCallId === undefined || telling.toolCallId !== toolCallId)
}

/** Forgets the scripts that the model has been told of, and gives those that it must be told of now. */
export function takeUntold(notes: Notes, call: Teller): ScriptNote[] {
  const isOwn = ({ owner }: ScriptNote): boolean => owner === undefined || owner === call.owner
  notes.scripts = notes.scripts.filter((script) => !isOwn(script) || !wasTold(script, call))
  return notes.scripts.filter((script) => isOwn(script) && !isSibling(script, call))
}

/** Notes that this call's result tells of these scripts. */
export function noteTelling(scripts: readonly ScriptNote[], call: Teller, isNotice: boolean): void {
  const { step, toolCallId, history, signal } = call
  // Whoever has cancelled a call is not waiting for its result.
  if (signal?.aborted && !history?.isFromLoop) return
  const earlierResults = countOf(history?.results, toolCallId)
  for (const script of scripts) script.telling = { step, toolCallId, earlierResults, isNotice }
}

/** Notes that a result has not reached the model after all. */
export function forgetTelling(notes: Notes, result: RunResult): void {
  for (const script of notesOf(notes, result)) script.telling = undefined
}

/** What the model reads of untold scripts. `abandoned` is the result of one that has just been ended. */
export function describeUntold(scripts: readonly ScriptNote[], abandoned: RunResult | undefined): string {
  const listed = new Set(abandoned?.calls.filter(tookEffect).map(({ id }) => id))
  const others = scripts.filter(({ calls }) => !calls.every(({ id }) => listed.has(id)))
  const sections = []
  if (abandoned) sections.push(`The earlier script was not approved, and has ended:\n${abandoned.output}`)
  if (others.length > 0) sections.push(`The result of an earlier script did not reach you.\n${describeEffects(others)}`)
  return sections.join('\n\n')
}
