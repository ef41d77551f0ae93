// A LangGraph agent that refunds duplicate charges with one script, and interrupts before the large refund.
//
//   node examples/langgraph.mjs                             with a scripted model
//   MODEL=provider:model-id node examples/langgraph.mjs     with a real one, whose LangChain package is installed

import { AIMessage } from '@langchain/core/messages'
import { fakeModel } from '@langchain/core/testing'
import { Command, MemorySaver } from '@langchain/langgraph'
import { createAgent } from 'langchain'
import { createConversations } from 'sandkeep'
import { sandboxTool } from 'sandkeep/langchain'
import { billing, confirm, SCRIPT, TASK } from './billing.mjs'

const scriptedModel = () =>
  fakeModel()
    .respondWithTools([{ name: 'run_code', args: { code: SCRIPT } }])
    .respond(new AIMessage('Done.'))

const agent = createAgent({
  model: process.env.MODEL ?? scriptedModel(),
  tools: [sandboxTool(createConversations(billing), { onResult: ({ output }) => console.log(output) })],
  checkpointer: new MemorySaver(),
})

const thread = { configurable: { thread_id: 'customer-42' } }
let state = await agent.invoke({ messages: [{ role: 'user', content: TASK }] }, thread)
while (state.__interrupt__) {
  const approved = await confirm(state.__interrupt__[0].value.calls)
  state = await agent.invoke(new Command({ resume: { approved } }), thread)
}
console.log(state.messages.at(-1).content)
