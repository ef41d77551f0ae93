import { setTimeout } from 'node:timers/promises'
import { createConversations, createFileStore, createMemoryStore, replay } from 'sandkeep'
import { sandboxTool } from 'sandkeep/openai'
import { describe, expect, test, vi } from 'vitest'
import { deferred, inProcess, key, shell, temporaryFolder } from '../support/helpers'

/** A plain store whose `set` fails while it is `down`. */
function plainStore() {
  const map = new Map()
  return {
    down: false,
    get: (id) => map.get(id),
    set(id, bytes) {
      if (this.down) throw new Error('the database is down')
      map.set(id, bytes)
    },
    delete: (id) => map.delete(id),
  }
}

function ownBudgetStore() {
  const { charge, claim } = createMemoryStore()
  return { charge, claim }
}

describe.each([
  ['the default store', () => ({})],
  ['a store of ours', () => ({ budgetStore: createMemoryStore() })],
  ["the application's own", () => ({ budgetStore: ownBudgetStore() })],
])('a plain store, with budgets in %s', (_, chosen) => {
  function shop() {
    const [store, paid] = [plainStore(), []]
    const refund = ({ cents, breaks = false }) => ((store.down = breaks), paid.push(cents))
    const options = { tools: { refund }, maxCalls: { refund: 2 }, ...chosen() }
    const open = () => createConversations(options, { key, store })
    return { store, paid, open, send: (code) => sandboxTool(open(), { conversationId: 'chat' }).execute({ code }) }
  }

  test('loses no file of turns that overlap', async () => {
    const { open } = shop()
    await Promise.all([
      open().use('chat', (sandbox) => sandbox.run('sleep 0.05; echo x > report', shell)),
      open().use('chat', (sandbox) => sandbox.fs.writeFile('upload', 'x')),
    ])
    expect(await open().use('chat', (sandbox) => sandbox.fs.readdir('.'))).toEqual(['report', 'upload'])
  })

  test('that fails to save tells the effects twice, runs nothing meanwhile, and refills no budget', async () => {
    const { store, paid, send } = shop()
    const failed = await send('await refund({ cents: 30, breaks: true })')
    expect(failed.error.code).toBe('STORE_FAILED')
    expect(failed.output).toMatch(/the database is down.*refund\(\{"cents":30,/s)
    store.down = false
    expect((await send('await refund({ cents: 30 })')).output).toMatch(
      /was not run.*refund\(\{"cents":30,.*may not have been kept/s,
    )
    expect((await send('await refund({ cents: 1 }); await refund({ cents: 2 })')).error.code).toBe('BUDGET_EXHAUSTED')
    expect(paid).toEqual([30, 1])
  })

  test('that fails to save makes `use` reject with the effects', async () => {
    const { store, open, send } = shop()
    const error = await open()
      .use('chat', (sandbox) => sandbox.run('await refund({ cents: 5, breaks: true })'))
      .catch((e) => e)
    expect([error.code, error.message, error.cause.message]).toEqual([
      'STORE_FAILED',
      expect.stringContaining('refund({"cents":5'),
      'the database is down',
    ])
    store.down = false
    expect((await send('1')).output).toMatch(/was not run.*refund\(\{"cents":5/s)
  })
})

test('a conversation that another process stored needs a chosen store', async () => {
  const printed = await inProcess(`import { createConversations } from 'sandkeep'
    const store = new Map()
    await createConversations({}, { key: '${key}', store }).use('chat', (sandbox) => sandbox.fs.writeFile('a', ''))
    console.log(Buffer.from(store.get('chat')).toString('base64'))`)
  const store = new Map([['chat', Buffer.from(printed, 'base64')]])
  const list = (options) =>
    createConversations(options, { key, store }).use('chat', (sandbox) => sandbox.fs.readdir('.'))
  await expect(list({})).rejects.toMatchObject({ code: 'STORE_REQUIRED' })
  expect(await list({ budgetStore: createMemoryStore() })).toEqual(['a'])
})

test('budgets go by the id within a chosen store, and unrelated conversations under the default one share none', async () => {
  const spend = (options, id) =>
    createConversations({ tools: { pay: () => 1 }, maxCalls: { pay: 1 }, ...options }).use(id, async (sandbox) => {
      return (await sandbox.run('await pay()')).status
    })
  const chosen = { budgetStore: createMemoryStore() }
  expect([await spend(chosen, 'a'), await spend(chosen, 'a'), await spend(chosen, 'b')]).toEqual(['ok', 'error', 'ok'])
  expect([await spend({}, 'a'), await spend({}, 'a')]).toEqual(['ok', 'ok'])
})

test('a turn that stalls past its lease can neither call a tool nor overwrite the turn after it', async () => {
  const folder = temporaryFolder()
  const [entered, go, pay] = [deferred(), deferred(), vi.fn()]
  const conversations = createConversations({ tools: { pay } }, { key, store: createFileStore(folder) })
  const stalled = conversations.use('chat', async (sandbox) => {
    entered.resolve()
    await go.promise
    await sandbox.run('fs.writeFileSync("stale", ""); await pay()')
  })
  await entered.promise
  await inProcess(`import { createConversations, createFileStore } from 'sandkeep'
    const now = Date.now
    Date.now = () => now() + 60_000
    await createConversations({}, { key: '${key}', store: createFileStore('${folder}') })
      .use('chat', (sandbox) => sandbox.fs.writeFile('fresh', ''))`)
  go.resolve()
  await expect(stalled).rejects.toThrow('taken the conversation over')
  expect(pay).not.toHaveBeenCalled()
  expect(await conversations.use('chat', (sandbox) => sandbox.fs.readdir('.'))).toEqual(['fresh'])
})

test.each([[undefined], [{ key, store: new Map() }]])(
  'a tool and onResult can use their own conversation',
  async (persistence) => {
    const write = (name) => conversations.use('chat', (sandbox) => sandbox.fs.writeFile(name, name))
    const tools = {
      fetch_report: () => write('report'),
      nest: () => conversations.use('chat', (sandbox) => sandbox.run('1')),
      quit: () => conversations.end('chat'),
    }
    const conversations = createConversations({ tools }, persistence)
    const { value } = await sandboxTool(conversations, {
      conversationId: 'chat',
      onResult: () => write('seen'),
    }).execute({
      code: `await fetch_report()
      return [fs.readFileSync('report', 'utf8'), await nest().catch((e) => e.message), await quit().catch((e) => e.message)]`,
    })
    expect(value).toEqual([
      'report',
      expect.stringContaining('cannot wait'),
      expect.stringContaining('cannot be ended'),
    ])
    expect(await conversations.use('chat', (sandbox) => sandbox.fs.readdir('.'))).toEqual(['report', 'seen'])
  },
)

test('with a store, each turn gives a recording, and `record` without a place for them is refused', async () => {
  const recordings = []
  const onRecording = (id, recording) => recordings.push([id, recording])
  const conversations = createConversations({ record: true }, { key, store: new Map(), onRecording })
  const results = []
  for (const code of ['const n = Math.random(); return n', 'return n * 2']) {
    results.push(['chat', [await conversations.use('chat', (sandbox) => sandbox.run(code))]])
  }
  expect(await Promise.all(recordings.map(async ([id, bytes]) => [id, await replay(bytes)]))).toEqual(results)
  expect(() => createConversations({ record: true }, { key, store: new Map() })).toThrow('onRecording')
})

test('idleMs keeps a stored sandbox in memory until another server changes it, and ends one with no store', async () => {
  const store = createMemoryStore()
  const [warm, other] = [60_000, 0].map((idleMs) => createConversations({}, { key, store, idleMs }))
  const idOf = (conversations) => conversations.use('chat', (sandbox) => sandbox.id)
  expect(await idOf(warm)).toBe(await idOf(warm))
  await other.use('chat', (sandbox) => sandbox.fs.writeFile('new', ''))
  expect(await warm.use('chat', (sandbox) => sandbox.fs.readdir('.'))).toEqual(['new'])

  const brief = createConversations({}, { idleMs: 5 })
  const sandbox = await brief.use('chat', (lent) => lent)
  await setTimeout(20)
  await vi.waitFor(() => expect(sandbox.run('1')).rejects.toMatchObject({ code: 'DISPOSED' }))
})

test('audit events name their conversation', async () => {
  const events = []
  const conversations = createConversations({ onEvent: (event) => events.push(event) }, { key, store: new Map() })
  for (const code of ['1', '2']) await conversations.use('chat', (sandbox) => sandbox.run(code))
  expect(events.map(({ conversationId }) => conversationId)).toEqual(Array(4).fill('chat'))
})
