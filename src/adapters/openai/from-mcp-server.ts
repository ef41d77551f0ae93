// The tools of an Agents SDK's MCP server as ours.

import type { Tool, ToolContext } from '../../tool'
import { cannotImport } from '../imported'
import { importDefinitions, type McpImportOptions, type McpToolDefinition } from '../mcp/definitions'
import type { McpResult } from '../results'

/** What is used of an `MCPServer` of the Agents SDK. */
export interface AgentsMcpServer {
  readonly name: string
  toolFilter?: unknown
  toolMetaResolver?: ((context: never) => unknown) | undefined
  toolInputGuardrails?: readonly unknown[] | undefined
  toolOutputGuardrails?: readonly unknown[] | undefined
  listTools(): Promise<McpToolDefinition[]>
  callTool(name: string, input: never, meta?: never, options?: never): Promise<unknown>
}

interface NameFilter {
  allowedToolNames?: string[]
  blockedToolNames?: string[]
}

/** The tools of a connected `MCPServer` as ours. An error result throws. Its lists of allowed and blocked names are kept. */
export async function fromMcpServer(
  server: AgentsMcpServer,
  options: McpImportOptions = {},
): Promise<Record<string, Tool>> {
  const label = `the MCP server ${server.name}`
  if (server.toolInputGuardrails?.length || server.toolOutputGuardrails?.length)
    throw cannotImport(label, 'a call from a script would skip its guardrails. Say the same with capabilities')
  if (typeof server.toolFilter === 'function')
    throw cannotImport(label, 'its toolFilter is a function of the run. Say the same with capabilities')
  const { allowedToolNames = [], blockedToolNames = [] } = (server.toolFilter ?? {}) as NameFilter
  const isOffered = ({ name }: McpToolDefinition): boolean =>
    (allowedToolNames.length === 0 || allowedToolNames.includes(name)) && !blockedToolNames.includes(name)

  async function call(toolName: string, input: unknown, { context, signal }: ToolContext): Promise<McpResult> {
    const about = { runContext: context ?? {}, serverName: server.name, toolName, arguments: input }
    const meta = await server.toolMetaResolver?.(about as never)
    // The rest of the result comes as hidden properties of the content.
    const content = (await server.callTool(toolName, input as never, meta as never, { signal } as never)) as McpResult
    return { content, structuredContent: content.structuredContent, isError: content.isError }
  }
  return importDefinitions((await server.listTools()).filter(isOffered), call, options)
}
