// An MCP server whose one tool runs scripts against the tools of other MCP servers.

import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { withProgress } from '../../adapters/mcp/progress'
import type { Approver } from '../../core'
import type { CodeInput } from '../../mcp'
import { approvalQuestion, sandboxOptions } from '../setup'
import { readServers } from './config'
import { IDENTITY } from './upstream'
import { Workspace } from './workspace'

/** How long a person has to answer. */
const APPROVAL_TIMEOUT_MS = 3_600_000

/** Asks the person behind the client. A client that cannot ask approves nothing. */
function askThrough({ server }: McpServer): Approver {
  return async (call, { signal }) => {
    if (!server.getClientCapabilities()?.elicitation) return false
    const question = { message: approvalQuestion(call), requestedSchema: { type: 'object', properties: {} } } as const
    return (await server.elicitInput(question, { signal, timeout: APPROVAL_TIMEOUT_MS })).action === 'accept'
  }
}

/** Connects to the configured servers and starts serving. Resolves to the function that closes everything. */
export async function serve(
  flags: Parameters<typeof sandboxOptions>[0] & { config?: string },
): Promise<() => Promise<unknown>> {
  const options = await sandboxOptions(flags)
  const server = new McpServer(IDENTITY)
  const workspace = new Workspace(await readServers(flags.config), { onApproval: askThrough(server), ...options })
  const close = (): Promise<unknown> => Promise.allSettled([server.close(), workspace.close()])
  // Progress is sent from here, so that it also covers the wait for an earlier script.
  const run = (input: CodeInput, context: object): Promise<unknown> =>
    withProgress(context, () => workspace.run(input, { ...context, _meta: undefined } as object))
  try {
    const { name, description, inputSchema } = await workspace.open()
    const registered = server.registerTool(name, { description, inputSchema }, run as never)
    workspace.onChange = (changed) => registered.update({ description: changed })
    await server.connect(new StdioServerTransport())
  } catch (error) {
    await close()
    throw error
  }
  return close
}
