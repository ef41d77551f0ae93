// Keeps a plain sandbox to the first conversation that uses it.

import { isDeepStrictEqual } from 'node:util'
import { SandkeepError } from '../core'
import type { Notes } from '../conversations/notes'
import { markOf, type History, type Invocation } from './invocation'

/** How many of its tool calls a conversation is known by. */
const MAX_MARKS = 100

interface Owner {
  id?: string | undefined
  user?: unknown
  /** The turn and the person's messages of the last call that had a history. */
  last?: { step: string | undefined; userMessages: History['userMessages'] } | undefined
  marks: string[]
  /** Whether the framework never took the result of the last script. */
  wasDiscarded: boolean
}

const owners = new WeakMap<object, Owner>()

/**
 * Whether a history goes on from the owner's. Two people may well start with the same words, so equal words suffice
 * only where nothing better can exist: after a turn that the framework discarded, and outside its loop.
 */
function continues({ last, marks, wasDiscarded }: Owner, history: History, step: string | undefined): boolean {
  if (!last || (step !== undefined && step === last.step)) return true
  const lastMessage = last.userMessages.at(-1)
  if (lastMessage && history.userMessages.includes(lastMessage)) return true
  if (history.calls.some((call) => marks.includes(markOf(call)))) return true
  const hasSameWords = last.userMessages.every(({ content }, index) =>
    isDeepStrictEqual(content, history.userMessages[index]?.content),
  )
  return hasSameWords && (wasDiscarded || !history.isFromLoop)
}

function isOwner(owner: Owner, id: string | undefined, { history, step, user }: Invocation<unknown>): boolean {
  if (id !== undefined && owner.id !== undefined) return id === owner.id
  if (user !== undefined && owner.user !== undefined && !isDeepStrictEqual(user, owner.user)) return false
  return !history || continues(owner, history, step)
}

/** Throws if a plain sandbox has served another conversation than this call's. */
export function assertOwner(sandbox: { notes: unknown }, id: string | undefined, call: Invocation<unknown>): void {
  const owner = owners.get(sandbox) ?? { marks: [], wasDiscarded: false }
  owners.set(sandbox, owner)
  if (!isOwner(owner, id, call)) {
    // This may be a retry that looks like a newcomer. It gets no inputs, which may be someone else's.
    const tools = new Set(
      (sandbox.notes as Notes | undefined)?.scripts.flatMap(({ calls }) => calls.map(({ tool }) => tool)),
    )
    throw new SandkeepError(
      'INVALID_STATE',
      'This sandbox belongs to another conversation, so nothing was run. Use createConversations and a conversationId ' +
        'for a sandbox each, or pass `shared: true`.' +
        (tools.size > 0 ? ` Its last script had called: ${[...tools].join(', ')}.` : ''),
    )
  }
  owner.id ??= id
  owner.user ??= call.user
  if (call.history) owner.last = { step: call.step, userMessages: call.history.userMessages }
}

/** Notes a tool call of the owner's, by which a later history is known as the same conversation. */
export function noteServed(sandbox: object, id: string | undefined, code: string): void {
  const owner = owners.get(sandbox)
  if (owner && id !== undefined) owner.marks = [...owner.marks, markOf({ id, code })].slice(-MAX_MARKS)
}

/** Notes whether the framework has yet to take the result of the last script. */
export function noteDiscarded(sandbox: object, wasDiscarded: boolean): void {
  const owner = owners.get(sandbox)
  if (owner) owner.wasDiscarded = wasDiscarded
}
