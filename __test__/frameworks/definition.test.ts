import { ChatOpenAI } from '@langchain/openai'
import { Client as Client2, InMemoryTransport as Transport2 } from '@modelcontextprotocol/client'
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js'
import { InMemoryTransport as Transport1 } from '@modelcontextprotocol/sdk/inMemory.js'
import { McpServer as Server1 } from '@modelcontextprotocol/sdk/server/mcp.js'
import { McpServer as Server2 } from '@modelcontextprotocol/server'
import * as ai7 from 'ai'
import * as ai6 from 'ai6'
import { build } from 'esbuild'
import { createAgent } from 'langchain'
import OpenAI from 'openai'
import { toStrictJsonSchema } from 'openai/lib/transform'
import { createSandbox } from 'sandkeep'
import * as ai from 'sandkeep/ai'
import * as langchain from 'sandkeep/langchain'
import * as mcp from 'sandkeep/mcp'
import * as openai from 'sandkeep/openai'
import { describe, expect, onTestFinished, test } from 'vitest'
import { deferred, inProcess, root } from '../support/helpers'

const STRICT = { required: ['code', 'language'], additionalProperties: false }

/** Stands in for Chat Completions: it makes each call in turn, and keeps the requests. */
function scriptedChat(...inputs) {
  const requests = []
  async function fetch(_, { body }) {
    const input = inputs[requests.push(JSON.parse(body)) - 1]
    const call = {
      id: `call-${requests.length}`,
      type: 'function',
      function: { name: 'run_code', arguments: JSON.stringify(input) },
    }
    const message = { role: 'assistant', content: input ? null : 'Done.', tool_calls: input && [call] }
    return Response.json({
      id: `chat-${requests.length}`,
      choices: [{ index: 0, message, finish_reason: input ? 'tool_calls' : 'stop' }],
    })
  }
  return { requests, options: { baseURL: 'http://127.0.0.1', fetch } }
}

test("OpenAI's parse() takes the definition, whose schema is strict as it stands", async () => {
  const codeTool = openai.sandboxTool(createSandbox())
  expect(toStrictJsonSchema(codeTool.parameters)).toEqual(codeTool.parameters)
  const client = new OpenAI({ apiKey: 'none', ...scriptedChat({ code: 'echo hi', language: 'shell' }).options })
  const { choices } = await client.chat.completions.parse({
    model: 'scripted',
    messages: [],
    tools: [codeTool.chatDefinition()],
  })
  expect((await codeTool.execute(choices[0].message.tool_calls[0].function.parsed_arguments)).output).toBe('hi\n')
})

test('LangChain sends a strict schema, and takes a language that is null or missing', async () => {
  const { requests, options } = scriptedChat(
    { code: '1', language: null },
    { code: '2' },
    { code: 'echo 3', language: 'shell' },
  )
  const model = new ChatOpenAI({
    apiKey: 'none',
    model: 'scripted',
    supportsStrictToolCalling: true,
    configuration: options,
  })
  const { messages } = await createAgent({ model, tools: [langchain.sandboxTool(createSandbox())] }).invoke({
    messages: 'Go.',
  })
  expect(requests[0].tools[0].function).toMatchObject({ strict: true, parameters: STRICT })
  expect(messages.filter(({ type }) => type === 'tool').map(({ content }) => content)).toEqual(['1', '2', '3\n'])
})

test.each([
  [6, ai6],
  [7, ai7],
])('AI SDK %i gets a strict schema, and takes a language that is null', async (_, sdk) => {
  const schema = sdk.asSchema(ai.sandboxTool(createSandbox()).inputSchema)
  expect(await schema.jsonSchema).toMatchObject(STRICT)
  expect(await schema.validate({ code: '1', language: null })).toMatchObject({ success: true })
})

