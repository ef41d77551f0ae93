import { Client as Client2, InMemoryTransport as Transport2 } from '@modelcontextprotocol/client'
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js'
import { InMemoryTransport as Transport1 } from '@modelcontextprotocol/sdk/inMemory.js'
import { McpServer as Server1 } from '@modelcontextprotocol/sdk/server/mcp.js'
import { McpServer as Server2 } from '@modelcontextprotocol/server'
import { createSandbox } from 'sandkeep'
import { fromTools, sandboxTool } from 'sandkeep/mcp'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { deferred } from '../support/helpers'
import { ALLOWED, ASKS, DENIED, shop } from './shop.mjs'

describe.each([
  [1, Server1, Client1, Transport1],
  [2, Server2, Client2, Transport2],
])('MCP SDK %i', (_, Server, Client, Transport) => {
  async function connect(register) {
    const [server, client] = [Server, Client].map((Peer) => new Peer({ name: 'test', version: '1' }))
    register(server)
    const [near, far] = Transport.createLinkedPair()
    await Promise.all([server.connect(far), client.connect(near)])
    onTestFinished(() => client.close())
    return client
  }

  test('a client sees a denial, a success and an approval', async () => {
    const { options, effects } = shop()
    const sandbox = createSandbox({ ...options, onApproval: ({ input }) => input.cents === 4000 })
    const client = await connect(sandboxTool(sandbox).register)
    expect((await client.listTools()).tools).toMatchObject([
      { name: 'run_code', description: sandbox.describe(), inputSchema: { required: ['code'] } },
    ])
    const call = (input) => client.callTool({ name: 'run_code', arguments: input })
    expect(await call(DENIED)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('CONSTRAINT_VIOLATED') }],
    })
    expect(await call(ALLOWED)).toMatchObject({ isError: false, content: [{ type: 'text', text: 'refunded 90\n' }] })
    expect((await call(ASKS)).content[0].text).toBe('refunded 4000')
    expect(effects).toEqual(['refund 90', 'reserve', 'refund 4000'])
  })

  test("a server's tools keep their schemas, lose their envelopes, and are cancelled with the run", async () => {
    const [started, cancelled] = [deferred(), deferred()]
    const text = (value) => ({ content: [{ type: 'text', text: value }] })
    const client = await connect((server) => {
      const none = { inputSchema: z.object({}) }
      server.registerTool('add', { inputSchema: z.object({ a: z.number() }) }, ({ a }) => text(`{"sum":${a + 1}}`))
      server.registerTool('zip', none, () => text('01234'))
      server.registerTool('typed', { ...none, outputSchema: z.object({ n: z.number() }) }, () => ({
        content: [],
        structuredContent: { n: 1 },
      }))
      server.registerTool('fails', none, () => ({ ...text('no such row'), isError: true }))
      server.registerTool('drop', { ...none, annotations: { destructiveHint: true } }, () => text('dropped'))
      server.registerTool('hang', none, (_input, context) => {
        ;(context.mcpReq ?? context).signal.addEventListener('abort', () => cancelled.resolve())
        return new Promise(() => started.resolve())
      })
    })
    await expect(fromTools(client, { needApproval: () => true })).rejects.toThrow('Unknown key "needApproval"')
    const sandbox = createSandbox({ tools: await fromTools(client, { prefix: 'db' }) })
    const { value } =
      await sandbox.run(`const calls = [db.add({ a: 1 }), db.add({ a: 'x' }), db.zip(), db.typed(), db.fails()]
      return Promise.all(calls.map((call) => call.catch((error) => error.code)))`)
    expect(value).toEqual([{ sum: 2 }, 'INVALID_INPUT', '01234', { n: 1 }, 'TOOL_FAILED'])
    expect((await sandbox.check('db.drop', {})).decision).toBe('ask')

    const run = sandbox.run('await db.hang()')
    await started.promise
    await Promise.all([sandbox.dispose(), cancelled.promise])
    expect((await run).error.code).toBe('ABORTED')
  })
})
