import Anthropic from '@anthropic-ai/sdk'
import { ChatOpenAI } from '@langchain/openai'
import { Client as Client2, InMemoryTransport as Transport2 } from '@modelcontextprotocol/client'
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js'
import { InMemoryTransport as Transport1 } from '@modelcontextprotocol/sdk/inMemory.js'
import { McpServer as Server1 } from '@modelcontextprotocol/sdk/server/mcp.js'
import { McpServer as Server2 } from '@modelcontextprotocol/server'
import { Agent, OpenAIResponsesModel, Runner } from '@openai/agents'
import * as ai7 from 'ai'
import { MockLanguageModelV4 as Model7 } from 'ai/test'
import * as ai6 from 'ai6'
import { MockLanguageModelV3 as Model6 } from 'ai6/test'
import { createAgent } from 'langchain'
import OpenAI from 'openai'
import { createSandbox } from 'sandkeep'
import * as ai from 'sandkeep/ai'
import * as anthropic from 'sandkeep/anthropic'
import * as langchain from 'sandkeep/langchain'
import * as mcp from 'sandkeep/mcp'
import * as openai from 'sandkeep/openai'
import { describe, expect, onTestFinished, test } from 'vitest'
import { BASE64, PNG, png } from './support.mjs'

const DATA_URL = `data:image/png;base64,${BASE64}`
const ATTACH = { code: 'attach chart.png; attach rows.csv', language: 'shell' }
const NAMES_BOTH = expect.stringMatching(/chart\.png[^]*rows\.csv/)
const withFiles = (files = {}) => createSandbox({ files: { 'chart.png': PNG, 'rows.csv': 'a,b\n', ...files } })

/** Stands in for a provider: its first answer calls the tool, and its second ends the turn. */
function scripted(answer) {
  const requests = []
  const fetch = async (_, { body }) => Response.json(answer(requests.push(JSON.parse(body)) === 1))
  return { requests, options: { apiKey: 'none', baseURL: 'http://127.0.0.1', fetch } }
}

const scriptedResponses = () =>
  scripted((isFirst) => ({
    id: `response-${isFirst}`,
    status: 'completed',
    output: [
      isFirst
        ? {
            type: 'function_call',
            id: 'fc_1',
            call_id: 'call-1',
            name: 'run_code',
            arguments: JSON.stringify(ATTACH),
            status: 'completed',
          }
        : {
            type: 'message',
            id: 'msg_1',
            role: 'assistant',
            status: 'completed',
            content: [{ type: 'output_text', text: 'Done.', annotations: [] }],
          },
    ],
  }))

const RESPONSES_OUTPUT = [
  { type: 'input_text', text: NAMES_BOTH },
  { type: 'input_image', image_url: DATA_URL },
]

describe.each([
  [6, ai6, Model6, { type: 'image-data', mediaType: 'image/png', data: BASE64 }],
  [7, ai7, Model7, { type: 'file', mediaType: 'image/png', data: { type: 'data', data: BASE64 } }],
])('AI SDK %i', (_, sdk, Model, part) => {
  test('shows the model an image, also after the result has been through JSON', async () => {
    const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
    const turns = [[{ type: 'tool-call', toolCallId: 'a', toolName: 'run_code', input: JSON.stringify(ATTACH) }], []]
    const doGenerate = async () => ({
      content: turns.shift(),
      finishReason: { unified: turns.length ? 'tool-calls' : 'stop' },
      usage,
      warnings: [],
    })
    const model = new Model({ doGenerate })
    const tools = { run_code: ai.sandboxTool(withFiles()) }
    const { steps } = await sdk.generateText({ model, tools, prompt: 'Go.', stopWhen: sdk.stepCountIs(2) })
    const expected = { type: 'content', value: [{ type: 'text', text: NAMES_BOTH }, part] }
    expect(model.doGenerateCalls[1].prompt.at(-1).content[0].output).toMatchObject(expected)
    expect(steps[1].warnings).toEqual([])

    const output = JSON.parse(JSON.stringify(steps[0].toolResults[0].output))
    const parts = [{ type: 'tool-run_code', toolCallId: 'a', state: 'output-available', input: ATTACH, output }]
    const history = await sdk.convertToModelMessages([{ role: 'assistant', parts }], { tools })
    expect(history.at(-1).content[0].output).toMatchObject(expected)
  })
})

