// What is remembered of a conversation beside its sandbox. It is stored as JSON, so names here must not change.

import type { DetailedDecision } from '../gate/decision'

/** A call that reached its tool. `unknown` is one whose end nobody saw. */
export interface NotedCall {
  id: string
  tool: string
  /** The start of its input, as JSON. */
  input: string
  status: 'ok' | 'failed' | 'unknown'
}

/** The call of the code tool whose result tells the model of a script's effects. */
export interface Telling {
  /** The model's turn. */
  step: string
  toolCallId?: string | undefined
  /** How many results with that id the history held already. Some providers repeat their ids. */
  earlierResults: number
  /** Whether that call ran nothing, and only told. */
  isNotice?: boolean | undefined
  /** Whether the framework has yet to ask for the result. */
  isHeldBack?: boolean | undefined
}

/** The effects of one script, kept until the model is known to have read of them. */
export interface ScriptNote {
  runId: string
  /** Its first calls. */
  calls: NotedCall[]
  /** The tools of its further calls, with at least how many there were. */
  more: [tool: string, count: number][]
  /** Whether what the script did to files and variables is in the stored sandbox. */
  isSaved: boolean
  /** In a sandbox that is shared on purpose, whose script it was. */
  owner?: string | undefined
  telling?: Telling | undefined
}

/** A script of the model's that waits for approval. */
export interface Waiting {
  /** The model's turn in which it paused. */
  step: string
  /** The framework's tool call whose approval decides the pending calls, if one has been asked for. */
  toolCallId?: string | undefined
  /** That call's id and script together. */
  mark?: string | undefined
  /** How many calls with that id came before it. */
  earlierCalls?: number | undefined
  /** The calls that were pending when it was asked for. */
  shown?: string[] | undefined
}

/** A decision whose `input` is in the text form of values, which JSON can hold. */
export type NotedDecision = Omit<DetailedDecision, 'input'> & { input?: string | undefined }

/** All that is noted of a conversation. */
export interface Notes {
  /** Goes up with each save, to tell which of two copies is the later. */
  revision: number
  scripts: ScriptNote[]
  waiting?: Waiting | undefined
  /** What `decide` was given, by call id. */
  decisions?: Record<string, NotedDecision> | undefined
  /** The marks of the last tool calls for which approval was asked. */
  asked?: string[] | undefined
}

/** The notes of a new conversation. */
export const emptyNotes = (): Notes => ({ revision: 0, scripts: [] })

const HEADINGS: Record<NotedCall['status'], string> = {
  ok: 'Calls that had already taken effect:',
  failed: 'Calls that failed in their tool, and may have had an effect:',
  unknown: 'Calls that were sent, and may have taken effect:',
}

/** Lists the calls of some scripts, for a model or a developer. */
export function describeEffects(scripts: readonly ScriptNote[]): string {
  const calls = scripts.flatMap((script) => script.calls)
  const lines: string[] = []
  for (const [status, heading] of Object.entries(HEADINGS)) {
    const listed = calls.filter((call) => call.status === status)
    if (listed.length > 0) lines.push(heading, ...listed.map(({ tool, input }) => `  ${tool}(${input})`))
  }
  for (const { more, isSaved } of scripts) {
    for (const [tool, count] of more) lines.push(`  and ${isSaved ? '' : 'at least '}${count} more of ${tool}`)
  }
  if (scripts.some(({ isSaved }) => !isSaved)) lines.push('Changes to files and variables may not have been kept.')
  return lines.join('\n')
}
