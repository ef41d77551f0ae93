// Agents SDK tools and OpenAI's function definitions as ours.

import type { Tool, ToolContext } from '../../tool'
import { byName, cannotImport, handlerOf, unwrap, type Handlers } from '../imported'

/** What is used of an Agents SDK tool, or of a function definition in either API's form. */
interface OpenAiTool {
  type?: string
  name?: string
  description?: string | null
  parameters?: object | null
  function?: OpenAiTool
  invoke?(runContext: never, input: string, details: never): Promise<unknown>
  needsApproval?(runContext: never, input: never, callId: string): Promise<boolean>
  isEnabled?(runContext: never, agent: never): Promise<boolean>
  inputGuardrails?: readonly unknown[]
  outputGuardrails?: readonly unknown[]
}

/** How the SDK's default `errorFunction` reports a throw. */
const FAILURE = /^An error occurred while running the tool\. Please try again\.( Error: |$)/

const runContextOf = ({ context }: ToolContext): never => (context ?? {}) as never

function importTool(name: string, tool: OpenAiTool, handlers: Handlers): Tool {
  const described = { description: tool.description ?? undefined, inputSchema: tool.parameters ?? undefined }
  const { invoke, needsApproval, isEnabled } = tool
  if (!invoke) return { ...described, execute: handlerOf(name, handlers) }
  if (tool.inputGuardrails?.length || tool.outputGuardrails?.length) {
    throw cannotImport(name, 'a call from a script would skip its guardrails. Say the same with capabilities')
  }
  return {
    ...described,
    needsApproval:
      needsApproval &&
      (async (input, context) => Boolean(await needsApproval(runContextOf(context), input as never, context.callId))),
    async execute(input, context) {
      if (isEnabled && !(await isEnabled(runContextOf(context), undefined as never)))
        throw new Error(`${name} is not enabled.`)
      const json = JSON.stringify(input ?? {})
      const toolCall = { type: 'function_call', callId: context.callId, name, arguments: json }
      const result = await invoke(runContextOf(context), json, { signal: context.signal, toolCall } as never)
      if (typeof result === 'string' && FAILURE.test(result)) throw new Error(result)
      return unwrap(result)
    },
  }
}

/** Agents SDK tools, or function definitions with their `handlers`, as ours. `needsApproval` and `isEnabled` are kept. */
export function fromTools(tools: readonly object[], handlers: Handlers = {}): Record<string, Tool> {
  return byName(
    (tools as OpenAiTool[]).map((given) => {
      const tool = given.function ?? given
      const { name } = tool
      if (!name || (given.type ?? 'function') !== 'function')
        throw cannotImport(name ?? `a ${given.type} tool`, 'it is not a function tool')
      return [name, importTool(name, tool, handlers)]
    }),
  )
}
