// A sandbox as a LangChain tool.

import { tool, type DynamicStructuredTool } from '@langchain/core/tools'
import type { Tools } from '../../gate/options'
import type { RunResult } from '../../result'
import { CodeTool, type SandboxSource, type SandboxToolOptions } from '../code-tool'
import type { CodeInput, CodeSchema } from '../definition'
import type { Invocation } from '../invocation'
import { forFramework, jsonSafe } from '../result-forms'
import { toMessageContent } from './content'
import { runInGraph } from './graph-run'
import { GraphTask } from './graph-task'
import { withDefaultLanguage } from './lenient-input'
import { readState } from './messages'

/** What LangChain hands to a tool. Nested tools get it as their `context`. */
export interface ToolRuntime {
  signal?: AbortSignal
  context?: unknown
  /** The graph's state. */
  state?: unknown
  configurable?: Record<string, unknown>
  metadata?: Record<string, unknown>
  toolCall?: { id?: string }
  writer?: ((chunk: unknown) => void) | null
}

/**
 * The sandbox as a LangChain tool. The message's content is the result's `output`, and its artifact the whole result.
 * In a graph with a checkpointer, a call that needs approval raises an interrupt, and `thread_id` names the conversation.
 */
export function sandboxTool<T extends Tools>(
  source: SandboxSource<T>,
  options: SandboxToolOptions<ToolRuntime> = {},
): DynamicStructuredTool<CodeSchema, CodeInput, CodeInput> {
  const codeTool = new CodeTool(source, options)
  async function run(input: unknown, context: ToolRuntime): Promise<[unknown, RunResult]> {
    const { signal, configurable = {}, writer, toolCall } = context
    const call: Invocation<ToolRuntime> = {
      context,
      signal,
      toolCallId: toolCall?.id,
      ...readState(context.state, toolCall?.id),
      conversationId: configurable.thread_id?.toString(),
      onCall: writer
        ? (progress) => writer({ type: 'sandkeep.call', toolCallId: toolCall?.id, call: jsonSafe(progress) })
        : undefined,
    }
    const hasCheckpointer = Boolean(configurable.__pregel_checkpointer)
    const result = await (hasCheckpointer
      ? runInGraph(codeTool, new GraphTask(configurable), codeTool.parse(input), call)
      : codeTool.run(input, call))
    return [toMessageContent(result), jsonSafe(forFramework(result))]
  }
  const { name, description, schema } = codeTool
  const made = tool(run as never, { name, description, schema, responseFormat: 'content_and_artifact' })
  return withDefaultLanguage(made as DynamicStructuredTool, codeTool) as never
}
