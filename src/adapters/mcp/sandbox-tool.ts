// A sandbox as an MCP tool.

import type { z } from 'zod'
import { isFault } from '../../core'
import type { Tools } from '../../gate/options'
import { CodeTool, type SandboxSource, type SandboxToolOptions } from '../code-tool'
import type { CodeInput } from '../definition'
import { toMcpContent, type McpContent } from './content'
import { conversationOf, type AuthInfo } from './conversation'
import { toInputSchema } from './input-schema'
import { withProgress } from './progress'

/** What an MCP server hands to a tool. Nested tools get it as their `context`. */
export interface RequestContext {
  sessionId?: string
  /** In major 1. */
  signal?: AbortSignal
  /** In major 1. */
  authInfo?: AuthInfo | undefined
  /** In major 1, on a request over HTTP. */
  requestInfo?: unknown
  /** In major 2, on a request over HTTP. */
  http?: { authInfo?: AuthInfo | undefined } | undefined
  /** In major 2. */
  mcpReq?: { signal?: AbortSignal }
}

/** A sandbox as an MCP tool. */
export interface McpSandboxTool {
  name: string
  description: string
  inputSchema: z.ZodType<CodeInput, CodeInput>
  handler(input: CodeInput, context?: RequestContext): Promise<{ content: McpContent; isError: boolean }>
  /** Adds the tool to an `McpServer`. */
  register(server: { registerTool: (...args: never[]) => unknown }): void
}

/** The sandbox as an MCP tool. The session, or else the user, names the conversation. Approval is `onApproval`'s to give. */
export function sandboxTool<T extends Tools>(
  source: SandboxSource<T>,
  options: SandboxToolOptions<RequestContext> = {},
): McpSandboxTool {
  const codeTool = new CodeTool(source, options)
  const { name, description, schema } = codeTool
  const inputSchema = toInputSchema(schema)
  const handler: McpSandboxTool['handler'] = async (input, context = {}) => {
    const signal = context.mcpReq?.signal ?? context.signal
    const conversationId = conversationOf(context, options)
    const result = await withProgress(context, () => codeTool.run(input, { context, signal, conversationId }))
    return { content: toMcpContent(result), isError: isFault(result) }
  }
  const register: McpSandboxTool['register'] = (server) => {
    server.registerTool(name as never, { description, inputSchema } as never, handler as never)
  }
  return { name, description, inputSchema, handler, register }
}
