// One server of a small shop, whose store fails and stalls. As a process it also dies at random.
// Each effect is appended to a log, which is the truth that the test checks.

import { appendFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { createConversations } from 'sandkeep'
import { sandboxTool } from 'sandkeep/ai'
import { connect } from './connect.mjs'

export const BUDGET_CENTS = 350

const key = 'a key for tests, of 32 characters or more'
const RECORDS = Symbol.for('sandkeep.records.1')

/** Wraps each step of a store, so that it may stall, fail before it happens, or fail after. */
function unreliable(store, chance, mayDie) {
  const wrap =
    (step) =>
    async (...args) => {
      mayDie()
      if (chance(0.03)) await setTimeout(60)
      if (chance(0.02)) throw new Error('the store is down')
      const answer = await step(...args)
      mayDie()
      if (chance(0.02)) throw new Error('the reply was lost')
      return answer
    }
  const { read, write } = store[RECORDS]
  return {
    ...store,
    charge: wrap(store.charge),
    claim: wrap(store.claim),
    [RECORDS]: { read: wrap(read), write: wrap(write) },
  }
}

export function openShop(reliableStore, { log, seed, deathRate = 0 }) {
  let state = seed
  let isCalm = false
  const chance = (rate) => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32 < rate && !isCalm
  const mayDie = (weight = 1) => chance(deathRate * weight) && process.kill(process.pid, 'SIGKILL')
  const effect =
    (tool) =>
    (input, { callId }) => {
      mayDie(4)
      appendFileSync(log, `${JSON.stringify({ tool, callId, ...input })}\n`)
      mayDie(4)
    }
  const conversations = createConversations(
    {
      tools: { reserve: effect('reserve'), pay: effect('pay'), ship: effect('ship') },
      capabilities: [
        { pattern: 'reserve' },
        { pattern: 'pay', approval: true, maxTotal: { cents: BUDGET_CENTS } },
        { pattern: 'ship' },
      ],
    },
    { key, store: unreliable(reliableStore, chance, mayDie) },
  )

  const requests = {
    /** A model's tool call, or the request that brings its approval, as the AI SDK's loop makes them. */
    async call({ customer, code, toolCallId, messages, isAnswer }) {
      let pending
      const tool = sandboxTool(conversations, {
        conversationId: customer,
        onResult: (result) => (pending = result.pending),
      })
      const options = { toolCallId, messages: [...messages] }
      const asks = await tool.needsApproval({ code }, options)
      return asks && !isAnswer ? { pending } : { output: (await tool.execute({ code }, options)).output }
    },
    webhook: ({ customer, decisions }) =>
      conversations.use(customer, async (sandbox) => ({ output: (await sandbox.resume(decisions)).output })),
    upload: ({ customer, name }) =>
      conversations.use(customer, (sandbox) => sandbox.fs.writeFile(name, name).then(() => ({}))),
    async list({ customer }) {
      isCalm = true
      return { files: await conversations.use(customer, (sandbox) => sandbox.fs.readdir('.')) }
    },
  }
  return (request) => requests[request.type](request).catch((error) => ({ failed: error.code ?? error.stack }))
}

if (process.argv[1] === import.meta.filename) {
  const { address, ...settings } = JSON.parse(process.argv[2])
  const serve = openShop((await connect(address)).store, settings)
  process.on('message', async ({ id, request }) => process.send({ id, reply: await serve(request) }))
  process.on('disconnect', () => process.exit())
  process.send({ id: 'ready' })
}
