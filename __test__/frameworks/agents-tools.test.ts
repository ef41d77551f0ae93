import { Agent, RunContext, Runner, tool } from '@openai/agents'
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing'
import { createRequire } from 'node:module'
import { createSandbox, restoreSandbox } from 'sandkeep'
import { fromTools, sandboxTool } from 'sandkeep/openai'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { approveAll, key } from '../support/helpers'
import { BASE64, IMAGE, outcomes, PNG } from './support.mjs'

const require = createRequire(import.meta.url)
const define = (name, fields, more = {}, make = tool) =>
  make({ name, description: '', parameters: z.object(fields), execute: (input) => input, ...more })
const call = (tools, calls, options = {}) =>
  outcomes(fromTools(tools), calls, { context: new RunContext({}), ...options })

function mailTool(make = tool) {
  const sent = []
  const needsApproval = async (_, { to }) => to === 'ceo@example.com'
  const execute = ({ to }) => (sent.push(to), 'sent')
  return { sent, mail: define('mail', { to: z.string().trim().toLowerCase() }, { needsApproval, execute }, make) }
}

test.each([
  ['import', () => ({ tool, fromTools })],
  ['require', () => ({ ...require('@openai/agents'), ...require('sandkeep/openai') })],
])('approval is judged on the value that zod has transformed, with the SDK loaded by %s', async (_, load) => {
  const loaded = load()
  const { mail, sent } = mailTool(loaded.tool)
  const sandbox = createSandbox({ tools: loaded.fromTools([mail]) })
  const paused = await sandbox.run('await mail({ to: "A@example.com" }); await mail({ to: " CEO@example.com" })')
  expect([paused.pending?.[0].input, sent]).toEqual([{ to: 'ceo@example.com' }, ['a@example.com']])
  await sandbox.resume(approveAll(paused))
  expect(sent).toEqual(['a@example.com', 'ceo@example.com'])
})

test('rules judge what the tool gets: defaults are filled in, and transforms are applied once', async () => {
  const pay = define('pay', { cents: z.number().overwrite((dollars) => dollars * 100), fee: z.number().default(7) })
  const constraints = { pay: { cents: '<=5000', fee: '<=5' } }
  expect(
    await call([pay], 'pay({ cents: 40, fee: 1 }), pay({ cents: 60, fee: 1 }), pay({ cents: 1 })', { constraints }),
  ).toEqual([
    { cents: 4000, fee: 1 },
    expect.stringMatching(/^CONSTRAINT_VIOLATED.*cents/),
    expect.stringMatching(/^CONSTRAINT_VIOLATED.*fee/),
  ])
})

test('a default that differs each time reaches the tool as the approver saw it, after a restore too', async () => {
  let count = 0
  const tools = fromTools([define('pay', { id: z.number().default(() => ++count) }, { needsApproval: true })])
  const sandbox = createSandbox({ tools })
  const paused = await sandbox.run('return Promise.all([pay({}), pay({})])')
  const shown = paused.pending.map(({ input }) => input)
  expect(shown[0]).not.toEqual(shown[1])
  const restored = await restoreSandbox(await sandbox.snapshot({ key }), { tools, key })
  expect((await restored.resume(approveAll(paused))).value).toEqual(shown)
})

test('a tool whose parser is out of reach runs only on an input that its schema leaves as it was judged', async () => {
  const { mail, sent } = mailTool()
  const wrapped = { ...mail, invoke: (...args) => mail.invoke(...args) }
  expect(await call([wrapped], 'mail({ to: "a@example.com" }), mail({ to: "CEO@example.com" })')).toEqual([
    'sent',
    expect.stringMatching(/^TOOL_FAILED.*mail was not called/),
  ])
  expect(sent).toEqual(['a@example.com'])
})

test('a tool in the shape that early versions of the SDK made is refused', () => {
  const { mail } = mailTool()
  delete mail.customDataExtractor
  expect(() => fromTools([mail])).toThrow('0.19 or later')
})

test('a schema that cannot be used is reported at import, and an amount in cents fits its multiple', async () => {
  const parameters = { type: 'object', properties: { a: { $ref: '#/$defs/missing' } } }
  expect(() => fromTools([define('broken', {}, { parameters, strict: false })])).toThrow(
    /broken cannot be imported.*missing/,
  )
  expect(await call([define('pay', { amount: z.number().multipleOf(0.01) })], 'pay({ amount: 19.99 })')).toEqual([
    { amount: 19.99 },
  ])
})

