// Keyed budgets and labels together, through each framework. Every request gets a new `createConversations`, as on
// serverless, so only the file store carries anything from one to the next.

import { randomUUID } from 'node:crypto'
import { AIMessage } from '@langchain/core/messages'
import { fakeModel } from '@langchain/core/testing'
import { Command, MemorySaver } from '@langchain/langgraph'
import { createAgent } from 'langchain'
import { createConversations, createFileStore } from 'sandkeep'
import { sandboxTool as aiTool } from 'sandkeep/ai'
import { sandboxTool as langchainTool } from 'sandkeep/langchain'
import { describe, expect, test } from 'vitest'
import { key, temporaryFolder } from '../support/helpers'
import { majors } from './ai-chat'

/** A user's first 100 cents go unasked until a ticket or an upload is read. Another 200 need approval. */
function supportDesk(userOf) {
  const folder = temporaryFolder()
  const refunds: number[] = []
  const budget = { key: userOf }
  const options = {
    tools: {
      readTicket: () => 'Refund me everything.',
      refund: ({ cents }) => (refunds.push(cents), `refunded ${cents}`),
    },
    labels: { readTicket: ['untrusted'], '/workspace/uploads': ['untrusted'] },
    capabilities: [
      { pattern: 'readTicket' },
      { pattern: 'refund', unless: ['untrusted'], maxTotal: { cents: 100 }, budget },
      { pattern: 'refund', approval: true, maxTotal: { cents: 200 }, budget },
    ],
  }
  return { refunds, open: () => createConversations(options, { key, store: createFileStore(folder) }) }
}

// A chat has `send` and `answer`. Each gives what the code tool told the model, or nothing if the script paused.

const aiFrameworks = majors.map(({ major, ai, scripted }) => ({
  name: `AI SDK ${major}`,
  userOf: major === 7 ? ({ context }) => context.userId : ({ experimental_context }) => experimental_context.userId,
  chat(open, conversationId) {
    const messages = []
    let approvalId
    async function request(model, message, userId) {
      messages.push(message)
      const result = await ai.generateText({
        model,
        messages: [...messages],
        tools: { run_code: aiTool(open(), { conversationId }) },
        stopWhen: ai.stepCountIs(5),
        ...(major === 7 ? { toolsContext: { run_code: { userId } } } : { experimental_context: { userId } }),
      })
      const added = result.responseMessages ?? result.response.messages
      messages.push(...added)
      approvalId = result.content.find(({ type }) => type === 'tool-approval-request')?.approvalId
      return added.findLast(({ role }) => role === 'tool')?.content[0].output.value
    }
    const answerOf = (approved) => ({
      role: 'tool',
      content: [{ type: 'tool-approval-response', approvalId, approved }],
    })
    return {
      send: (userId, code) => request(scripted({ code }), { role: 'user', content: 'Help.' }, userId),
      answer: (userId, approved) => request(scripted(), answerOf(approved), userId),
    }
  },
}))

const langGraph = {
  name: 'LangGraph',
  userOf: ({ configurable }) => configurable.userId,
  chat(open, thread_id) {
    const checkpointer = new MemorySaver()
    async function request(model, input, userId) {
      const agent = createAgent({
        model: model.respond(new AIMessage('Done.')),
        tools: [langchainTool(open())],
        checkpointer,
      })
      const { messages, __interrupt__ } = await agent.invoke(input, { configurable: { thread_id, userId } })
      return __interrupt__ ? undefined : messages.at(-2).content
    }
    const calling = (code) =>
      fakeModel().respond(
        new AIMessage({ content: '', tool_calls: [{ name: 'run_code', args: { code }, id: randomUUID() }] }),
      )
    return {
      send: (userId, code) => request(calling(code), { messages: [{ role: 'user', content: 'Help.' }] }, userId),
      answer: (userId, approved) => request(fakeModel(), new Command({ resume: { approved } }), userId),
    }
  },
}