test("LangChain's message has an image block, which its OpenAI model sends on", async () => {
  const { requests, options } = scriptedResponses()
  const model = new ChatOpenAI({ apiKey: 'none', model: 'scripted', useResponsesApi: true, configuration: options })
  await createAgent({ model, tools: [langchain.sandboxTool(withFiles())] }).invoke({ messages: 'Go.' })
  expect(requests[1].input.at(-1).output).toMatchObject(RESPONSES_OUTPUT)
})

test('the Agents SDK sends an image', async () => {
  const { requests, options } = scriptedResponses()
  const model = new OpenAIResponsesModel(new OpenAI(options), 'scripted')
  await new Runner({ tracingDisabled: true }).run(
    new Agent({ name: 'test', model, tools: [openai.sandboxTool(withFiles())] }),
    'Go.',
  )
  expect(requests[1].input.at(-1).output).toMatchObject(RESPONSES_OUTPUT)
})

test("a loop of one's own gets the items and messages of OpenAI's APIs", async () => {
  const codeTool = openai.sandboxTool(withFiles())
  const [a, b] = [await codeTool.execute(ATTACH), await codeTool.execute({ code: '' })]
  expect(openai.toFunctionCallOutput('a', a)).toMatchObject({
    type: 'function_call_output',
    call_id: 'a',
    output: RESPONSES_OUTPUT,
  })
  expect(openai.toFunctionCallOutput('b', b).output).toBe('(no output)')
  expect(openai.toChatMessages({ a, b })).toMatchObject([
    { role: 'tool', tool_call_id: 'a', content: NAMES_BOTH },
    { role: 'tool', tool_call_id: 'b' },
    { role: 'user', content: [{ type: 'text' }, { type: 'image_url', image_url: { url: DATA_URL } }] },
  ])
})

test("Anthropic's tool runner sends an image that one of the tools returned, and none of its base64 as text", async () => {
  const { requests, options } = scripted((isFirst) => ({
    type: 'message',
    role: 'assistant',
    content: [
      isFirst
        ? { type: 'tool_use', id: 'a', name: 'run_code', input: { code: 'return shot()' } }
        : { type: 'text', text: 'Done.' },
    ],
    stop_reason: isFirst ? 'tool_use' : 'end_turn',
    usage: {},
  }))
  const block = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: BASE64 } }
  const shot = { name: 'shot', input_schema: { type: 'object' }, run: () => [block] }
  const tools = [anthropic.sandboxTool(createSandbox({ tools: anthropic.fromTools([shot]) }))]
  await new Anthropic(options).beta.messages.toolRunner({
    model: 'scripted',
    max_tokens: 9,
    messages: [{ role: 'user', content: 'Go.' }],
    tools,
  })
  expect(requests[1].messages.at(-1).content[0].content).toEqual([
    { type: 'text', text: expect.not.stringContaining(BASE64) },
    block,
  ])
})

test.each([
  [1, Server1, Client1, Transport1],
  [2, Server2, Client2, Transport2],
])(
  'a client of MCP SDK %i gets images and other files, in a message that it can take',
  async (_, Server, Client, Transport) => {
    const [server, client] = [Server, Client].map((Peer) => new Peer({ name: 'test', version: '1' }))
    mcp.sandboxTool(withFiles({ 'large.bin': Buffer.alloc(8e6) })).register(server)
    const [near, far] = Transport.createLinkedPair()
    await Promise.all([server.connect(far), client.connect(near)])
    onTestFinished(() => client.close())
    const { content } = await client.callTool({
      name: 'run_code',
      arguments: { ...ATTACH, code: `${ATTACH.code}; attach large.bin` },
    })
    expect(content).toMatchObject([
      { type: 'text', text: expect.stringMatching(/large\.bin was not sent.*7340032 bytes/) },
      { type: 'image', mimeType: 'image/png', data: BASE64 },
      {
        type: 'resource',
        resource: {
          uri: expect.stringMatching(/^sandkeep:\/\/\/.*rows\.csv$/),
          mimeType: 'text/csv',
          blob: btoa('a,b\n'),
        },
      },
    ])
  },
)

