import { createMCPClient as createAiClient7 } from '@ai-sdk/mcp'
import { mcpTools } from '@anthropic-ai/sdk/helpers/beta/mcp'
import { loadMcpTools } from '@langchain/mcp-adapters'
import { Client as Client2, InMemoryTransport as Transport2 } from '@modelcontextprotocol/client'
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js'
import { InMemoryTransport as Transport1 } from '@modelcontextprotocol/sdk/inMemory.js'
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js'
import { createMcpHandler } from '@modelcontextprotocol/server'
import { getAllMcpTools, MCPServerStreamableHttp } from '@openai/agents'
import { createMCPClient as createAiClient6 } from 'ai6-mcp'
import { loadMcpTools as loadMcpTools1 } from 'langchain-mcp1'
import { createSandbox } from 'sandkeep'
import * as ai from 'sandkeep/ai'
import * as anthropic from 'sandkeep/anthropic'
import * as langchain from 'sandkeep/langchain'
import { fromTools } from 'sandkeep/mcp'
import * as openai from 'sandkeep/openai'
import { describe, expect, onTestFinished, test } from 'vitest'
import { inProcess, shell } from '../support/helpers'
import { createServer } from './server.mjs'
import { BASE64, IMAGE, image, outcomes, text, warnings } from './support.mjs'

const FILE = '{ "rate": 1.10,\n  "2": 0 }\n'
const URL = 'http://127.0.0.1/mcp'
const gives = (result) => ({ run: () => result })

const TOOLS = {
  declined: gives({ content: [text('card declined')], isError: true }),
  balance: gives({ content: [text({ cents: 5 })] }),
  read: gives({ content: [text(FILE)] }),
  shot: gives({ content: [text('the page'), image] }),
  mirrored: gives({ content: [text({ n: 1 })], structuredContent: { n: 1 } }),
  bare: gives({ content: [], structuredContent: { n: 2 } }),
  chart: gives({ content: [text('2 rows were skipped'), image], structuredContent: { n: 3 } }),
}

async function connect(major, definitions, list?) {
  const server = createServer(major, definitions, list)
  const client = new (major === 1 ? Client1 : Client2)({ name: 'test', version: '1' })
  const [near, far] = (major === 1 ? Transport1 : Transport2).createLinkedPair()
  await Promise.all([server.connect(far), client.connect(near)])
  onTestFinished(() => client.close())
  return Object.assign(client, { near })
}

/** A `fetch` that a server answers in this process. */
function fetchFrom(major, definitions) {
  if (major === 2) {
    const handler = createMcpHandler(() => createServer(2, definitions))
    return (url, init) => handler.fetch(new Request(url, init))
  }
  return async (url, init) => {
    if (init?.method !== 'POST') return new Response(null, { status: 405 })
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true })
    await createServer(1, definitions).connect(transport)
    return transport.handleRequest(new Request(url, init))
  }
}

async function aiTools(createClient, major) {
  const client = await createClient({ transport: { type: 'http', url: URL, fetch: fetchFrom(major, TOOLS) } })
  onTestFinished(() => client.close())
  return client.tools()
}

async function agentsServer(major, options = {}) {
  const server = new MCPServerStreamableHttp({ name: 'shop', url: URL, fetch: fetchFrom(major, TOOLS), ...options })
  await server.connect()
  onTestFinished(() => server.close())
  return server
}

const langChainTools = async (options?) => loadMcpTools('shop', await connect(2, TOOLS), options)

const WHOLE_RESULTS = [
  ['MCP SDK 1', async () => fromTools(await connect(1, TOOLS))],
  ['MCP SDK 2', async () => fromTools(await connect(2, TOOLS))],
  ['AI SDK 6', async () => ai.fromTools(await aiTools(createAiClient6, 1))],
  ['AI SDK 7', async () => ai.fromTools(await aiTools(createAiClient7, 2))],
  ['Agents SDK', async () => openai.fromMcpServer(await agentsServer(2))],
  ['LangChain with artifacts', async () => langchain.fromTools(await langChainTools(), { mcpArtifacts: true })],
] as const

