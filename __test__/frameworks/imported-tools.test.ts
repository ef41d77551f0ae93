import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod'
import { RunnableLambda } from '@langchain/core/runnables'
import { DynamicTool, StructuredTool, tool } from '@langchain/core/tools'
import * as ai7 from 'ai'
import * as ai6 from 'ai6'
import { createSandbox } from 'sandkeep'
import * as ai from 'sandkeep/ai'
import * as anthropic from 'sandkeep/anthropic'
import * as langchain from 'sandkeep/langchain'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { approveAll } from '../support/helpers'
import { BASE64, IMAGE, outcomes, warnings } from './support.mjs'

const echo = (input) => input
const none = z.object({})

test.each([
  ['AI SDK 6', (inputSchema) => ai.fromTools({ pay: ai6.tool({ inputSchema, execute: echo }) })],
  ['AI SDK 7', (schema) => ai.fromTools({ pay: ai7.tool({ inputSchema: ai7.zodSchema(schema), execute: echo }) })],
  ['LangChain', (schema) => langchain.fromTools([tool(echo, { name: 'pay', schema })])],
  ["LangChain's asTool", (schema) => langchain.fromTools([RunnableLambda.from(echo).asTool({ name: 'pay', schema })])],
  [
    'Anthropic',
    (inputSchema) =>
      anthropic.fromTools([betaZodTool({ name: 'pay', description: '', inputSchema, run: JSON.stringify })]),
  ],
])('with %s, rules, the approver and the tool all get one value', async (_, load) => {
  let count = 0
  const schema = z.object({
    cents: z.number().overwrite((dollars) => dollars * 100),
    id: z.number().default(() => ++count),
  })
  const capabilities = [{ pattern: 'pay', approval: true }]
  const sandbox = createSandbox({ tools: load(schema), capabilities, constraints: { pay: { cents: '<=5000' } } })
  expect((await sandbox.run('await pay({ cents: 60 })')).error.code).toBe('CONSTRAINT_VIOLATED')
  const paused = await sandbox.run('return Promise.all([pay({ cents: 40 }), pay({ cents: 40 })])')
  const shown = paused.pending.map(({ input }) => input)
  expect(shown).toMatchObject([{ cents: 4000 }, { cents: 4000 }])
  expect(shown[0].id).not.toBe(shown[1].id)
  expect((await sandbox.resume(approveAll(paused))).value).toEqual(shown)
})

describe.each([
  [6, ai6],
  [7, ai7],
])('AI SDK %i', (major, sdk) => {
  test('a script gets what toModelOutput would have shown the model', async () => {
    const person = z.object({ name: z.string(), ssn: z.string() })
    const define = (toModelOutput) =>
      sdk.tool({ inputSchema: none, outputSchema: person, execute: () => ({ name: 'Ann', ssn: '123' }), toModelOutput })
    const picture =
      major === 6 ? { type: 'image-data', data: BASE64 } : { type: 'file', data: { type: 'data', data: BASE64 } }
    const tools = ai.fromTools({
      json: define(({ output: { name } }) => ({ type: 'json', value: { name } })),
      words: define(async ({ output }) => ({ type: 'text', value: output.name })),
      photo: define(() => ({ type: 'content', value: [{ ...picture, mediaType: 'image/png' }] })),
      fails: define(() => ({ type: 'error-json', value: { reason: 'locked' } })),
    })
    expect(await outcomes(tools, 'json(), words(), photo(), fails()')).toEqual([
      { name: 'Ann' },
      'Ann',
      IMAGE,
      expect.stringMatching(/^TOOL_FAILED.*locked/),
    ])
    expect(createSandbox({ tools }).describe()).not.toContain('ssn')
  })
})

test("AI SDK 7's description function and context come from toolsContext", async () => {
  const seen = warnings()
  const originals = {
    fixed: ai7.tool({ description: () => 'Always this.', inputSchema: none, execute: () => 1 }),
    weather: ai7.tool({
      description: ({ context }) => `The weather in ${context.city}.`,
      inputSchema: none,
      contextSchema: z.object({ city: z.string().toUpperCase() }),
      execute: (_, { context }) => context.city,
    }),
  }
  const tools = ai.fromTools(originals, { toolsContext: { weather: { city: 'Oslo' } } })
  expect([tools.fixed.description, tools.weather.description]).toEqual(['Always this.', 'The weather in Oslo.'])
  expect(await outcomes(tools, 'weather()')).toEqual(['OSLO'])
  expect(await outcomes(ai.fromTools(originals), 'weather()')).toEqual([expect.stringContaining('no valid context')])
  expect(seen).toEqual([expect.stringMatching(/weather has no description.*toolsContext/)])
})

describe('LangChain tools written as classes', () => {
  class Counter extends StructuredTool {
    name = 'count'
    description = ''
    schema = z.object({ by: z.number().transform((n) => n * 2) })
    calls = 0
    #total = 0
    async _call({ by }) {
      this.calls++
      return (this.#total += by)
    }
  }

  test('keep their private fields and their own state', async () => {
    const counter = new Counter()
    expect(await outcomes(langchain.fromTools([counter]), 'count({ by: 1 }), count({ by: 1 })')).toEqual([2, 4])
    expect(counter.calls).toBe(2)
  })

  test('whose own invoke is private run only where a second parse changes nothing', async () => {
    class Logged extends Counter {
      #inputs = []
      invoke(input, config) {
        this.#inputs.push(input)
        return super.invoke(input, config)
      }
    }
    expect(await outcomes(langchain.fromTools([new Logged()]), 'count({ by: 0 }), count({ by: 1 })')).toEqual([
      0,
      expect.stringContaining('would transform its input twice'),
    ])
  })
})

test('a LangChain tool that takes text gets it transformed once, or gets nothing', async () => {
  const func = async (input) => `got ${input}`
  const marked = Object.assign(new DynamicTool({ name: 'marked', description: '', func }), {
    schema: z.object({ input: z.string() }).transform(({ input }) => `${input}!`),
  })
  const tools = langchain.fromTools([marked, new DynamicTool({ name: 'plain', description: '', func })])
  expect(await outcomes(tools, 'marked({ input: "a" }), plain({})')).toEqual(['got a!', 'got undefined'])
})

test("LangChain's blocks become values, and an ordinary artifact stays with the application", async () => {
  const blocks = [
    { type: 'image_url', image_url: { url: `data:image/png;base64,${BASE64}` } },
    { type: 'image', source_type: 'base64', mime_type: 'image/png', data: BASE64 },
  ]
  const shot = tool(() => [blocks, { secret: 1 }], {
    name: 'shot',
    schema: none,
    responseFormat: 'content_and_artifact',
  })
  const rows = tool(() => [{ type: 'invoice', id: 1 }], { name: 'rows', schema: none })
  expect(await outcomes(langchain.fromTools([shot, rows]), 'shot(), rows()')).toEqual([
    [IMAGE, IMAGE],
    [{ type: 'invoice', id: 1 }],
  ])
})
