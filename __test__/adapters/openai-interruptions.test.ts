import { Agent, Runner, RunState } from '@openai/agents'
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing'
import { createConversations, createMemoryStore, createSandbox } from 'sandkeep'
import { sandboxTool } from 'sandkeep/openai'
import { expect, test } from 'vitest'
import { key } from '../support/helpers'
import { ALLOWED, ASKS, ASKS_TWICE, shop } from './shop.mjs'

const runner = new Runner({ tracingDisabled: true })
const outputs = ({ newItems }) =>
  newItems.filter(({ type }) => type === 'tool_call_output_item').map(({ output }) => output)

let ids = 0
function agentOf(codeTool, ...turns) {
  const calls = turns.map((inputs) =>
    [inputs].flat().map((input) => functionCall('run_code', input, { callId: `call-${ids++}` })),
  )
  return new Agent({
    name: 'test',
    model: new ScriptedModel([...calls, [assistantMessage('Done.')]]),
    tools: [codeTool],
  })
}

/** Each agent is a new server's, and `answer` continues a run from its stored state. */
function servers() {
  const [{ options, effects }, store] = [shop(), createMemoryStore()]
  const agent = (...turns) =>
    agentOf(sandboxTool(createConversations(options, { key, store }), { conversationId: 'chat' }), ...turns)
  async function answer(paused, decide, ...turns) {
    const next = agent(...turns)
    const state = await RunState.fromString(next, paused.state.toString())
    decide(state, state.getInterruptions()[0])
    return runner.run(next, state)
  }
  return { effects, start: (...turns) => runner.run(agent(...turns), 'Go.'), answer }
}
const approve = (state, item) => state.approve(item)

test('an approval continues the script on another server, and one that comes again runs nothing', async () => {
  const { effects, start, answer } = servers()
  const paused = await start(ASKS)
  const unanswered = await answer(paused, () => {})
  expect([paused.interruptions.length, unanswered.interruptions.length, effects]).toEqual([1, 1, ['reserve']])
  expect(outputs(await answer(paused, approve, ALLOWED))).toEqual(['refunded 4000', 'refunded 90\n'])
  expect(outputs(await answer(paused, approve))).toEqual([expect.stringContaining('ALREADY_CLAIMED')])
  expect(effects).toEqual(['reserve', 'refund 4000', 'refund 90'])
})

test('after a rejection the next script is not run, and the one after it is', async () => {
  const { effects, start, answer } = servers()
  const result = await answer(await start(ASKS), (state, item) => state.reject(item), ASKS, [ALLOWED, ALLOWED], ALLOWED)
  expect(outputs(result)[1]).toMatch(/was not run.*not approved.*reserve/s)
  expect(effects).toEqual(['reserve', 'refund 90', 'refund 90', 'refund 90'])
})

test('a second call needs an interruption of its own', async () => {
  const { effects, start, answer } = servers()
  const second = await answer(await start(ASKS_TWICE), approve, { code: '' })
  expect([second.interruptions.length, effects]).toEqual([1, ['reserve', 'refund 4000']])
  expect(outputs(await answer(second, approve)).at(-1)).toBe('refunded 3000')
})

test('alwaysApprove approves no call that nobody saw', async () => {
  const { effects, start, answer } = servers()
  const paused = await start(ASKS)
  const always = (state, item) => state.approve(item, { alwaysApprove: true })
  expect(outputs(await answer(paused, always, { code: 'await refund({ cents: 3000 })' }))[1]).toContain(
    'APPROVAL_DENIED',
  )
  await answer(paused, always)
  expect(effects).toEqual(['reserve', 'refund 4000'])
})

test("a store's failure goes to the model, and the run goes on", async () => {
  const store = { get: () => Promise.reject(new Error('down')), set() {}, delete() {} }
  const codeTool = sandboxTool(createConversations({}, { key, store }), { conversationId: 'chat' })
  expect(outputs(await runner.run(agentOf(codeTool, ALLOWED), 'Go.'))).toEqual([
    expect.stringMatching(/STORE_FAILED.*down/),
  ])
})

test('a plain sandbox refuses a run with another context', async () => {
  const codeTool = sandboxTool(createSandbox())
  const run = (user) => runner.run(agentOf(codeTool, { code: 'return 1' }), 'Go.', { context: { user } })
  expect([outputs(await run('alice')), outputs(await run('alice'))]).toEqual([['1'], ['1']])
  await expect(run('bob')).rejects.toThrow('belongs to another conversation')
})

test('a call that is cancelled while it is saved is told of too', async () => {
  const [controller, map] = [new AbortController(), new Map()]
  const store = { get: (id) => map.get(id), set: (id, bytes) => (controller.abort(), map.set(id, bytes)), delete() {} }
  const codeTool = sandboxTool(createConversations({ tools: { pay: () => 1 } }, { key, store }), {
    conversationId: 'a',
  })
  await codeTool.execute({ code: 'await pay()' }, { signal: controller.signal })
  expect((await codeTool.execute({ code: 'await pay()' })).output).toMatch(/was not run.*pay/s)
})

test('a call that was cancelled is told of at the next one', async () => {
  const controller = new AbortController()
  const codeTool = sandboxTool(createSandbox({ tools: { pay: () => controller.abort() } }))
  const script = { code: 'await pay({ cents: 30 })' }
  await codeTool.execute(script, { signal: controller.signal })
  const both = await Promise.all([codeTool.execute(script), codeTool.execute(script)])
  expect(both.map(({ output }) => output)).toEqual(
    Array(2).fill(expect.stringMatching(/was not run.*pay\(\{"cents":30\}\)/s)),
  )
  expect((await codeTool.execute({ code: 'return 1' })).value).toBe(1)
})
