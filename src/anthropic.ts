// Anthropic's SDK. Its tools are plain objects, so nothing of it is imported.

import {
  CodeTool,
  modelText,
  type CodeInput,
  type CodeSchema,
  type SandboxSource,
  type SandboxToolOptions,
} from './adapters/code-tool'
import {
  byName,
  cannotImport,
  fromBlocks,
  handlerOf,
  issuesOf,
  standardSchema,
  unwrap,
  type Handlers,
} from './adapters/imported'
import { applySchema } from './core'
import type { Tools } from './gate/options'
import type { Schema } from './schema/types'
import type { Tool } from './tool'

export type { CodeInput, Handlers, SandboxSource, SandboxToolOptions }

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
  run(input: CodeInput, context?: ToolRunContext): Promise<string>
  /** Runs a `tool_use` block, and gives the block that answers it. */
  toolResult(
    toolUse: { id: string; input: unknown },
    context?: ToolRunContext,
  ): Promise<{ type: 'tool_result'; tool_use_id: string; content: string; is_error: boolean }>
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
    run: async (input, context = {}) => modelText(await codeTool.run(input, { context, signal: context.signal })),
    async toolResult({ id, input }, context = {}) {
      const block = { type: 'tool_result', tool_use_id: id } as const
      try {
        codeTool.parse(input)
      } catch (error) {
        return { ...block, content: (error as Error).message, is_error: true }
      }
      const result = await codeTool.run(input, { context, signal: context.signal })
      return { ...block, content: modelText(result), is_error: result.status !== 'ok' }
    },
  }
}

/** What is used of a runnable tool or a plain definition. */
interface AnthropicTool {
  name: string
  description?: string
  input_schema?: object
  parse?(input: unknown): unknown
  run?(input: unknown, context: object): unknown
}

/** Rules must judge what the tool will get, so its own parsing, which may check nothing, happens in the gate. */
function withParser(jsonSchema: object, parse: (input: unknown) => unknown): Schema {
  async function validate(input: unknown): Promise<{ value: unknown } | { issues: { message: string }[] }> {
    const checked = await applySchema(jsonSchema, input)
    if (checked.problem !== undefined) return { issues: [{ message: checked.problem }] }
    try {
      return { value: await parse(checked.value) }
    } catch (error) {
      return { issues: issuesOf(error as Error) }
    }
  }
  return standardSchema(validate, jsonSchema)
}

function importTool(tool: AnthropicTool, handlers: Handlers): Tool {
  const { name, description, input_schema: jsonSchema, run, parse } = tool
  if (!jsonSchema) throw cannotImport(name, 'it has no input_schema: Anthropic defines or runs it')
  if (!run) return { description, inputSchema: jsonSchema, execute: handlerOf(name, handlers) }
  return {
    description,
    inputSchema: parse ? withParser(jsonSchema, parse.bind(tool)) : jsonSchema,
    async execute(input, { callId, signal }) {
      const toolUse = { type: 'tool_use', id: callId, name, input }
      const result = await run.call(tool, input, { toolUse, toolUseBlock: toolUse, signal })
      return Array.isArray(result) ? fromBlocks(result) : unwrap(result)
    },
  }
}

/** Runnable tools, or plain definitions with their `handlers`, as ours. */
export function fromTools(tools: readonly object[], handlers: Handlers = {}): Record<string, Tool> {
  return byName((tools as AnthropicTool[]).map((tool) => [tool.name, importTool(tool, handlers)]))
}
