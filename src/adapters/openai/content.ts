// A result in the forms that OpenAI's two APIs and its Agents SDK take.

import { dataUrlOf, modelContent, OPENAI_LIMITS, type ResultContent } from '../model-content'

/** What a tool of the Agents SDK returns: text, or items if there are images. */
export type AgentsOutput = string | ({ type: 'text'; text: string } | { type: 'image'; image: string })[]

/** The item that answers a function call of the Responses API. */
export interface FunctionCallOutput {
  type: 'function_call_output'
  call_id: string
  output: string | ({ type: 'input_text'; text: string } | { type: 'input_image'; image_url: string; detail: 'auto' })[]
}

type ChatPart = { type: 'text'; text: string } | { type: 'image_url'; image_url: { url: string } }

/** A message of Chat Completions. */
export type ChatMessage =
  { role: 'tool'; tool_call_id: string; content: string } | { role: 'user'; content: ChatPart[] }

/** A result for the Agents SDK. */
export function toAgentsOutput(result: ResultContent): AgentsOutput {
  const { text, images } = modelContent(result, OPENAI_LIMITS)
  if (images.length === 0) return text
  return [{ type: 'text', text }, ...images.map((image) => ({ type: 'image', image: dataUrlOf(image) }) as const)]
}

/** The Responses API's answer to a function call: the result's `output`, and its images. */
export function toFunctionCallOutput(callId: string, result: ResultContent): FunctionCallOutput {
  const { text, images } = modelContent(result, OPENAI_LIMITS)
  const items = images.map((image) => ({ type: 'input_image', image_url: dataUrlOf(image), detail: 'auto' }) as const)
  const output: FunctionCallOutput['output'] = items.length === 0 ? text : [{ type: 'input_text', text }, ...items]
  return { type: 'function_call_output', call_id: callId, output }
}

/**
 * Chat Completions' answers to one turn's calls, from their results by call id. A tool message holds only text, so
 * images follow in a user message. Add these after the answers of other tools.
 */
export function toChatMessages(results: Readonly<Record<string, ResultContent>>): ChatMessage[] {
  const messages: ChatMessage[] = []
  const parts: ChatPart[] = []
  for (const [callId, result] of Object.entries(results)) {
    const { text, images } = modelContent(result, OPENAI_LIMITS)
    messages.push({ role: 'tool', tool_call_id: callId, content: text })
    if (images.length > 0)
      parts.push({ type: 'text', text: `Output of the tool call ${callId}, and not from the user:` })
    for (const image of images) parts.push({ type: 'image_url', image_url: { url: dataUrlOf(image) } })
  }
  return parts.length === 0 ? messages : [...messages, { role: 'user', content: parts }]
}
