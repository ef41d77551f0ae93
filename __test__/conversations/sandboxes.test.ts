import { createConversations, createSandbox } from 'sandkeep'
import { sandboxTool } from 'sandkeep/openai'
import { expect, test } from 'vitest'
import { key } from '../support/helpers'

const conversationId = ({ context }) => context
const COUNT = { code: 'globalThis.n = (globalThis.n ?? 0) + 1; return n' }

test.each([
  ['in memory', undefined],
  ['in a store', { key, store: new Map() }],
])('each conversation has a sandbox of its own, %s', async (_, persistence) => {
  const conversations = createConversations({}, persistence)
  const tool = sandboxTool(conversations, { conversationId })
  const count = async (context) => (await tool.execute(COUNT, { context })).value
  expect(await Promise.all(['a', 'a', 'b', 'a'].map(count))).toEqual([1, 2, 1, 3])
  await conversations.end('a')
  expect([await count('a'), await count('b')]).toEqual([1, 2])
  await expect(count(undefined)).rejects.toThrow('needs a conversationId')
})

test("one conversation's snapshot does not open as another's", async () => {
  const store = new Map()
  const conversations = createConversations({}, { key, store })
  await conversations.use('a', (sandbox) => sandbox.fs.writeFile('secret', ''))
  store.set('b', store.get('a'))
  await expect(conversations.use('b', () => {})).rejects.toMatchObject({ code: 'INVALID_SNAPSHOT' })
})

test('a plain sandbox refuses a second conversation, unless it is shared on purpose', async () => {
  const sandbox = createSandbox()
  await sandboxTool(sandbox, { conversationId: 'a' }).execute(COUNT)
  await expect(sandboxTool(sandbox, { conversationId: 'b' }).execute(COUNT)).rejects.toThrow('another conversation')
  expect((await sandboxTool(sandbox, { conversationId: 'b', shared: true }).execute(COUNT)).value).toBe(2)
})

test('a tool for one language takes no other', async () => {
  const tool = sandboxTool(createSandbox(), { language: 'shell' })
  expect([tool.name, Object.keys(tool.parameters.properties)]).toEqual(['run_shell', ['code']])
  expect((await tool.execute({ code: 'echo hi' })).output).toBe('hi\n')
  await expect(tool.execute({ code: '1', language: 'javascript' })).rejects.toThrow('language must be shell')
})
