// Reads the AI SDK's messages.

import type { History } from '../invocation'

interface Part {
  type: string
  toolCallId?: string
  input?: { code?: unknown } | null
  output?: { type?: string }
  approvalId?: string
  approved?: boolean
  reason?: string
  isAutomatic?: boolean
}

/** What stands in a history in place of a result that the tool did not give. */
const STAND_INS = new Set<string | undefined>(['execution-denied', 'error-text', 'error-json'])

function partsOf(message: unknown): Part[] {
  const { content } = (message ?? {}) as { content?: unknown }
  return Array.isArray(content) ? (content as Part[]) : []
}

/** The conversation so far, or `undefined` if there are no messages. */
export function readHistory(messages: readonly unknown[], isFromLoop: boolean): History | undefined {
  if (messages.length === 0) return undefined
  const parts = messages.flatMap(partsOf)
  const results = parts.filter(({ type, output }) => type === 'tool-result' && !STAND_INS.has(output?.type))
  return {
    userMessages: (messages as { role?: string; content?: unknown }[]).filter((message) => message?.role === 'user'),
    calls: parts
      .filter(({ type }) => type === 'tool-call')
      .map(({ toolCallId = '', input }) => ({ id: toolCallId, code: input?.code })),
    results: results.map(({ toolCallId = '' }) => toolCallId),
    isFromLoop,
  }
}

/** A person's answer, in one of `within`, to the last request for approval of a tool call. */
function answerTo(toolCallId: string, messages: readonly unknown[], within: readonly unknown[]): Part | undefined {
  const request = messages
    .flatMap(partsOf)
    .findLast((part) => part.type === 'tool-approval-request' && part.toolCallId === toolCallId && !part.isAutomatic)
  const answers = within
    .flatMap(partsOf)
    .filter(({ type, approvalId }) => type === 'tool-approval-response' && approvalId === request?.approvalId)
  return request && (answers.find(({ approved }) => approved !== true) ?? answers[0])
}

/** The yes in the last message for a tool call, if it has no result yet. Only the application writes such a message. */
export function approvalOf(toolCallId: string, messages: readonly unknown[]): { reason?: string } | undefined {
  const last = messages.slice(-1)
  const answer = answerTo(toolCallId, messages, last)
  const isDone = last.flatMap(partsOf).some((part) => part.type === 'tool-result' && part.toolCallId === toolCallId)
  return answer?.approved === true && !isDone ? answer : undefined
}

/** Why a person refused a tool call. */
export function refusalOf(toolCallId: string, messages: readonly unknown[]): string | undefined {
  const answer = answerTo(toolCallId, messages, messages)
  return answer?.approved === false ? answer.reason : undefined
}