test('optional fields may be left out, and the description says so', async () => {
  const nested = z.object({ tag: z.string().nullable() }).optional()
  const find = define('find', {
    q: z.string(),
    limit: z.number().optional(),
    page: z.number().default(1),
    note: z.string().nullable(),
    nested,
  })
  expect(
    await call(
      [find],
      'find({ q: "a" }), find({ q: "a", limit: null, nested: {} }), find({}), find({ q: "a", limit: 2n ** 64n })',
    ),
  ).toEqual([
    { q: 'a', page: 1, note: null },
    { q: 'a', page: 1, note: null, nested: { tag: null } },
    expect.stringMatching(/^INVALID_INPUT.*q/),
    expect.stringMatching(/^INVALID_INPUT.*limit is an integer too large/),
  ])
  expect(createSandbox({ tools: fromTools([find]) }).describe()).toMatch(/q: string[^]*limit\?:/)
})

test('the description has the output schema, and speaks of approval only where there is any', () => {
  const describe = (more) => createSandbox({ tools: fromTools([define('total', {}, more)]) }).describe()
  expect(describe({ outputSchema: z.object({ cents: z.number() }) })).toContain('Promise<{ cents: number }>')
  expect(describe({})).not.toMatch(/needs? approval\./i)
  expect(describe({ needsApproval: true })).toContain('Needs approval')
  expect(describe({ needsApproval: async () => false })).toContain('May need approval')
})

test('a timeout and a throw fail the call, whatever text the application makes of them', async () => {
  const never = () => new Promise(() => {})
  const fail = () => Promise.reject(new Error('secret'))
  const tools = [
    define('slow', {}, { execute: never, timeoutMs: 5 }),
    define('worded', {}, { execute: never, timeoutMs: 5, timeoutErrorFunction: () => 'later' }),
    define('own', {}, { execute: fail, errorFunction: () => 'The bank is closed.' }),
    define('plain', {}, { execute: fail }),
    define('quick', {}, { execute: () => 'paid', timeoutMs: 50_000, errorFunction: () => 'no' }),
  ]
  expect(await call(tools, 'slow(), worded(), own(), plain(), quick()')).toEqual([
    expect.stringMatching(/^TOOL_FAILED.*timed out after 5 ms/),
    expect.stringMatching(/^TOOL_FAILED.*timed out/),
    expect.stringMatching(/^TOOL_FAILED.*The bank is closed\.$/),
    expect.stringMatching(/^TOOL_FAILED(?!.*secret)/),
    'paid',
  ])
})

test("the SDK's text, image and file outputs become values", async () => {
  const outputs = [
    { type: 'text', text: '{"a":1}' },
    { type: 'image', image: { data: PNG, mediaType: 'image/png' } },
    { type: 'image', image: `data:image/png;base64,${BASE64}` },
    { type: 'file', file: { data: BASE64, mediaType: 'application/pdf', filename: 'a.pdf' } },
    { type: 'image', image: 'https://example.com/a.png' },
  ]
  expect(await call([define('get', {}, { execute: () => outputs })], 'get()')).toEqual([
    [
      { a: 1 },
      IMAGE,
      IMAGE,
      { type: 'file', mediaType: 'application/pdf', bytes: BASE64, filename: 'a.pdf' },
      outputs[4],
    ],
  ])
})

test('isEnabled gets the agent that is calling, also after a handoff', async () => {
  const wipe = define('wipe', {}, { isEnabled: ({ agent }) => agent.name === 'admin', execute: () => 'wiped' })
  const tools = [sandboxTool(createSandbox({ tools: fromTools([wipe]) }))]
  const script = (callId) => [
    functionCall('run_code', { code: 'return wipe().catch((error) => error.message)' }, { callId }),
  ]
  const admin = new Agent({
    name: 'admin',
    tools,
    model: new ScriptedModel([script('b'), [assistantMessage('Done.')]]),
  })
  const model = new ScriptedModel([script('a'), [functionCall('transfer_to_admin', {}, { callId: 'h' })]])
  const { newItems } = await new Runner({ tracingDisabled: true }).run(
    new Agent({ name: 'desk', tools, model, handoffs: [admin] }),
    'Go.',
  )
  const outputs = newItems.filter(({ type }) => type === 'tool_call_output_item').map(({ output }) => output)
  expect(outputs).toEqual([expect.stringContaining('wipe is not enabled'), 'wiped'])
})
