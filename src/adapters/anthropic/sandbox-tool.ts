// A sandbox as an Anthropic tool.

import { isFault } from '../../core'
import type { Tools } from '../../gate/options'
import { CodeTool, type SandboxSource, type SandboxToolOptions } from '../code-tool'
import type { CodeInput, CodeSchema } from '../definition'
import { toToolResultContent, type ToolResultContent } from './content'

/** What the tool runner hands to a tool, or what you pass to `toolResult`. Nested tools get it as their `context`. */
export interface ToolRunContext {
  signal?: AbortSignal | null | undefined
  context?: unknown
}

/** A sandbox as a runnable tool. As JSON it is the definition that the Messages API takes. */
export interface AnthropicSandboxTool {
  name: string
  description: string
  input_schema: CodeSchema
  parse(input: unknown): CodeInput
  run(input: CodeInput, context?: ToolRunContext): Promise<ToolResultContent>
  /** Runs a `tool_use` block, and gives the block that answers it. */
  toolResult(
    toolUse: { id: string; input: unknown },
    context?: ToolRunContext,
  ): Promise<{ type: 'tool_result'; tool_use_id: string; content: ToolResultContent; is_error: boolean }>
}

/** The sandbox as an Anthropic tool. Approval is `onApproval`'s to give. */
export function sandboxTool<T extends Tools>(
  source: SandboxSource<T>,
  options: SandboxToolOptions<ToolRunContext> = {},
): AnthropicSandboxTool {
  const codeTool = new CodeTool(source, options)
  return {
    name: codeTool.name,
    description: codeTool.description,
    input_schema: codeTool.schema,
    parse: (input) => codeTool.parse(input),
    run: async (input, context = {}) =>
      toToolResultContent(await codeTool.run(input, { context, signal: context.signal })),
    async toolResult({ id, input }, context = {}) {
      const block = { type: 'tool_result', tool_use_id: id } as const
      try {
        codeTool.parse(input)
      } catch (error) {
        return { ...block, content: (error as Error).message, is_error: true }
      }
      const result = await codeTool.run(input, { context, signal: context.signal })
      return { ...block, content: toToolResultContent(result), is_error: isFault(result) }
    },
  }
}
