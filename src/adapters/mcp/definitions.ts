// The tools that an MCP server lists, as ours.

import { checkKeys, schemaFault } from '../../core'
import type { Tool, ToolContext } from '../../tool'
import { byName, toExecute } from '../imported'
import { toJsonInput } from '../json-input'
import { fromMcpResult, type McpResult } from '../results'

/** A tool as an MCP server lists it. */
export interface McpToolDefinition {
  name: string
  description?: string | undefined
  inputSchema: object
  outputSchema?: object | undefined
  annotations?: { readOnlyHint?: boolean | undefined; destructiveHint?: boolean | undefined } | undefined
}

/** The options of importing an MCP server's tools. */
export interface McpImportOptions {
  /** A namespace: with `github`, the tool `search` becomes `github.search`. */
  prefix?: string
  /** Which tools need approval. By default, those that their server's hints mark as destructive. */
  needsApproval?: (definition: McpToolDefinition) => boolean
}

/** By the protocol, a tool that says it writes is destructive unless it says that it is not. */
function isDestructive({ annotations }: McpToolDefinition): boolean {
  const { readOnlyHint, destructiveHint } = annotations ?? {}
  return !readOnlyHint && (destructiveHint ?? readOnlyHint === false)
}

/** One tool's bad schema is not the application's to mend, and must not cost it the server's other tools. */
function isUsable({ name, inputSchema }: McpToolDefinition): boolean {
  const fault = schemaFault(inputSchema)
  if (fault)
    process.emitWarning(
      `The MCP tool ${name} is left out, because its schema cannot be used: ${fault}`,
      'SandkeepWarning',
    )
  return !fault
}

/** Makes a tool of each definition. `call` sends one call, and resolves to the server's whole result. */
export function importDefinitions(
  definitions: readonly McpToolDefinition[],
  call: (name: string, input: unknown, context: ToolContext) => Promise<unknown>,
  options: McpImportOptions,
): Record<string, Tool> {
  checkKeys(options, ['prefix', 'needsApproval'], 'the options of fromTools')
  const { prefix, needsApproval = isDestructive } = options
  const importTool = (definition: McpToolDefinition): Tool => ({
    description: definition.description,
    inputSchema: definition.inputSchema,
    outputSchema: definition.outputSchema,
    needsApproval: needsApproval(definition),
    execute: toExecute(async (input, context) =>
      fromMcpResult((await call(definition.name, toJsonInput(input, 'send'), context)) as McpResult),
    ),
  })
  return byName(
    definitions.filter(isUsable).map((each) => [prefix ? `${prefix}.${each.name}` : each.name, importTool(each)]),
  )
}
