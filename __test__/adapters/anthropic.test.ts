import Anthropic from '@anthropic-ai/sdk'
import { betaTool } from '@anthropic-ai/sdk/helpers/beta/json-schema'
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod'
import { createSandbox } from 'sandkeep'
import { fromTools, sandboxTool } from 'sandkeep/anthropic'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { ALLOWED, ASKS, DENIED, shop } from './shop.mjs'

test('the tool runner goes through a denial, a success and an approval', async () => {
  const { options, effects } = shop()
  const inputs = [DENIED, ALLOWED, ASKS]
  const requests = []
  // The scripted model stands in for the network.
  async function fetch(_, { body }) {
    const input = inputs[requests.push(JSON.parse(body)) - 1]
    const block = input
      ? { type: 'tool_use', id: `call-${requests.length}`, name: 'run_code', input }
      : { type: 'text', text: 'Done.' }
    return Response.json({
      type: 'message',
      role: 'assistant',
      content: [block],
      stop_reason: input ? 'tool_use' : 'end_turn',
      usage: {},
    })
  }
  const tools = [sandboxTool(createSandbox({ ...options, onApproval: () => true }))]
  const client = new Anthropic({ apiKey: 'none', baseURL: 'http://127.0.0.1', fetch })
  await client.beta.messages.toolRunner({
    model: 'scripted',
    max_tokens: 99,
    messages: [{ role: 'user', content: 'Go.' }],
    tools,
  })

  expect(Object.keys(requests[0].tools[0])).toEqual(['name', 'description', 'input_schema'])
  const results = requests.slice(1).map(({ messages }) => messages.at(-1).content[0].content)
  expect(results).toEqual([expect.stringContaining('CONSTRAINT_VIOLATED'), 'refunded 90\n', 'refunded 4000'])
  expect(effects).toEqual(['refund 90', 'reserve', 'refund 4000'])
})

test('toolResult answers a tool_use block', async () => {
  const { toolResult } = sandboxTool(createSandbox())
  expect(await toolResult({ id: 'a', input: { code: '1 + 1' } })).toEqual({
    type: 'tool_result',
    tool_use_id: 'a',
    content: '2',
    is_error: false,
  })
  expect(await toolResult({ id: 'b', input: {} })).toMatchObject({
    is_error: true,
    content: expect.stringContaining('"code"'),
  })
})

test('imported tools are validated, parsed once and unwrapped', async () => {
  const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] } as const
  const definitions = [
    betaZodTool({
      name: 'even',
      description: '',
      inputSchema: z.object({ n: z.number().refine((n) => n % 2 === 0) }),
      run: JSON.stringify,
    }),
    betaTool({ name: 'blocks', description: '', inputSchema: schema, run: () => [{ type: 'text', text: '[1]' }] }),
    { name: 'plain', input_schema: schema },
  ]
  const { value } = await createSandbox({ tools: fromTools(definitions, { plain: ({ n }) => n }) }).run(`
    const calls = [even({ n: 2 }), even({ n: 1 }), blocks({ n: 1 }), blocks({}), plain({ n: 3 })]
    return Promise.all(calls.map((call) => call.catch((error) => error.code)))`)
  expect(value).toEqual([{ n: 2 }, 'INVALID_INPUT', [1], 'INVALID_INPUT', 3])
})
