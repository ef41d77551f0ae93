// A sandbox as a LangChain tool.

import { tool, type DynamicStructuredTool } from '@langchain/core/tools'
import type { Tools } from '../../gate/options'
import type { RunResult } from '../../result'
import { CodeTool, type SandboxSource, type SandboxToolOptions } from '../code-tool'
import type { CodeInput, CodeSchema } from '../definition'
import { forFramework, jsonSafe } from '../result-forms'
import { toMessageContent } from './content'
import { withDefaultLanguage } from './lenient-input'
import { runInRuntime, type ToolRuntime } from './runtime'

export type { ToolRuntime }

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
    const result = await runInRuntime(codeTool, input, context)
    return [toMessageContent(result), jsonSafe(forFramework(result))]
  }
  const { name, description, schema } = codeTool
  const made = tool(run as never, { name, description, schema, responseFormat: 'content_and_artifact' })
  return withDefaultLanguage(made as DynamicStructuredTool, codeTool) as never
}
