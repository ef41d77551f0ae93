// An AI SDK agent that refunds duplicate charges with one script, and asks a person before the large refund.
//
//   node examples/ai-sdk.mjs                               with a scripted model
//   MODEL=provider/model-id node examples/ai-sdk.mjs       with a real one, through the AI Gateway

import { generateText, stepCountIs } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import { createConversations } from 'sandkeep'
import { sandboxTool } from 'sandkeep/ai'
import { billing, confirm, SCRIPT, TASK } from './billing.mjs'

function scriptedModel() {
  const turn = (unified, part) => ({
    content: [part],
    finishReason: { unified },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  })
  const call = {
    type: 'tool-call',
    toolCallId: 'call-1',
    toolName: 'run_code',
    input: JSON.stringify({ code: SCRIPT }),
  }
  return new MockLanguageModelV3({
    doGenerate: [turn('tool-calls', call), turn('stop', { type: 'text', text: 'Done.' })],
  })
}

const model = process.env.MODEL ?? scriptedModel()
const conversations = createConversations(billing)
const conversationId = 'customer-42'
const tools = {
  run_code: sandboxTool(conversations, { conversationId, onResult: ({ output }) => console.log(output) }),
}
const messages = [{ role: 'user', content: TASK }]

for (;;) {
  const result = await generateText({ model, tools, messages, stopWhen: stepCountIs(10) })
  const request = result.content.find(({ type }) => type === 'tool-approval-request')
  if (!request) {
    console.log(result.text)
    break
  }
  const answer = {
    type: 'tool-approval-response',
    approvalId: request.approvalId,
    approved: await confirm(await conversations.pending(conversationId)),
  }
  messages.push(...result.responseMessages, { role: 'tool', content: [answer] })
}
