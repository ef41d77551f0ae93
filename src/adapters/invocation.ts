// One call of the code tool, in terms that fit every framework.

import { digestOf } from '../core'
import type { CallProgress } from '../run'

/** A call of a tool that a history holds. */
export interface PastCall {
  id: string
  /** Its script, if it had one. */
  code: unknown
}

/** What a framework shows of the conversation so far. */
export interface History {
  /** The messages of the person, as the framework has them. */
  userMessages: readonly { content?: unknown }[]
  /** The tool calls of earlier turns. */
  calls: readonly PastCall[]
  /** The ids of those whose own results the model has: not an error or a refusal in their place. */
  results: readonly string[]
  /** Whether the framework's loop made this call. An application that calls the tool itself has its result. */
  isFromLoop: boolean
}

/** One call of the tool by a framework. */
export interface Invocation<Context> {
  context: Context
  signal?: AbortSignal | null | undefined
  /** The framework's own name for the conversation, if it has one. */
  conversationId?: string | undefined
  /** The framework's own way to stream progress. */
  onCall?: ((call: CallProgress) => void) | undefined
  toolCallId?: string | undefined
  /** Names the model's turn. Without it, calls that overlap in time count as one turn. */
  step?: string | undefined
  history?: History | undefined
  /** Whatever else tells one user's calls from another's. It is compared by value. */
  user?: unknown
  /** Why the person refused the approval that was asked for a tool call, if the framework knows. */
  refusalOf?: ((toolCallId: string) => string | undefined) | undefined
}

/** Names a tool call by its id and its script, since some providers repeat their ids. */
export const markOf = ({ id, code }: PastCall): string => digestOf(id, String(code)).slice(0, 32)

/** How many of some ids are this one. */
export const countOf = (ids: readonly string[] | undefined, id: string | undefined): number =>
  ids?.filter((other) => other === id).length ?? 0