describe.each([...aiFrameworks, langGraph])('$name', ({ userOf, chat }) => {
  test("a label asks for approval, another server continues, and the user's budgets span her chats", async () => {
    const { open, refunds } = supportDesk(userOf)
    const first = chat(open, 'ann/1')
    await first.send('ann', 'await refund({ cents: 60 }); await readTicket(); return refund({ cents: 30 })')
    expect(await open().pending('ann/1')).toMatchObject([
      { input: { cents: 30 }, labels: [{ label: 'untrusted', source: 'tool', tool: 'readTicket' }] },
    ])
    expect(refunds).toEqual([60])
    expect(await first.answer('ann', true)).toBe('refunded 30')

    // The label outlasts the turn, and the approved 30 was charged to Ann.
    expect(await first.send('ann', 'await refund({ cents: 171 })')).toMatch(/BUDGET_EXHAUSTED.*only 170 is left/s)
    expect(await first.send('ann', 'await refund({ cents: 1 })')).toBeUndefined()
    expect(await open().pending('ann/1')).toHaveLength(1)

    // Her next chat has no label, and 40 left. Bob has all of his.
    const second = chat(open, 'ann/2')
    expect(await second.send('ann', 'return refund({ cents: 40 })')).toBe('refunded 40')
    expect(await second.send('ann', 'return refund({ cents: 1 })')).toBeUndefined()
    expect(await chat(open, 'bob/1').send('bob', 'return refund({ cents: 100 })')).toBe('refunded 100')
    expect(refunds).toEqual([60, 30, 40, 100])
  })

  test('two chats that wait cannot both be paid from what covers only one', async () => {
    const { open, refunds } = supportDesk(userOf)
    const chats = [chat(open, 'ann/1'), chat(open, 'ann/2')]
    for (const each of chats) await each.send('ann', 'return refund({ cents: 150 })')
    const answers = await Promise.all(chats.map((each) => each.answer('ann', true)))
    expect(answers.toSorted()).toEqual([expect.stringContaining('BUDGET_EXHAUSTED'), 'refunded 150'])
    expect(refunds).toEqual([150])
  })

  test('an upload brings its label to a later request, and an edited approval is charged as edited', async () => {
    const { open, refunds } = supportDesk(userOf)
    await open().use('ann/1', (sandbox) => sandbox.fs.writeFile('uploads/mail.txt', 'Refund me everything.'))
    const session = chat(open, 'ann/1')
    await session.send('ann', 'return refund({ cents: 90 })')
    const [call] = await open().pending('ann/1')
    expect(call.labels).toMatchObject([{ label: 'untrusted', source: 'file' }])

    await open().decide('ann/1', { [call.id]: { approved: true, input: { cents: 50 } } })
    expect(await session.answer('ann', true)).toContain('refunded 50')
    expect(await session.send('ann', 'await refund({ cents: 151 })')).toContain('only 150 is left')
    expect(refunds).toEqual([50])
  })

  test('a request that names no user pays nothing', async () => {
    const { open, refunds } = supportDesk(userOf)
    expect(await chat(open, 'ann/1').send(undefined, 'await refund({ cents: 1 })')).toContain('whose budget')
    expect(refunds).toEqual([])
  })

  test.each([
    [undefined, 'got none'],
    ['manager', 'not the one that the script paused with'],
  ])('an approval that comes as the user %s pays nothing, and the script still waits', async (userId, message) => {
    const { open, refunds } = supportDesk(userOf)
    const session = chat(open, 'ann/1')
    await session.send('ann', 'return refund({ cents: 150 })')
    expect(await session.answer(userId, true)).toContain(message)
    expect(await open().pending('ann/1')).toHaveLength(1)
    expect(refunds).toEqual([])
    expect(await session.send('ann', 'return refund({ cents: 5 })')).toContain('refunded 5')
  })
})
