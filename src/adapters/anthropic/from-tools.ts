// The tools of Anthropic's SDK as ours.

import type { Tool } from '../../tool'
import { fromBlocks } from '../blocks'
import {
  byName,
  cannotImport,
  checkAndParse,
  checkUsable,
  handlerOf,
  standardSchema,
  toExecute,
  type Handlers,
} from '../imported'
import { toJsonInput } from '../json-input'
import { unwrap } from '../results'

/** What is used of a runnable tool or a plain definition. */
interface AnthropicTool {
  name: string
  description?: string
  input_schema?: object
  parse?(input: unknown): unknown
  run?(input: unknown, context: object): unknown
}

/** Whether the SDK's `mcpTools` made it, which marks its tools with a symbol. */
function isFromMcp(tool: object): boolean {
  return Object.getOwnPropertySymbols(tool).some((key) => Reflect.get(tool, key) === 'mcpTool')
}

function importTool(tool: AnthropicTool, handlers: Handlers): Tool {
  const { name, description, input_schema: jsonSchema, run, parse } = tool
  if (!jsonSchema) throw cannotImport(name, 'it has no input_schema: Anthropic defines or runs it')
  if (!run) return { description, inputSchema: jsonSchema, execute: handlerOf(name, handlers) }
  checkUsable(name, jsonSchema)
  const isMcp = isFromMcp(tool)
  return {
    description,
    // Rules must judge what the tool will get, so its own parsing happens in the gate.
    inputSchema: parse
      ? standardSchema((input) => checkAndParse(jsonSchema, input, parse.bind(tool)), jsonSchema)
      : jsonSchema,
    execute: toExecute(async (given, { callId, signal }) => {
      const input: unknown = isMcp ? toJsonInput(given, 'send') : given
      const toolUse = { type: 'tool_use', id: callId, name, input }
      const result = await run.call(tool, input, { toolUse, toolUseBlock: toolUse, signal })
      return Array.isArray(result) ? fromBlocks(result) : unwrap(result)
    }),
  }
}

/** Runnable tools, or plain definitions with their `handlers`, as ours. */
export function fromTools(tools: readonly object[], handlers: Handlers = {}): Record<string, Tool> {
  return byName((tools as AnthropicTool[]).map((tool) => [tool.name, importTool(tool, handlers)]))
}
