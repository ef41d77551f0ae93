import { AIMessage, ToolMessage } from '@langchain/core/messages'
import { fakeModel } from '@langchain/core/testing'
import { DynamicTool, tool } from '@langchain/core/tools'
import { Command, MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph'
import { ToolNode } from '@langchain/langgraph/prebuilt'
import { createAgent } from 'langchain'
import { createConversations, createSandbox } from 'sandkeep'
import { fromTools, sandboxTool } from 'sandkeep/langchain'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { key } from '../support/helpers'
import { ALLOWED, ASKS, ASKS_TWICE, DENIED, shop } from './shop.mjs'

const toCall = (args, index) => ({ name: 'run_code', args, id: `call-${index}` })
const scripted = (...inputs) =>
  inputs
    .reduce((model, args, index) => model.respondWithTools([toCall(args, index)]), fakeModel())
    .respond(new AIMessage('Done.'))
const toolMessages = ({ messages }) => messages.filter((message) => ToolMessage.isInstance(message))
const toolTexts = (state) => toolMessages(state).map(({ content }) => content)
const question = { messages: [{ role: 'user', content: 'Go.' }] }
const thread = { configurable: { thread_id: 'thread-1' } }

test('the artifact has bytes in base64, and leaves large inputs out', async () => {
  const code = 'await take({ n: 1n }); await take({ text: "x".repeat(2e6) }); return new Uint8Array([1, 2, 255])'
  const codeTool = sandboxTool(createSandbox({ tools: { take: () => null } }))
  const { artifact } = await codeTool.invoke({ ...toCall({ code }, 0), type: 'tool_call' })
  expect(artifact).toMatchObject({ value: 'AQL/', calls: [{ input: { n: '1' } }, { input: '[left out: too large]' }] })
})

test('fromTools refuses a misspelled option, which would have left approvals out', () => {
  expect(() => fromTools([], { interuptOn: { pay: true } })).toThrow('Unknown key "interuptOn"')
})

test('the model corrects a denied call; it reads the output, and the app the whole result', async () => {
  const { options, effects } = shop()
  const state = await createAgent({
    model: scripted(DENIED, ALLOWED),
    tools: [sandboxTool(createSandbox(options))],
  }).invoke(question)
  expect(toolTexts(state)).toEqual([expect.stringContaining('CONSTRAINT_VIOLATED'), 'refunded 90\n'])
  expect(toolMessages(state)[1].artifact).toMatchObject({ status: 'ok', calls: [{ tool: 'refund' }] })
  expect(effects).toEqual(['refund 90'])
})

test('each call that needs approval raises an interrupt, and the script is never started again', async () => {
  const { options, effects } = shop()
  const agent = createAgent({
    model: scripted(ASKS_TWICE),
    tools: [sandboxTool(createSandbox(options))],
    checkpointer: new MemorySaver(),
  })
  const first = await agent.invoke(question, thread)
  expect(first.__interrupt__[0].value).toEqual({
    type: 'sandkeep.approval',
    toolCallId: 'call-0',
    calls: [{ id: expect.any(String), tool: 'refund', input: { cents: 4000 } }],
  })
  const second = await agent.invoke(new Command({ resume: true }), thread)
  const [call] = second.__interrupt__[0].value.calls
  expect([call.input, effects]).toEqual([{ cents: 3000 }, ['reserve', 'refund 4000']])
  expect(toolTexts(await agent.invoke(new Command({ resume: { [call.id]: true } }), thread))).toEqual(['refunded 3000'])
  expect(effects).toEqual(['reserve', 'refund 4000', 'refund 3000'])
})

test.each([[{ approved: false }], ['yes'], [{ other: true }]])('resuming with %j denies', async (resume) => {
  const { options, effects } = shop()
  const agent = createAgent({
    model: scripted(ASKS),
    tools: [sandboxTool(createSandbox(options))],
    checkpointer: new MemorySaver(),
  })
  await agent.invoke(question, thread)
  expect(toolTexts(await agent.invoke(new Command({ resume }), thread))).toEqual([
    expect.stringContaining('APPROVAL_DENIED'),
  ])
  expect(effects).toEqual(['reserve'])
})

test('a ToolNode with parallel calls resumes from its checkpoint alone', async () => {
  const { options, effects } = shop()
  const checkpointer = new MemorySaver()
  const graph = () =>
    new StateGraph(MessagesAnnotation)
      .addNode('tools', new ToolNode([sandboxTool(createConversations(options, { key }))]))
      .addEdge('__start__', 'tools')
      .compile({ checkpointer })
  await graph().invoke(
    { messages: [new AIMessage({ content: '', tool_calls: [ALLOWED, ASKS, ALLOWED].map(toCall) })] },
    thread,
  )
  const state = await graph().invoke(new Command({ resume: { approved: true } }), thread)
  expect(toolTexts(state)).toEqual(['refunded 90\n', 'refunded 4000', expect.stringContaining('was not run')])
  expect(effects).toEqual(['refund 90', 'reserve', 'refund 4000'])
})

test('without a checkpointer nobody can be asked, so the call is denied', async () => {
  const { options, effects } = shop()
  expect(await sandboxTool(createSandbox(options)).invoke(ASKS)).toContain('APPROVAL_DENIED')
  expect(effects).toEqual(['reserve'])
})

test("nested calls are streamed, and get the graph's context", async () => {
  const who = tool((_, runtime) => runtime.context.user, { name: 'who', schema: z.object({}) })
  const tools = [sandboxTool(createSandbox({ tools: fromTools([who]) }))]
  const agent = createAgent({
    model: scripted({ code: 'return who({})' }),
    tools,
    contextSchema: z.object({ user: z.string() }),
  })
  const chunks = { custom: [], values: [] }
  for await (const [mode, chunk] of await agent.stream(question, {
    context: { user: 'u1' },
    streamMode: ['custom', 'values'],
  })) {
    chunks[mode].push(chunk)
  }
  expect(chunks.custom.map(({ type, call }) => `${type} ${call.status}`)).toEqual([
    'sandkeep.call started',
    'sandkeep.call ok',
  ])
  expect(toolTexts(chunks.values.at(-1))).toEqual(['u1'])
})

test('the abort signal reaches a nested tool', async () => {
  const controller = new AbortController()
  let signal
  const hang = tool((_, runtime) => new Promise(() => ((signal = runtime.signal), controller.abort())), {
    name: 'hang',
    schema: z.object({}),
  })
  const codeTool = sandboxTool(createSandbox({ tools: fromTools([hang]) }))
  await codeTool.invoke({ code: 'await hang({})' }, { signal: controller.signal }).catch(() => {})
  expect(signal.aborted).toBe(true)
})

test('imported tools get exactly the value that the rules judged, and their results are unwrapped', async () => {
  const anything = { type: 'object' }
  const originals = [
    tool(({ n }) => n, { name: 'double', schema: z.object({ n: z.number().transform((n) => n * 2) }) }),
    tool((input) => JSON.stringify(input), { name: 'echo', schema: anything }),
    tool(() => new ToolMessage({ content: 'no', status: 'error', tool_call_id: 'x' }), {
      name: 'fails',
      schema: anything,
    }),
    new DynamicTool({ name: 'shout', description: '', func: async (text) => text.toUpperCase() }),
  ]
  const { value } = await createSandbox({ tools: fromTools(originals) }).run(`
    const calls = [double({ n: 2 }), double({}), echo({ a: 1 }), echo({ type: 'tool_call', args: {} }), fails({}), shout({ input: 'a' })]
    return Promise.all(calls.map((call) => call.catch((error) => error.code)))`)
  expect(value).toEqual([4, 'INVALID_INPUT', { a: 1 }, 'TOOL_FAILED', 'TOOL_FAILED', 'A'])
  const guarded = createSandbox({ tools: fromTools(originals, { interruptOn: { echo: true } }) })
  expect((await guarded.check('echo', {})).decision).toBe('ask')
})
