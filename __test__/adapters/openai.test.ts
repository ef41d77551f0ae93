import { Agent, Runner, tool } from '@openai/agents'
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing'
import { createSandbox } from 'sandkeep'
import { fromTools, sandboxTool } from 'sandkeep/openai'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { ALLOWED, ASKS, DENIED, shop } from './shop.mjs'

async function outputsOf(codeTool, inputs, options) {
  const turns = inputs.map((input, index) => [functionCall('run_code', input, { callId: `call-${index}` })])
  const agent = new Agent({
    name: 'test',
    model: new ScriptedModel([...turns, [assistantMessage('Done.')]]),
    tools: [codeTool],
  })
  const { newItems } = await new Runner({ tracingDisabled: true }).run(agent, 'Go.', options)
  return newItems.filter(({ type }) => type === 'tool_call_output_item').map(({ output }) => output)
}

test('the Agents SDK goes through bad arguments, a denial, a success and an approval', async () => {
  const { options, effects } = shop()
  const codeTool = sandboxTool(createSandbox({ ...options, onApproval: () => true }))
  expect(await outputsOf(codeTool, [{ script: 1 }, DENIED, ALLOWED, ASKS])).toEqual([
    expect.stringContaining('takes { "code"'),
    expect.stringContaining('CONSTRAINT_VIOLATED'),
    'refunded 90\n',
    'refunded 4000',
  ])
  expect(effects).toEqual(['refund 90', 'reserve', 'refund 4000'])
})

test("imported tools get the run's context, and keep their approval and their errors", async () => {
  const define = (name, execute, more) =>
    tool({ name, description: '', parameters: z.object({ n: z.number() }), execute, ...more })
  const tools = fromTools([
    define('who', (_, { context }) => JSON.stringify(context)),
    define('fails', () => Promise.reject(new Error('no'))),
    define('risky', () => 'done', { needsApproval: true }),
    define('off', () => 'done', { isEnabled: false }),
  ])
  const code = `const calls = [who({ n: 1 }), who({}), fails({ n: 1 }), risky({ n: 1 }), off({ n: 1 })]
    return Promise.all(calls.map((call) => call.catch((error) => error.code)))`
  const [output] = await outputsOf(sandboxTool(createSandbox({ tools, onApproval: () => false })), [{ code }], {
    context: { user: 'u1' },
  })
  expect(JSON.parse(output)).toEqual([{ user: 'u1' }, 'INVALID_INPUT', 'TOOL_FAILED', 'APPROVAL_DENIED', 'TOOL_FAILED'])
  expect(() => fromTools([define('guarded', () => '', { inputGuardrails: [{ name: 'g', run: () => {} }] })])).toThrow(
    'guardrails',
  )
})

test('function definitions go both ways', async () => {
  const definition = { name: 'add', parameters: { type: 'object', properties: { a: { type: 'number' } } } }
  const tools = fromTools([{ type: 'function', function: definition }], { add: ({ a }) => a + 1 })
  const codeTool = sandboxTool(createSandbox({ tools }))
  const { type, ...rest } = JSON.parse(JSON.stringify(codeTool))
  expect([type, ...Object.keys(rest)]).toEqual(['function', 'name', 'description', 'parameters', 'strict'])
  expect(codeTool.chatDefinition()).toEqual({ type, function: rest })
  expect((await codeTool.execute('{"code":"return add({ a: 1 })"}')).output).toBe('2')
  expect(() => fromTools([definition])).toThrow('add cannot be imported')
})
