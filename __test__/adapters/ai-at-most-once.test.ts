// On the AI SDK: no effect twice, none unapproved, and no sandbox for two users.

import { setTimeout } from 'node:timers/promises'
import { createConversations, createMemoryStore, createSandbox } from 'sandkeep'
import { sandboxTool } from 'sandkeep/ai'
import { describe, expect, test } from 'vitest'
import { key } from '../support/helpers'
import { majors, toolTexts } from './ai-chat'
import { ALLOWED, ASKS, shop } from './shop.mjs'

const TOLD_OF_90 = /was not run.*taken effect:\n {2}refund\(\{"cents":90\}\)/s

describe.each(majors)('ai $major', ({ major, ai, scripted, chat }) => {
  const generate = (model, run_code, more) =>
    ai.generateText({ model, tools: { run_code }, prompt: 'Go.', stopWhen: ai.stepCountIs(9), maxRetries: 0, ...more })
  const lastSeen = (model) => toolTexts(model.doGenerateCalls.at(-1).prompt)

  function stored(options) {
    const store = createMemoryStore()
    const conversations = () => createConversations(options, { key, store })
    return { conversations, makeTool: () => sandboxTool(conversations(), { conversationId: 'chat' }) }
  }

  test('a retry after a refusal runs nothing, and is told what was paid', async () => {
    const events = []
    const { options, effects } = shop()
    const script = { code: 'await refund({ cents: 90 }); await refund({ cents: 900 })' }
    const session = chat(
      scripted(script, script),
      stored({ ...options, onEvent: (event) => events.push(event) }).makeTool,
    )
    await session.send()
    expect((await session.answer(false, 'too much')).at(-1)).toMatch(TOLD_OF_90)
    expect(effects).toEqual(['refund 90'])
    expect(events.find(({ type }) => type === 'call.approval')).toMatchObject({ approved: false, reason: 'too much' })
  })

  test('a refusal before any effect costs no turn', async () => {
    const { options } = shop()
    const session = chat(scripted({ code: 'await refund({ cents: 900 })' }, ALLOWED), stored(options).makeTool)
    await session.send()
    expect((await session.answer(false)).at(-1)).toMatch(/not approved.*This script:\nrefunded 90/s)
  })

  test.each(['length', 'content-filter', 'error'])('a turn that ends with %s repeats nothing', async (finish) => {
    const { options, effects } = shop()
    await generate(scripted({ ...ALLOWED, finish }), sandboxTool(createSandbox({ tools: options.tools })))
    expect(effects).toEqual([])

    const mayPause = sandboxTool(createSandbox(options))
    await generate(scripted({ ...ALLOWED, finish }), mayPause)
    const model = scripted([ALLOWED, ALLOWED], { code: 'return 1' })
    await generate(model, mayPause)
    expect(lastSeen(model)).toEqual([expect.stringMatching(TOLD_OF_90), expect.stringMatching(TOLD_OF_90), '1'])
    expect(effects).toEqual(['refund 90'])
  })

  test.each(['stored', 'plain'])(
    'a request that fails after its script is told of it when it is tried again: %s',
    async (kind) => {
      const { options, effects } = shop()
      const sandbox = createSandbox({ tools: options.tools })
      const makeTool = kind === 'plain' ? () => sandboxTool(sandbox) : stored({ tools: options.tools }).makeTool
      const request = { prompt: undefined, messages: [{ role: 'user', content: 'Go.' }] }
      const same = { ...ALLOWED, id: 'call_0' }
      await expect(generate(scripted(same, new Error('overloaded')), makeTool(), request)).rejects.toThrow('overloaded')
      const model = scripted(same, { id: 'call_0', code: 'return 1' })
      await generate(model, makeTool(), request)
      expect([lastSeen(model), effects]).toEqual([[expect.stringMatching(TOLD_OF_90), '1'], ['refund 90']])
    },
  )

  test('scripts of one turn, and of turns whose results arrived, all run', async () => {
    const { options, effects } = shop()
    await generate(scripted([ALLOWED, ALLOWED], ALLOWED), stored(options).makeTool())
    expect(effects).toHaveLength(3)
  })

  test.runIf(major === 7)("the SDK's timeout for a tool ends the script", async () => {
    const { options, effects } = shop()
    const sandbox = createSandbox({
      tools: { ...options.tools, slow: (_, { signal }) => setTimeout(30_000, 0, { signal }) },
    })
    const model = scripted({ code: 'await slow(); await refund({ cents: 1 })' })
    await generate(model, sandboxTool(sandbox), { timeout: { toolMs: 100 } })
    expect([lastSeen(model), effects]).toEqual([[expect.stringContaining('ABORTED')], []])
  })

  test('stored decisions edit one call and refuse another', async () => {
    const { options, effects } = shop()
    const { conversations, makeTool } = stored(options)
    const code =
      'return Promise.all([4000, 3000, 2000].map((cents) => refund({ cents }).catch((error) => error.message)))'
    const session = chat(scripted({ code }), makeTool)
    await session.send()
    const [first, second] = await conversations().pending('chat')
    await conversations().decide('chat', { [first.id]: { approved: true, input: { cents: 1000 } } })
    await conversations().decide('chat', { [second.id]: { approved: false, reason: 'a duplicate' } })
    await conversations().decide('chat', { [second.id]: true })
    await expect(conversations().decide('chat', { other: true })).rejects.toThrow('No pending call')
    expect((await session.answer(true))[0]).toMatch(/refunded 1000.*a duplicate.*refunded 2000.*edited/s)
    expect(effects).toEqual(['refund 1000', 'refund 2000'])
  })

  test('an old yes does not approve a later question that has the same id', async () => {
    const { options, effects } = shop()
    const { makeTool } = stored(options)
    const same = { ...ASKS, id: 'call_0' }
    const session = chat(scripted(same, same), makeTool)
    await session.send()
    const asked = session.messages.length
    await session.answer(true)
    await generate(scripted(), makeTool(), { prompt: undefined, messages: session.messages.slice(0, asked + 1) })
    expect(effects).toEqual(['reserve', 'refund 4000', 'reserve'])
  })

  test.each(['I am Bob.', 'Hello.'])(
    'a plain sandbox refuses a second user who says %j, and keeps the first',
    async (words) => {
      const tool = sandboxTool(createSandbox())
      const read = { code: 'cat payslip', language: 'shell' }
      const alice = chat(
        scripted({ id: 'call_0', code: 'echo 90000 > payslip', language: 'shell' }, [], read),
        () => tool,
      )
      await alice.send('Hello.')
      const seen = await chat(scripted({ ...read, id: 'call_0' }, read), () => tool).send(words)
      expect(seen).toEqual(Array(2).fill(expect.stringContaining('belongs to another conversation')))
      alice.messages.splice(0, Infinity, ...structuredClone(alice.messages))
      expect((await alice.send('Read it.')).at(-1)).toBe('90000\n')
    },
  )

  test('the browser gets what the model saw, unless the application asks for more', async () => {
    const code = 'await lookup({ token: "sec" + "ret" }); return 1'
    async function sent(options) {
      const tools = { run_code: sandboxTool(createSandbox({ tools: { lookup: () => 0 } }), options) }
      return ai
        .streamText({ model: scripted({ code }), tools, prompt: 'Go.' })
        .toUIMessageStreamResponse()
        .text()
    }
    expect(await sent({})).toContain('"output":{"status":"ok","output":"1"')
    expect(await sent({})).not.toContain('secret')
    expect(await sent({ sendWholeResult: true })).toContain('{"token":"secret"}')
  })
})