test("sandboxTool takes describe()'s options and a description", async () => {
  const sandbox = createSandbox({ tools: { ping: { description: 'Pings.', execute: () => 1 } } })
  const options = { languages: ['shell'], maxSignatureLength: 0 } as const
  const shellTool = openai.sandboxTool(sandbox, options)
  expect(shellTool).toMatchObject({
    name: 'run_shell',
    description: sandbox.describe(options),
    parameters: { required: ['code'] },
  })
  expect(shellTool.description).not.toBe(sandbox.describe({ languages: ['shell'] }))
  expect((await shellTool.execute({ code: 'echo hi' })).output).toBe('hi\n')

  expect(ai.sandboxTool(sandbox, { description: 'Mine.' }).description).toBe('Mine.')
  expect(mcp.sandboxTool(sandbox, { description: (text) => `Mine. ${text}` }).description).toBe(
    `Mine. ${sandbox.describe()}`,
  )
  expect(() => ai.sandboxTool(sandbox, { description: () => {} })).toThrow('description must be a string')
  expect(() => ai.sandboxTool(sandbox, { languages: ['python'] })).toThrow('no language')
  expect(() => ai.sandboxTool(sandbox, { language: 'shell', languages: ['javascript'] })).toThrow('either')
})

describe.each([
  [1, Server1, Client1, Transport1],
  [2, Server2, Client2, Transport2],
])('MCP SDK %i', (major, Server, Client, Transport) => {
  test('a client gets progress while an approval waits, and may send a language of null', async () => {
    const heardTwice = deferred<boolean>()
    const tools = { pay: { needsApproval: true, execute: () => 'paid' } }
    const [server, client] = [Server, Client].map((Peer) => new Peer({ name: 'test', version: '1' }))
    mcp.sandboxTool(createSandbox({ tools, onApproval: () => heardTwice.promise })).register(server)
    const [near, far] = Transport.createLinkedPair()
    await Promise.all([server.connect(far), client.connect(near)])
    onTestFinished(() => client.close())

    const heard = []
    const onprogress = ({ progress }) => heard.push(progress) === 2 && heardTwice.resolve(true)
    const request = { name: 'run_code', arguments: { code: 'return pay()', language: null } }
    const { content } = await client.callTool(request, ...(major === 1 ? [undefined] : []), { onprogress })
    expect([content[0].text, heard.slice(0, 2)]).toEqual(['paid', [0.5, 1]])
  })
})

test('the MCP tool registers with both majors where the application has zod 3.25', async () => {
  const contents = `import { createSandbox } from 'sandkeep'
    import { sandboxTool } from './dist/mcp.mjs'
    import { Client, InMemoryTransport } from '@modelcontextprotocol/client'
    import { McpServer as Server1 } from '@modelcontextprotocol/sdk/server/mcp.js'
    import { McpServer as Server2 } from '@modelcontextprotocol/server'
    for (const Server of [Server1, Server2]) {
      const [server, client] = [Server, Client].map((Peer) => new Peer({ name: 'test', version: '1' }))
      const codeTool = sandboxTool(createSandbox())
      codeTool.register(server)
      const [near, far] = InMemoryTransport.createLinkedPair()
      await Promise.all([server.connect(far), client.connect(near)])
      const { tools } = await client.listTools()
      const { content } = await client.callTool({ name: 'run_code', arguments: { code: '6 * 7' } })
      console.log('_zod' in codeTool.inputSchema, Object.keys(tools[0].inputSchema.properties).join(), content[0].text)
      await client.close()
    }`
  const elsewhere = { zod: 'zod3', './link.js': './dist/link.js' }
  const swap = {
    name: 'swap',
    setup: (bundler) =>
      bundler.onResolve({ filter: /^(zod|\.\/link\.js)$/ }, ({ path }) => ({ path: elsewhere[path], external: true })),
  }
  const options = {
    bundle: true,
    write: false,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    tsconfigRaw: {},
    plugins: [swap],
  } as const
  const { outputFiles } = await build({ stdin: { contents, resolveDir: root }, ...options })
  expect((await inProcess(outputFiles[0].text)).split('\n')).toEqual(Array(2).fill('false code,language 42'))
})
