// Reads the messages in a graph's state.

import { digestOf } from '../../core'
import type { Invocation } from '../invocation'

interface Message {
  type?: string
  id?: string
  content?: unknown
  tool_calls?: { id?: string; args?: { code?: unknown } }[]
  tool_call_id?: string
  status?: string
  artifact?: unknown
}

/** The conversation before the model's turn that made a tool call, and a name for that turn. */
export function readState(
  state: unknown,
  toolCallId: string | undefined,
): Pick<Invocation<unknown>, 'history' | 'step'> {
  const given: unknown = Array.isArray(state) ? state : (Object(state) as { messages?: unknown }).messages
  const messages = Array.isArray(given) ? (given as Message[]) : []
  const index = messages.findLastIndex((message) => message?.tool_calls?.some(({ id }) => id === toolCallId))
  const current = messages[index]
  if (!current) return {}
  const earlier = messages.slice(0, index)
  // Middleware answers a call that never ended with a message of its own, which has no artifact.
  const results = earlier.filter(({ type, status, artifact }) => type === 'tool' && status !== 'error' && artifact)
  return {
    step: digestOf(String(current.id), String(index), JSON.stringify(current.tool_calls?.map(({ id }) => id))),
    history: {
      userMessages: earlier.filter(({ type }) => type === 'human'),
      calls: earlier.flatMap(({ tool_calls = [] }) =>
        tool_calls.map(({ id = '', args }) => ({ id, code: args?.code })),
      ),
      results: results.map(({ tool_call_id = '' }) => tool_call_id),
      isFromLoop: true,
    },
  }
}
