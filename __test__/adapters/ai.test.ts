import { createConversations, createSandbox } from 'sandkeep'
import { fromTools, sandboxTool } from 'sandkeep/ai'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { key } from '../support/helpers'
import { majors, toolTexts } from './ai-chat'
import { ALLOWED, ASKS, ASKS_TWICE, DENIED, shop } from './shop.mjs'

describe.each(majors)('ai $major', ({ major, ai, scripted, chat }) => {
  test('the model corrects a denied call; it reads the output, and the app the whole result', async () => {
    const { options, effects } = shop()
    const sandbox = createSandbox(options)
    const [model, progress] = [scripted(DENIED, ALLOWED), []]
    const session = chat(model, () => sandboxTool(sandbox, { onCall: ({ status }) => progress.push(status) }))
    expect(await session.send()).toEqual([expect.stringMatching(/CONSTRAINT_VIOLATED.*cents.*5000/s), 'refunded 90\n'])
    expect(model.doGenerateCalls[0].tools[0]).toMatchObject({
      description: sandbox.describe(),
      inputSchema: { required: ['code', 'language'] },
    })
    expect(session.result.steps[1].toolResults[0].output).toMatchObject({ status: 'ok', calls: [{ tool: 'refund' }] })
    expect([effects, progress]).toEqual([['refund 90'], ['started', 'denied', 'started', 'ok']])
  })

  test('an approval continues the stored run in a later request, and cannot be used twice', async () => {
    const { options, effects } = shop()
    const store = new Map()
    const makeTool = () => sandboxTool(createConversations(options, { key, store }), { conversationId: 'chat-1' })
    const session = chat(scripted(ASKS), makeTool)
    await session.send()
    expect(effects).toEqual(['reserve'])
    const asked = session.messages.length
    expect(await session.answer(true)).toEqual(['refunded 4000'])

    const model = scripted()
    await ai.generateText({ model, messages: session.messages.slice(0, asked + 1), tools: { run_code: makeTool() } })
    expect(toolTexts(model.doGenerateCalls[0].prompt)).toEqual([expect.stringContaining('No script waits')])
    expect(effects).toEqual(['reserve', 'refund 4000'])
  })

  test('after a refusal the model cannot continue the script, and is told what had taken effect', async () => {
    const { options, effects } = shop()
    const sandbox = createSandbox(options)
    const session = chat(scripted(ASKS, { code: '' }, ALLOWED), () => sandboxTool(sandbox))
    await session.send()
    const seen = await session.answer(false)
    expect(seen.slice(1)).toEqual([expect.stringMatching(/not approved.*taken effect:\n {2}reserve/s), 'refunded 90\n'])
    expect(effects).toEqual(['reserve', 'refund 90'])
  })

  test('a second call in one script needs an approval of its own', async () => {
    const { options, effects } = shop()
    const sandbox = createSandbox(options)
    const session = chat(scripted(ASKS_TWICE, { code: '' }), () => sandboxTool(sandbox))
    await session.send()
    expect(await session.answer(true)).toEqual([expect.stringContaining('call this tool again')])
    expect(effects).toEqual(['reserve', 'refund 4000'])
    expect((await session.answer(true)).at(-1)).toBe('refunded 3000')
    expect(effects).toEqual(['reserve', 'refund 4000', 'refund 3000'])
  })

  test('a parallel script does not cancel the one that waits', async () => {
    const sandbox = createSandbox(shop().options)
    const session = chat(scripted([ASKS, ALLOWED]), () => sandboxTool(sandbox))
    await session.send()
    expect((await session.answer(true)).toSorted()).toEqual([expect.stringContaining('was not run'), 'refunded 4000'])
  })

  test("approval works through useChat's messages", async () => {
    const { options, effects } = shop()
    const conversations = createConversations(options, { key, store: new Map() })
    const model = scripted(ASKS)
    async function post(messages) {
      const tools = { run_code: sandboxTool(conversations, { conversationId: 'chat-1' }) }
      const result = ai.streamText({
        model,
        tools,
        messages: await ai.convertToModelMessages(messages, { tools }),
        stopWhen: ai.stepCountIs(9),
      })
      let reply
      const message = messages.find(({ role }) => role === 'assistant')
      for await (reply of ai.readUIMessageStream({ message, stream: result.toUIMessageStream() }));
      return JSON.parse(JSON.stringify(reply))
    }
    const question = { id: '1', role: 'user', parts: [{ type: 'text', text: 'Go.' }] }
    const reply = await post([question])
    const part = reply.parts.find(({ state }) => state === 'approval-requested')
    Object.assign(part, { state: 'approval-responded', approval: { ...part.approval, approved: true } })
    const { parts } = await post([question, reply])
    expect(parts.find(({ type }) => type === 'tool-run_code')).toMatchObject({
      state: 'output-available',
      output: { output: 'refunded 4000' },
    })
    expect(toolTexts(model.doStreamCalls.at(-1).prompt)).toEqual(['refunded 4000'])
    expect(effects).toEqual(['reserve', 'refund 4000'])
  })

  test.runIf(major === 7)('approving the code tool automatically approves no nested call', async () => {
    const { options, effects } = shop()
    const sandbox = createSandbox(options)
    const session = chat(scripted(ASKS), () => sandboxTool(sandbox), { toolApproval: { run_code: 'approved' } })
    expect(await session.send()).toEqual([expect.stringContaining('APPROVAL_DENIED')])
    expect(effects).toEqual(['reserve'])
  })

  test("the abort signal and the framework's options reach a nested tool", async () => {
    const controller = new AbortController()
    let seen
    const hang = ai.tool({
      inputSchema: z.object({}),
      execute: (_, options) => new Promise(() => ((seen = options), controller.abort())),
    })
    const sandbox = createSandbox({ tools: fromTools({ hang }) })
    const session = chat(scripted({ code: 'await hang({})' }), () => sandboxTool(sandbox), {
      abortSignal: controller.signal,
      experimental_context: 'mine',
    })
    await session.send().catch(() => {})
    expect([seen.abortSignal.aborted, seen.messages[0].content]).toEqual([true, 'Go.'])
    expect(major === 6 ? seen.experimental_context : 'context' in seen).toBe(major === 6 ? 'mine' : true)
  })

  test('imported tools keep their schemas and approval flags, and their results are unwrapped', async () => {
    const count = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
    const tools = fromTools({
      double: ai.tool({ inputSchema: z.object({ n: z.number().transform((n) => n * 2) }), execute: ({ n }) => n }),
      wrapped: ai.tool({
        inputSchema: ai.zodSchema(z.object({ n: z.number() })),
        execute: () => '{"id":12345678901234567890}',
      }),
      plain: ai.tool({
        inputSchema: ai.jsonSchema(count),
        execute: () => ({ content: [{ type: 'text', text: 'no' }], isError: true }),
      }),
      streams: ai.tool({
        inputSchema: z.object({}),
        execute: async function* () {
          yield* [1, 2]
        },
      }),
      risky: ai.tool({ inputSchema: ai.jsonSchema(count), needsApproval: ({ n }) => n > 1, execute: () => 'done' }),
    })
    const sandbox = createSandbox({ tools })
    const { value } =
      await sandbox.run(`const calls = [double({ n: 2 }), wrapped({ n: 1 }), wrapped({}), plain({ n: 1 }), plain({}), streams({}), risky({ n: 1 })]
      return Promise.all(calls.map((call) => call.catch((error) => error.code)))`)
    expect(value).toEqual([
      4,
      { id: 12345678901234567890n },
      'INVALID_INPUT',
      'TOOL_FAILED',
      'INVALID_INPUT',
      2,
      'done',
    ])
    expect(sandbox.describe()).toMatch(/wrapped\(.*n: number/)
    expect((await sandbox.run('await risky({ n: 2 })')).status).toBe('paused')
    expect(() => fromTools({ client: ai.tool({ inputSchema: z.object({}) }) })).toThrow('client cannot be imported')
  })
})