test.each([
  ...WHOLE_RESULTS,
  ['LangChain with its major 1', async () => langchain.fromTools(await loadMcpTools1('shop', await connect(1, TOOLS)))],
  ['LangChain', async () => langchain.fromTools(await langChainTools())],
  [
    'Anthropic',
    async () => {
      const client = await connect(1, TOOLS)
      return anthropic.fromTools(mcpTools((await client.listTools()).tools, client))
    },
  ],
])(
  'through the client of %s, a failure throws, JSON is parsed, an image has bytes, and text is printed as sent',
  async (_, load) => {
    const tools = await load()
    expect(await outcomes(tools, 'declined({}), balance({}), shot({}), mirrored({}), bare({})')).toEqual([
      expect.stringMatching(/^TOOL_FAILED: .*card declined/),
      { cents: 5 },
      ['the page', IMAGE],
      { n: 1 },
      { n: 2 },
    ])
    expect((await createSandbox({ tools }).run('tool read', shell)).stdout).toBe(FILE)
  },
)

test.each(WHOLE_RESULTS)(
  'through the client of %s, what is beside a structured result is in _content',
  async (_, load) => {
    expect(await outcomes(await load(), 'chart({})')).toEqual([{ n: 3, _content: ['2 rows were skipped', IMAGE] }])
  },
)

test("LangChain's artifact stays hidden after a hook has redacted the content, and the application is told once", async () => {
  const seen = warnings()
  const afterToolCall = ({ result: [, artifacts] }) => ({ result: ['[redacted]', artifacts] })
  const tools = langchain.fromTools(await langChainTools({ afterToolCall }))
  expect(await outcomes(tools, 'chart({}), chart({})')).toEqual(['[redacted]', '[redacted]'])
  expect(seen).toEqual([expect.stringMatching(/chart is in its artifact.*mcpArtifacts/)])
})

test("an application's own toModelOutput on an AI SDK MCP tool hides a field, and a failure still throws", async () => {
  const { chart, declined } = await aiTools(createAiClient7, 2)
  const toModelOutput = () => ({ type: 'text', value: 'hidden' })
  const tools = ai.fromTools({ chart: { ...chart, toModelOutput }, declined: { ...declined, toModelOutput } })
  expect(await outcomes(tools, 'chart({}), declined({})')).toEqual([
    'hidden',
    expect.stringMatching(/^TOOL_FAILED: .*hidden$/),
  ])
})

test("the Agents SDK's MCP tools, which cannot report a failure, are refused; its server's filter is kept", async () => {
  const server = await agentsServer(1, {
    toolFilter: { allowedToolNames: ['balance', 'read'], blockedToolNames: ['read'] },
  })
  const converted = await getAllMcpTools([server])
  expect(() => openai.fromTools(converted)).toThrow('fromMcpServer(server)')
  expect(Object.keys(await openai.fromMcpServer(server, { prefix: 'shop' }))).toEqual(['shop.balance'])
  await expect(openai.fromMcpServer(await agentsServer(1, { toolFilter: async () => true }))).rejects.toThrow(
    'toolFilter',
  )
})

