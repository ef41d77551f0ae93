// What every store of ours must do.

import { randomBytes, randomUUID } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { createConversations, createMemoryStore, createSandbox, restoreSandbox } from 'sandkeep'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { seeded } from '../policy/gate'
import { approveAll, inProcess, key, shell } from '../support/helpers'
import { connect } from './connect.mjs'
import { useServer } from './servers'

describe.each(['memory', 'file', 'redis', 'ioredis', 'postgres'])('the store through %s', (kind) => {
  const address = useServer(kind)
  const connections = []
  let first, second
  beforeAll(async () => {
    connections.push(await connect(address, { timeoutMs: 30_000 }), await connect(address, { timeoutMs: 30_000 }))
    first = connections[0].store
    second = kind === 'memory' ? first : connections[1].store
  })
  afterAll(() => Promise.all(connections.map(({ close }) => close())))

  test('charges all or none, exactly', async () => {
    const totals = { a: 0n, b: 0n, c: 0n }
    const { below, pick } = seeded(1)
    for (let step = 0; step < 120; step++) {
      const charges = ['a', 'b', 'c'].slice(below(3)).map((name) => ({
        key: name,
        amount: BigInt(below(1000) - 400) * 10n ** BigInt(pick([0, 3, 17, 30])),
        limit: 10n ** BigInt(pick([3, 20, 33, 33])),
      }))
      const spent = charges.map((one) => totals[one.key])
      const charged = charges.every(({ amount, limit }, index) => amount <= 0n || spent[index] + amount <= limit)
      expect(await pick([first, second]).charge(charges), `step ${step}`).toEqual({ charged, spent })
      for (const { key: name, amount } of charged ? charges : []) {
        totals[name] = totals[name] + amount > 0n ? totals[name] + amount : 0n
      }
    }
  })

  test('admits just as many parallel charges and claims as fit', async () => {
    const both = (work) =>
      Promise.all(Array.from({ length: 30 }, (_, index) => work(index % 2 ? first : second, index)))
    const pair = ['x', 'y'].map((name) => ({ key: name, amount: 1n, limit: 11n }))
    const receipts = await both((store, index) => store.charge(index % 3 ? pair : pair.toReversed()))
    expect(receipts.filter(({ charged }) => charged)).toHaveLength(11)
    expect((await both((store) => store.claim('one'))).filter(Boolean)).toHaveLength(1)
  })

  test('keeps a keyed budget exact over two processes, with releases', async () => {
    const payAll = `async (budgetStore) => {
      const pay = ({ isDown }, { releaseBudget }) => { if (isDown) { releaseBudget(); throw new Error('503') } }
      const capabilities = [{ pattern: 'pay', maxTotal: { amount: 1 }, budget: { key: (context) => context.user } }]
      const sandbox = createSandbox({ tools: { pay }, budgetStore, capabilities })
      const script = \`await Promise.allSettled([1, 2, 3, 4, 5, 6, 7, 8].map((n) => pay({ amount: 0.1, isDown: n < 3 })))
        for (let n = 0; n < 10; n++) await pay({ amount: 0.1 })\`
      const { calls } = await sandbox.run(script, { context: { user: 'ann' } })
      return calls.filter(({ status }) => status === 'ok').length
    }`
    const source = `import { createSandbox } from 'sandkeep'
      import { connect } from './__test__/stores/connect.mjs'
      const { store, close } = await connect(${JSON.stringify(address)}, { timeoutMs: 30_000 })
      const counts = await Promise.all([store, store].map(${payAll}))
      process.stdout.write(String(counts[0] + counts[1]))
      await close()`
    const counts = await Promise.all(Array.from({ length: kind === 'memory' ? 1 : 2 }, () => inProcess(source)))
    expect(counts.reduce((total, count) => total + Number(count), 0)).toBe(10)
  })

  test('keeps a label from an older snapshot', async () => {
    const options = {
      tools: { read: () => 1, send: () => 2 },
      labels: { read: ['untrusted'] },
      capabilities: [{ pattern: 'read' }, { pattern: 'send', unless: ['untrusted'] }],
    }
    const sandbox = createSandbox({ ...options, budgetStore: first })
    const older = await restoreSandbox(await sandbox.snapshot({ key }), { ...options, key, budgetStore: second })
    expect((await older.run('await send()')).status).toBe('ok')
    await sandbox.run('await read()')
    expect((await older.run('await send()')).error.message).toContain('labelled untrusted')
  })

  test('keeps bytes under any id', async () => {
    const ids = ['a/../b', 'A/../B', 'nul\0', "'; DROP TABLE sandkeep; --", 'é'.repeat(5000)]
    const values = ids.map((_, index) => randomBytes(index * 1000 + 1))
    for (const [index, id] of ids.entries()) await first.set(id, values[index])
    expect(await Promise.all(ids.map((id) => second.get(id)))).toEqual(values)
    await second.delete(ids[0])
    expect([await first.get(ids[0]), await first.get(ids[1])]).toEqual([undefined, values[1]])
  })

  test('lets one of many resumptions continue a pause, whatever they decide', async () => {
    const shipped = []
    const tools = { pay: { needsApproval: true, execute: () => 'paid' }, ship: () => void shipped.push('ship') }
    const sandbox = createSandbox({ tools, budgetStore: first })
    const paused = await sandbox.run('tool pay; tool ship', shell)
    const bytes = await sandbox.snapshot({ key })
    const results = await Promise.all(
      [true, false, true, false].map(async (answer, index) => {
        const copy = await restoreSandbox(bytes, { key, tools, budgetStore: index % 2 ? first : second })
        return copy.resume({ [paused.pending[0].id]: answer })
      }),
    )
    expect(results.filter(({ error }) => error?.code === 'ALREADY_CLAIMED')).toHaveLength(3)
    expect((await sandbox.resume(approveAll(paused))).error.code).toBe('ALREADY_CLAIMED')
    expect(shipped).toEqual(['ship'])
  })

  test("keeps a conversation's files and budgets, and forgets the files at its end", async () => {
    const id = randomUUID()
    const options = { tools: { pay: () => 'paid' }, maxCalls: { pay: 1 } }
    const [here, there] = [first, second].map((store) => createConversations(options, { key, store }))
    const upload = randomBytes(300_000)
    await here.use(id, async (sandbox) => (await sandbox.fs.writeFile('upload', upload), sandbox.run('await pay()')))
    const seen = await there.use(id, async (sandbox) => [
      await sandbox.fs.readFile('upload'),
      await sandbox.check('pay'),
    ])
    expect([Buffer.compare(seen[0], upload), seen[1].code]).toEqual([0, 'BUDGET_EXHAUSTED'])

    const moved = new Map([[id, await first.get(id)]])
    const elsewhere = createConversations({ ...options, budgetStore: createMemoryStore() }, { key, store: moved })
    expect((await elsewhere.use(id, (sandbox) => sandbox.fs.stat('upload'))).size).toBe(300_000)

    await here.end(id)
    expect(await second.get(id)).toBeUndefined()
    const after = await there.use(id, async (sandbox) => [
      await sandbox.fs.readdir('.'),
      (await sandbox.check('pay')).code,
    ])
    expect(after).toEqual([[], 'BUDGET_EXHAUSTED'])
  })

  test.skipIf(kind === 'memory')('makes a turn wait for one in another process', async () => {
    const id = randomUUID()
    const other = inProcess(`import { createConversations } from 'sandkeep'
      import { connect } from './__test__/stores/connect.mjs'
      const { store, close } = await connect(${JSON.stringify(address)}, { timeoutMs: 30_000 })
      await createConversations({}, { key: '${key}', store }).use('${id}', async (sandbox) => {
        await store.set('started ${id}', new Uint8Array(1))
        await sandbox.run('sleep 0.4; echo x > report', { language: 'shell' })
      })
      await close()`)
    while (!(await first.get(`started ${id}`))) await Promise.race([setTimeout(10), other])
    const conversations = createConversations({}, { key, store: first })
    await conversations.use(id, (sandbox) => sandbox.fs.writeFile('upload', 'x'))
    await other
    expect(await conversations.use(id, (sandbox) => sandbox.fs.readdir('.'))).toEqual(['report', 'upload'])
  })
})
