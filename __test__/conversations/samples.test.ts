// Conversations that version 1 stored while they waited for approval, with the shop's tools.

import { readFileSync } from 'node:fs'
import { Command, MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph'
import { ToolNode } from '@langchain/langgraph/prebuilt'
import { createConversations, createMemoryStore } from 'sandkeep'
import { sandboxTool as aiTool } from 'sandkeep/ai'
import { sandboxTool } from 'sandkeep/langchain'
import { expect, test } from 'vitest'
import { ALLOWED, ASKS, shop } from '../adapters/shop.mjs'
import { key } from '../durable/sample-options.mjs'

const read = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url))

async function fromAiSdk() {
  const [{ options, effects }, store] = [shop(), createMemoryStore()]
  await store.set('chat', read('ai-1.snapshot'))
  const conversations = createConversations(options, { key, store })
  const request = { type: 'tool-approval-request', toolCallId: 'call-1', approvalId: 'a' }
  const messages = [
    { role: 'assistant', content: [{ type: 'tool-call', toolCallId: 'call-1', input: ASKS }, request] },
    { role: 'tool', content: [{ type: 'tool-approval-response', approvalId: 'a', approved: true }] },
  ]
  const tool = aiTool(conversations, { conversationId: 'chat' })
  return { store, effects, conversations, tool, approve: () => tool.execute(ASKS, { toolCallId: 'call-1', messages }) }
}

test('one of the AI SDK takes its approval, and has its files', async () => {
  const { effects, conversations, approve } = await fromAiSdk()
  expect([(await approve()).output, effects]).toEqual(['refunded 4000', ['refund 4000']])
  expect(await conversations.use('chat', (sandbox) => sandbox.fs.readFile('upload.txt', 'utf8'))).toBe('mine')
})

test('one whose call version 1 has claimed is not continued again', async () => {
  const { store, effects, conversations, approve } = await fromAiSdk()
  await store.claim((await conversations.pending('chat'))[0].id)
  expect([(await approve()).error.code, effects]).toEqual(['ALREADY_CLAIMED', []])
})

test('one that is abandoned tells what had taken effect', async () => {
  const { effects, tool } = await fromAiSdk()
  const { output } = await tool.execute(ALLOWED, { toolCallId: 'call-2', messages: [] })
  expect([output, effects]).toEqual([expect.stringMatching(/was not run.*reserve/s), []])
})

test("one in LangGraph's checkpoint, at its second question, goes on from there", async () => {
  const { options, effects } = shop()
  const revive = (_, value) => (typeof value?.text === 'string' ? new TextEncoder().encode(value.text) : value)
  const checkpointer = Object.assign(new MemorySaver(), JSON.parse(read('langgraph-1.json').toString(), revive))
  const conversations = createConversations({ ...options, budgetStore: createMemoryStore() }, { key })
  const { messages } = await new StateGraph(MessagesAnnotation)
    .addNode('tools', new ToolNode([sandboxTool(conversations)]))
    .addEdge('__start__', 'tools')
    .compile({ checkpointer })
    .invoke(new Command({ resume: true }), { configurable: { thread_id: 'chat' } })
  expect(messages.slice(1).map(({ content }) => content)).toEqual(['refunded 90\n', 'refunded 3000'])
  expect(effects).toEqual(['refund 3000'])
})