describe.each([1, 2])('MCP SDK %i', (major) => {
  test('blocks that repeat a structured result add nothing, and long integers stay exact', async () => {
    const results = [
      { content: [text('5')], structuredContent: { result: 5 } },
      { content: [text({ a: 1 }), text('b')], structuredContent: { result: [{ a: 1 }, 'b'] } },
      { content: [text('{"a": 1}')], structuredContent: { content: '{"a": 1}' } },
      {
        content: [text('{"z": 0, "id": 12345678901234567890}')],
        structuredContent: { id: Number(12345678901234567890n), z: 0 },
      },
      { content: [image], structuredContent: { content: [image] } },
      { content: [text('note')], structuredContent: { _content: 1 } },
      { content: [{ type: 'resource', resource: { uri: 'a:b', mimeType: 'application/pdf', blob: BASE64 } }] },
      { content: [{ type: 'resource_link', uri: 'a:b', name: 'b' }] },
      { content: [], structuredContent: { code: 'declined' }, isError: true },
    ]
    const tools = await fromTools(await connect(major, { get: { run: ({ index }) => results[index] } }))
    expect(
      await outcomes(
        tools,
        results.map((_, index) => `get({ index: ${index} })`),
      ),
    ).toEqual([
      { result: 5 },
      { result: [{ a: 1 }, 'b'] },
      { content: '{"a": 1}' },
      { id: 12345678901234567890n, z: 0 },
      { content: [{ ...image, ...IMAGE }] },
      { value: { _content: 1 }, _content: ['note'] },
      { type: 'file', mediaType: 'application/pdf', bytes: BASE64, uri: 'a:b' },
      { type: 'resource_link', uri: 'a:b', name: 'b' },
      expect.stringMatching(/^TOOL_FAILED: .*\{"code":"declined"\}/),
    ])
  })

  test('long integers that the client has rounded are made exact from the blocks of a list', async () => {
    const ids = [12345678901234567891n, 12345678901234567892n]
    const content = ids.map((id) => text(`{"id": ${id}}`))
    const list = gives({ content, structuredContent: { result: ids.map((id) => ({ id: Number(id) })) } })
    expect(await outcomes(await fromTools(await connect(major, { list })), 'list({})')).toEqual([
      { result: ids.map((id) => ({ id })) },
    ])
  })

  test('a tool whose schema cannot be used is left out with a warning, and the others work', async () => {
    const seen = warnings()
    const broken = { inputSchema: { type: 'object', properties: { a: { $ref: '#/$defs/missing' } } } }
    const tools = await fromTools(await connect(major, { broken, balance: TOOLS.balance }))
    expect([Object.keys(tools), await outcomes(tools, 'balance({})')]).toEqual([['balance'], [{ cents: 5 }]])
    expect(seen).toEqual([expect.stringMatching(/broken is left out.*missing/)])
  })

  test('a page that is sent again counts once', async () => {
    const client = await connect(major, TOOLS, (tools) => ({ tools, nextCursor: '2' }))
    expect(Object.keys(await fromTools(client))).toEqual(Object.keys(TOOLS))
  })

  test('a tool that says it writes needs approval, unless it says that it destroys nothing', async () => {
    const hints = [
      { readOnlyHint: false },
      { destructiveHint: true },
      { readOnlyHint: false, destructiveHint: false },
      { readOnlyHint: true, destructiveHint: true },
      undefined,
    ]
    const definitions = Object.fromEntries(hints.map((annotations, index) => [`t${index}`, { annotations }]))
    const tools = await fromTools(await connect(major, definitions))
    expect(Object.values(tools).map(({ needsApproval }) => needsApproval)).toEqual([true, true, false, false, false])
  })

  test('finished calls are not cancelled when the run ends', async () => {
    const seen = warnings()
    const client = await connect(major, TOOLS)
    const sandbox = createSandbox({ tools: await fromTools(client) })
    const methods = []
    const send = client.near.send.bind(client.near)
    client.near.send = (message, options) => (methods.push(message.method), send(message, options))
    await sandbox.run('await Promise.all(Array.from({ length: 50 }, () => balance({})))')
    await client.listTools()
    expect(methods.filter((method) => method !== 'tools/list')).toEqual(Array(50).fill('tools/call'))
    expect(seen).toEqual([])
  })

  test('bytes, which JSON would turn into an object, are refused by their field', async () => {
    const tools = await fromTools(await connect(major, TOOLS))
    expect(await outcomes(tools, 'balance({ a: [new Uint8Array(2)] })')).toEqual([
      expect.stringContaining('a.0 is bytes'),
    ])
  })
})

