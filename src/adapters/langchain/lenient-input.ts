// The code tool's schema requires `language`, since OpenAI's strict mode has no optional fields. LangChain checks each
// input against that same schema, and would refuse a model that leaves the language out or sends `null`.

import type { DynamicStructuredTool } from '@langchain/core/tools'
import type { ToolDefinition } from '../definition'

/** Makes a tool fill in the default language before LangChain checks its input. */
export function withDefaultLanguage<T extends Pick<DynamicStructuredTool, 'call'>>(
  tool: T,
  definition: ToolDefinition,
): T {
  if (!definition.schema.properties.language) return tool
  const call = tool.call.bind(tool) as (input: unknown, ...rest: unknown[]) => unknown
  const fill = (input: { language?: unknown } | undefined): object => ({
    ...input,
    language: input?.language ?? definition.defaultLanguage,
  })
  return Object.assign(tool, {
    call: (input?: { type?: unknown; args?: object; language?: unknown }, ...rest: unknown[]) =>
      call(input?.type === 'tool_call' ? { ...input, args: fill(input.args) } : fill(input), ...rest),
  })
}
