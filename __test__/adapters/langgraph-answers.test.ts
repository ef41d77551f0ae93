// In LangGraph, an answer decides the calls that were shown with its question, and no others.

import { setTimeout } from 'node:timers/promises'
import { AIMessage } from '@langchain/core/messages'
import { fakeModel } from '@langchain/core/testing'
import { tool } from '@langchain/core/tools'
import { Command, interrupt, MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph'
import { ToolNode } from '@langchain/langgraph/prebuilt'
import { createAgent } from 'langchain'
import { createConversations, createMemoryStore, createSandbox } from 'sandkeep'
import { sandboxTool } from 'sandkeep/langchain'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { deferred, key } from '../support/helpers'
import { ASKS, ASKS_TWICE, shop } from './shop.mjs'

const thread = { configurable: { thread_id: 'thread-1' } }
const TWO = {
  code: 'return Promise.all([4000, 3000].map((cents) => refund({ cents }).catch((error) => error.message)))',
}

const toolGraph = (node) => new StateGraph(MessagesAnnotation).addNode('tools', node).addEdge('__start__', 'tools')
const graphOf = (tools, checkpointer = new MemorySaver()) => toolGraph(new ToolNode(tools)).compile({ checkpointer })
const turn = (...calls) => ({
  messages: [
    new AIMessage({ content: '', tool_calls: calls.map(([name, args], id) => ({ name, args, id: `call-${id}` })) }),
  ],
})
const shown = (state) =>
  state.__interrupt__?.flatMap(({ value }) => value.calls?.map(({ input }) => input.cents) ?? value)

describe.each([
  ['alone', (_state, answer) => answer],
  ['by its id', (state, answer) => ({ [state.__interrupt__[0].id]: answer })],
])('an answer given %s', (_, address) => {
  const answer = (graph, state, value) => graph.invoke(new Command({ resume: address(state, value) }), thread)

  test("to another tool's question approves nothing of a script", async () => {
    const { options, effects } = shop()
    const [slow, answers] = [deferred(), []]
    const ask = async () => (await setTimeout(50), answers.push(interrupt('Send it?')), 'sent')
    const sandbox = createSandbox({ ...options, tools: { ...options.tools, reserve: () => slow.promise } })
    const graph = graphOf([sandboxTool(sandbox), tool(ask, { name: 'email', schema: z.object({}) })])
    const first = await graph.invoke(turn(['run_code', ASKS], ['email', {}]), thread)
    slow.resolve()
    const second = await answer(graph, first, true)
    expect([shown(first), shown(second), answers, effects]).toEqual([['Send it?'], [4000], [true], []])

    const third = await answer(graph, second, { approved: false })
    expect([shown(third), new Set(answers), effects]).toEqual([undefined, new Set([true]), []])
    expect(third.messages[1].content).toContain('APPROVAL_DENIED')
  })

  test('to one of two scripts decides that one', async () => {
    const { options, effects } = shop()
    const graph = graphOf(['a', 'b'].map((name) => sandboxTool(createSandbox(options), { name })))
    const calls = [
      ['a', { code: 'await new Promise((r) => setTimeout(r, 50)); return refund({ cents: 4000 })' }],
      ['b', { code: 'return refund({ cents: 101 })' }],
    ]
    const first = await graph.invoke(turn(...calls), thread)
    const second = await answer(graph, first, true)
    expect(effects).toEqual([`refund ${shown(first)}`])
    expect([...shown(first), ...shown(second)].toSorted()).toEqual([101, 4000])
    expect([shown(await answer(graph, second, { approved: false })), effects.length]).toEqual([undefined, 1])
  })

  test.each(['a graph', 'a subgraph'])('is used once, also if %s then goes on with no answer', async (where) => {
    const { options, effects } = shop()
    const node = new ToolNode([sandboxTool(createSandbox(options))])
    const graph = toolGraph(where === 'a graph' ? node : toolGraph(node).compile()).compile({
      checkpointer: new MemorySaver(),
    })
    await answer(graph, await graph.invoke(turn(['run_code', ASKS_TWICE]), thread), true)
    const again = await graph.invoke(null, thread)
    expect([shown(again), effects]).toEqual([[3000], ['reserve', 'refund 4000']])
    expect((await answer(graph, again, true)).messages.at(-1).content).toBe('refunded 3000')
  })
})

test('an answer by call id that comes again leaves the next question open', async () => {
  const { options, effects } = shop()
  const graph = graphOf([sandboxTool(createSandbox(options))])
  const first = await graph.invoke(turn(['run_code', ASKS_TWICE]), thread)
  const yes = () => graph.invoke(new Command({ resume: { [first.__interrupt__[0].value.calls[0].id]: true } }), thread)
  expect([shown(await yes()), shown(await yes()), effects]).toEqual([[3000], [3000], ['reserve', 'refund 4000']])
})

test.each([
  [
    [
      { type: 'edit', editedAction: { name: 'refund', args: { cents: 500 } } },
      { type: 'reject', message: 'a duplicate' },
    ],
    ['refund 500'],
    /refunded 500.*a duplicate.*edited/s,
  ],
  [
    [{ type: 'approve' }, { type: 'edit', editedAction: { name: 'reserve', args: {} } }],
    ['refund 4000'],
    /without the name refund/,
  ],
  [[{ type: 'approve' }], [], /had 1 decisions for 2 calls/],
])("LangChain's own form of decisions: %j", async (decisions, expected, output) => {
  const { options, effects } = shop()
  const graph = graphOf([sandboxTool(createSandbox(options))])
  await graph.invoke(turn(['run_code', TWO]), thread)
  expect((await graph.invoke(new Command({ resume: { decisions } }), thread)).messages.at(-1).content).toMatch(output)
  expect(effects).toEqual(expected)
})

describe('with the paused run in the checkpoint, another server', () => {
  function servers(...inputs) {
    const { options, effects } = shop()
    const [checkpointer, budgetStore] = [new MemorySaver(), createMemoryStore()]
    const model = inputs
      .reduce(
        (scripted, args, id) => scripted.respondWithTools([{ name: 'run_code', args, id: `call-${id}` }]),
        fakeModel(),
      )
      .respond(new AIMessage('Done.'))
    const conversations = () => createConversations({ ...options, budgetStore }, { key })
    const agent = () => createAgent({ model, tools: [sandboxTool(conversations())], checkpointer })
    return { effects, conversations, agent }
  }
  const say = (content) => ({ messages: [{ role: 'user', content }] })

  test('takes stored decisions', async () => {
    const { effects, conversations, agent } = servers(TWO)
    const [first] = (await agent().invoke(say('Go.'), thread)).__interrupt__[0].value.calls
    await conversations().decide('thread-1', { [first.id]: false })
    await agent().invoke(new Command({ resume: true }), thread)
    expect(effects).toEqual(['refund 3000'])
  })

  test('tells the model of a script that a new message left behind', async () => {
    const { effects, agent } = servers(ASKS, ASKS)
    await agent().invoke(say('Go.'), thread)
    const { messages } = await agent().invoke(say('Try again.'), thread)
    expect([messages.at(-2).content, effects]).toEqual([expect.stringMatching(/was not run.*reserve/s), ['reserve']])
  })

  test('streams no update of its own', async () => {
    const names = []
    for await (const update of await servers(ASKS)
      .agent()
      .stream(say('Go.'), { ...thread, streamMode: 'updates' })) {
      names.push(...Object.keys(update))
    }
    expect(names).toEqual(['model_request', '__interrupt__'])
  })
})

test('without threads, a plain sandbox still refuses a second conversation', async () => {
  const tools = [sandboxTool(createSandbox())]
  async function ask(content, ...scripts) {
    const model = scripts.reduce(
      (scripted, code) => scripted.respondWithTools([{ name: 'run_code', args: { code } }]),
      fakeModel(),
    )
    const agent = createAgent({ model: model.respond(new AIMessage('Done.')), tools })
    return (await agent.invoke({ messages: [{ role: 'user', content }] })).messages.at(-2).content
  }
  expect(await ask('I am Alice.', 'const salary = 90000', 'return salary')).toBe('90000')
  expect(await ask('I am Bob.', 'return salary')).toContain('belongs to another conversation')
})