test('text is the same value in JavaScript whether or not it is passed on as sent', async () => {
  const texts = [
    ' [1e2, -0.50, "\\u0000n1", "\\ud83d\\ude00"]\r\n',
    '{"\\u0000":"a\\"\\u0000b","a":1,"a":2}',
    '{"__proto__":{"x":1}}',
  ]
  const deep = '['.repeat(300) + ']'.repeat(300)
  const tools = await fromTools(await connect(1, { echo: { run: (input) => ({ content: [text(input.text)] }) } }))
  const { value } = await createSandbox({ tools }).run(
    `return Promise.all(${JSON.stringify([...texts, deep])}.map(async (text) => JSON.stringify(await echo({ text }))))`,
  )
  expect(value).toEqual([...texts.map((each) => JSON.stringify(JSON.parse(each))), JSON.stringify(deep)])
})

test('a large JSON text is copied by the shell as it was sent', async () => {
  const large =
    JSON.stringify(
      Array.from({ length: 50_000 }, (_, id) => ({ id, name: 'é'.repeat(20) })),
      null,
      1,
    ) + '\n'
  const sandbox = createSandbox({
    tools: await fromTools(await connect(1, { read: gives({ content: [text(large)] }) })),
  })
  await sandbox.run('tool read > copy.json', shell)
  expect(Buffer.from(await sandbox.fs.readFile('copy.json')).toString() === large).toBe(true)
  expect((await sandbox.run('return (await read()).at(-1).id')).value).toBe(49_999)
})

test('an image beside a structured result, or in it, is returned as one attachment and not as text', async () => {
  const media = gives({ content: [image], structuredContent: { content: [image] } })
  const sandbox = createSandbox({ tools: await fromTools(await connect(1, { chart: TOOLS.chart, media })) })
  for (const name of ['chart', 'media']) {
    const { output, attachments } = await sandbox.run(`return ${name}()`)
    expect(attachments.map(({ bytes }) => Buffer.from(bytes).toString('base64'))).toEqual([BASE64])
    expect(output).not.toContain(BASE64)
  }
})

test('a wrapper that removes a field is not undone by the text that was sent', async () => {
  const { read } = await fromTools(await connect(1, TOOLS))
  async function redacted(input, context) {
    const value = await read.execute(input, context)
    delete value.rate
    return value
  }
  expect((await createSandbox({ tools: { redacted } }).run('tool redacted', shell)).stdout).toBe('{"2":0}\n')
})

test('a long id goes back to its server digit for digit, or is refused where Node cannot write it', async () => {
  const program = `import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
    import { createMcpHandler } from '@modelcontextprotocol/server'
    import { createSandbox } from 'sandkeep'
    import { fromTools } from 'sandkeep/mcp'
    import { createServer } from './__test__/frameworks/server.mjs'
    const inputSchema = { type: 'object', properties: { id: { type: 'integer' } } }
    const run = () => ({ content: [{ type: 'text', text: '{"id":12345678901234567891}' }] })
    const handler = createMcpHandler(() => createServer(2, { get: { inputSchema, run } }))
    let sent
    const fetch = (url, init) => ((sent = init.body), handler.fetch(new Request(url, init)))
    const client = new Client({ name: 'test', version: '1' })
    await client.connect(new StreamableHTTPClientTransport(new URL('${URL}'), { fetch }))
    const { error } = await createSandbox({ tools: await fromTools(client) }).run('await get(await get({}))')
    console.log(error?.message ?? sent)
    await client.close()`
  const isOld = !('rawJSON' in JSON)
  expect(await inProcess(program, isOld ? ['--harmony-json-parse-with-source'] : [])).toContain(
    '{"id":12345678901234567891}',
  )
  if (isOld) expect(await inProcess(program)).toContain('Node 22')
})
