import * as ai7 from 'ai'
import { MockLanguageModelV3 as Model7 } from 'ai/test'
import * as ai6 from 'ai6'
import { MockLanguageModelV3 as Model6 } from 'ai6/test'
import { createConversations, createSandbox } from 'sandkeep'
import { fromTools, sandboxTool } from 'sandkeep/ai'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { key } from '../support/helpers'
import { ALLOWED, ASKS, ASKS_TWICE, DENIED, shop } from './shop.mjs'

describe.each([
  [7, ai7, Model7],
  [6, ai6, Model6],
])('ai %i', (major, ai, Model) => {
  let ids = 0
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
  const toCall = (input) => ({
    type: 'tool-call',
    toolCallId: `call-${++ids}`,
    toolName: 'run_code',
    input: JSON.stringify(input),
  })

  /** A model that makes these calls, one turn for each input or array of inputs, and then stops. */
  function scripted(...turns) {
    const next = () => {
      const content = turns.length > 0 ? [turns.shift()].flat().map(toCall) : []
      return { content, finishReason: { unified: content.length > 0 ? 'tool-calls' : 'stop' }, usage, warnings: [] }
    }
    const doStream = async () => {
      const { content, ...end } = next()
      return { stream: ai.simulateReadableStream({ chunks: [...content, { type: 'finish', ...end }] }) }
    }
    return new Model({ doGenerate: async () => next(), doStream })
  }

  const toolTexts = (prompt) =>
    prompt
      .flatMap(({ role, content }) => (role === 'tool' ? content : []))
      .map(({ output }) => output.value ?? output.type)

  /** A chat whose `send` and `answer` resolve to the tool results that the model has seen. */
  function chat(model, makeTool, extra = {}) {
    const messages = []
    const state = { send: () => turn({ role: 'user', content: 'Go.' }), answer, messages, result: undefined }
    async function turn(message) {
      messages.push(message)
      state.result = await ai.generateText({
        model,
        messages,
        tools: { run_code: makeTool() },
        stopWhen: ai.stepCountIs(9),
        ...extra,
      })
      messages.push(...(state.result.responseMessages ?? state.result.response.messages))
      return toolTexts(model.doGenerateCalls.at(-1).prompt)
    }
    function answer(approved) {
      const requests = state.result.content.filter(({ type }) => type === 'tool-approval-request')
      expect(requests).toHaveLength(1)
      return turn({
        role: 'tool',
        content: [{ type: 'tool-approval-response', approvalId: requests[0].approvalId, approved }],
      })
    }
    return state
  }

  test('the model corrects a denied call; it reads the output, and the app the whole result', async () => {
    const { options, effects } = shop()
    const sandbox = createSandbox(options)
    const [model, progress] = [scripted(DENIED, ALLOWED), []]
    const session = chat(model, () => sandboxTool(sandbox, { onCall: ({ status }) => progress.push(status) }))
    expect(await session.send()).toEqual([expect.stringMatching(/CONSTRAINT_VIOLATED.*cents.*5000/s), 'refunded 90\n'])
    expect(model.doGenerateCalls[0].tools[0]).toMatchObject({
      description: sandbox.describe(),
      inputSchema: { required: ['code'] },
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
      output: { value: 'refunded 4000' },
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
