// An MCP server of either major, whose tools give whatever results a test asks for.

import { Server as Server1 } from '@modelcontextprotocol/sdk/server/index.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { Server as Server2 } from '@modelcontextprotocol/server'

/** Each definition has `run(input, server)`, which gives the whole result. `list` may replace the listing. */
export function createServer(major, definitions, list = (tools) => ({ tools })) {
  const server = new (major === 1 ? Server1 : Server2)(
    { name: 'test', version: '1' },
    { capabilities: { tools: { listChanged: true } } },
  )
  const listed = () =>
    Object.entries(definitions).map(([name, definition]) => ({
      name,
      inputSchema: { type: 'object' },
      ...definition,
      run: undefined,
    }))
  server.setRequestHandler(major === 1 ? ListToolsRequestSchema : 'tools/list', () => list(listed()))
  server.setRequestHandler(major === 1 ? CallToolRequestSchema : 'tools/call', ({ params }) =>
    definitions[params.name].run(params.arguments, server),
  )
  return server
}
