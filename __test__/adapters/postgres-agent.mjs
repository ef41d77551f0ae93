// One process of an agent whose state is in PostgreSQL and Redis: node postgres-agent.mjs POSTGRES-URL REDIS-URL start|resume

import { AIMessage } from '@langchain/core/messages'
import { fakeModel } from '@langchain/core/testing'
import { Command } from '@langchain/langgraph'
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres'
import { createAgent } from 'langchain'
import { createClient } from 'redis'
import { createConversations } from 'sandkeep'
import { sandboxTool } from 'sandkeep/langchain'
import { createRedisStore } from 'sandkeep/redis'

const [postgresUrl, redisUrl, action] = process.argv.slice(2)
const redis = await createClient({ url: redisUrl }).connect()
const checkpointer = PostgresSaver.fromConnString(postgresUrl)
await checkpointer.setup()

const conversations = createConversations(
  {
    tools: { reserve: () => redis.incr('reserve'), refund: () => redis.incr('refund') },
    capabilities: [
      { pattern: 'reserve', maxCalls: 1 },
      { pattern: 'refund', approval: true },
    ],
    budgetStore: createRedisStore(redis),
  },
  { key: 'a key for tests, of 32 characters or more' },
)
const code = 'const seat = await reserve(); await refund(); return [seat, await reserve().catch((error) => error.code)]'
const starts = action === 'start'
const model = starts
  ? fakeModel().respondWithTools([{ name: 'run_code', args: { code }, id: 'call-1' }])
  : fakeModel().respond(new AIMessage('Done.'))
const agent = createAgent({ model, tools: [sandboxTool(conversations)], checkpointer })
const input = starts ? { messages: [{ role: 'user', content: 'Go.' }] } : new Command({ resume: true })
const state = await agent.invoke(input, { configurable: { thread_id: 'thread-1' } })

// The open connections keep this process alive until the test kills it.
process.send({
  waits: state.__interrupt__?.[0].value.calls.map(({ tool }) => tool),
  output: state.messages.find(({ type }) => type === 'tool')?.content,
  effects: await redis.mGet(['reserve', 'refund']),
})