describe("a provider's limits", () => {
  const hex = (digits) => Buffer.from(digits.replaceAll(' ', ''), 'hex')
  const FRAME = '21f904 00000000 00 2c 00000000 01000100 00 02 024401 00'
  const gif = (frames) => hex(`474946383961 01000100 800000 000000ffffff ${FRAME.repeat(frames)} 3b`)
  const jpeg = (height) => hex(`ffd8 ffe0 0004 0000 ffc4 0002 ffff c2 000b 08 ${height} 0001 01 011100`)
  const webp = (chunk) => Buffer.concat([Buffer.from('RIFF\0\0\0\0WEBP'), hex(chunk)])

  /** How many images Anthropic is sent, and the errors in the text. */
  async function shown(...images) {
    const files = Object.fromEntries(images.map((bytes, index) => [`${index}.png`, bytes]))
    const input = {
      code: Object.keys(files)
        .map((name) => `attach('${name}')`)
        .join('\n'),
    }
    const { content } = await anthropic.sandboxTool(createSandbox({ files })).toolResult({ id: 'a', input })
    const [{ text }, ...blocks] = typeof content === 'string' ? [{ text: content }] : content
    return { types: blocks.map(({ source }) => source.media_type), errors: text.match(/^Error: .*/gm) ?? [] }
  }

  test('each format is sent as what its bytes are, up to the limit', async () => {
    const images = [
      png({ width: 8000, length: 3_932_160 }),
      jpeg('1f40'),
      gif(2),
      webp('5650384c 05000000 2f 00000000'),
    ]
    expect(await shown(...images)).toEqual({
      types: ['image/png', 'image/jpeg', 'image/gif', 'image/webp'],
      errors: [],
    })
  })

  test.each([
    ['too large', png({ length: 3_932_161 }), 'it has 3932161 bytes, and the limit is 3932160'],
    ['too tall', jpeg('1f41'), 'it is 1 by 8001 pixels'],
    ['too wide', webp('56503858 0a000000 00000000 401f00 000000'), 'it is 8001 by 1 pixels'],
    ['too wide, and lossy', webp('56503820 0a000000 000000 9d012a 411f 0100'), 'it is 8001 by 1 pixels'],
    ['cut short', PNG.subarray(0, 18), 'not a valid PNG'],
  ])('an image that is %s is named, and the others are still sent', async (_, bytes, reason) => {
    expect(await shown(bytes, PNG)).toEqual({
      types: ['image/png'],
      errors: [expect.stringMatching(`0.png cannot be shown.*${reason}`)],
    })
  })

  test('there is a limit on the number of images, and on their total size', async () => {
    const many = await shown(...Array.from({ length: 21 }, (_, index) => png({ width: index + 1 })))
    expect([many.types.length, many.errors]).toEqual([20, [expect.stringContaining('at most 20 images')]])
    const heavy = await shown(...Array.from({ length: 5 }, (_, index) => png({ width: index + 1, length: 3_900_000 })))
    expect([heavy.types.length, heavy.errors]).toEqual([4, [expect.stringContaining('15728640 bytes')]])
  })

  test('OpenAI takes a larger image, but no animation', () => {
    const attachments = [png({ length: 5e6 }), gif(1), gif(2)].map((bytes, index) => ({
      path: `/${index}`,
      mediaType: 'image/png',
      bytes,
    }))
    const { output } = openai.toFunctionCallOutput('a', { output: 'Done.', attachments })
    expect(output).toHaveLength(3)
    expect(output[0].text).toBe('Done.\nError: /2 cannot be shown to you, because it is an animated GIF.')
  })
})
