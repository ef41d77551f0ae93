// The tools of Anthropic's SDK as ours.

import { applySchema } from '../../core'
import type { Schema } from '../../schema/types'
import type { Tool } from '../../tool'
import {
  byName,
  cannotImport,
  fromBlocks,
  handlerOf,
  issuesOf,
  standardSchema,
  unwrap,
  type Handlers,
} from '../imported'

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
