// An MCP server whose one tool runs scripts against the tools of other MCP servers.

import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import { version } from '../../package.json'
import { byName } from '../adapters/imported'
import { createSandbox, type Approver, type Tool } from '../core'
import { fromTools, sandboxTool } from '../mcp'
import { approvalQuestion, readJson, sandboxOptions, UsageError } from './setup'

const IDENTITY = { name: 'sandkeep', version }

/** How long a person has to answer. */
const APPROVAL_TIMEOUT_MS = 3_600_000

/** One entry of `mcpServers`. */
interface ServerConfig {
  type?: string
  command?: string
  args?: string[]
  env?: Record<string, string>
  cwd?: string
  url?: string
  headers?: Record<string, string>
  disabled?: boolean
}

function transportFor({ type, command, args, env, cwd, url, headers }: ServerConfig): Transport {
  if (command) return new StdioClientTransport({ command, args, env, cwd })
  if (!url) throw new Error('it has neither a command nor a url')
  return new (type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), {
    requestInit: { headers },
  })
}

async function readServers(path: string | undefined): Promise<[string, ServerConfig][]> {
  if (path === undefined) return []
  const { mcpServers } = Object(await readJson(path)) as { mcpServers?: Record<string, ServerConfig> }
  if (typeof mcpServers !== 'object' || mcpServers === null) throw new UsageError(`${path} has no "mcpServers" object.`)
  return Object.entries(mcpServers).filter(([, server]) => !server?.disabled)
}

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
  const clients: Client[] = []
  const close = (): Promise<unknown> => Promise.allSettled([server, ...clients].map((peer) => peer.close()))

  async function connect([name, config]: [string, ServerConfig]): Promise<[string, Tool][]> {
    const client = new Client(IDENTITY)
    clients.push(client)
    try {
      await client.connect(transportFor(config))
      return client.getServerCapabilities()?.tools ? Object.entries(await fromTools(client, { prefix: name })) : []
    } catch (error) {
      throw new UsageError(`The MCP server "${name}" cannot be used: ${(error as Error).message}`)
    }
  }

  try {
    const imported = await Promise.all((await readServers(flags.config)).map(connect))
    const tools = byName([...(Object.entries(options.tools ?? {}) as [string, Tool][]), ...imported.flat()])
    sandboxTool(createSandbox({ onApproval: askThrough(server), ...options, tools })).register(server)
    await server.connect(new StdioServerTransport())
  } catch (error) {
    await close()
    throw error
  }
  return close
}
