// MCP over HTTP with no sessions, where only `authInfo` tells one user from another.

import { Client as Client2, StreamableHTTPClientTransport as Transport2 } from '@modelcontextprotocol/client'
import { McpServer as Server1 } from '@modelcontextprotocol/sdk/server/mcp.js'
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js'
import { createMcpHandler, McpServer as Server2 } from '@modelcontextprotocol/server'
import { createConversations, createSandbox } from 'sandkeep'
import { sandboxTool } from 'sandkeep/mcp'
import { describe, expect, test } from 'vitest'

const IDENTITY = { name: 'test', version: '1' }

function serverOf(Server, codeTool) {
  const server = new Server(IDENTITY)
  codeTool.register(server)
  return server
}

const handlers = {
  1: (codeTool) => async (request, options) => {
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: undefined })
    await serverOf(Server1, codeTool).connect(transport)
    return transport.handleRequest(request, options)
  },
  2: (codeTool) => createMcpHandler(() => serverOf(Server2, codeTool)).fetch,
}

const user = (sub, token = `token of ${sub}`) => ({ token, clientId: 'one app', scopes: [], extra: sub && { sub } })

describe.each([1, 2])('MCP SDK %i', (major) => {
  function serve(source, options) {
    const handle = handlers[major](sandboxTool(source, options))
    return async (authInfo, code) => {
      const client = new Client2(IDENTITY)
      const fetch = (url, init) => handle(new Request(url, init), { authInfo })
      await client.connect(new Transport2(new URL('http://localhost/mcp'), { fetch }))
      const { content } = await client.callTool({ name: 'run_code', arguments: { code, language: 'shell' } })
      await client.close()
      return content[0].text
    }
  }

  test('a plain sandbox refuses a second user, and anyone unknown', async () => {
    const run = serve(createSandbox())
    await run(user('alice'), 'echo private > note')
    expect(await run(user('bob'), 'cat note')).toContain('belongs to another conversation')
    expect(await run(undefined, 'cat note')).toContain('neither a session nor authInfo')
    expect(await run(user('alice', 'a new token'), 'cat note')).toBe('private\n')
    expect(await serve(createSandbox(), { shared: true })(undefined, 'echo hi')).toBe('hi\n')
  })

  test('conversations go by the user, or else by the token', async () => {
    const run = serve(createConversations({}))
    const users = [user('alice'), user('bob'), user(undefined, 'one'), user(undefined, 'two')]
    for (const [index, each] of users.entries()) await run(each, `echo ${index} >> note`)
    expect(await Promise.all(users.map((each) => run(each, 'cat note')))).toEqual(['0\n', '1\n', '2\n', '3\n'])
  })
})
