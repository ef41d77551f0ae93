// A pause is continued once, and the default store vouches only for what this process made.

import {
  attenuateToken,
  createMemoryStore,
  createSandbox,
  generateKeyPair,
  mintToken,
  replay,
  restoreSandbox,
} from 'sandkeep'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { approveAll, inProcess, key, shell } from '../support/helpers'

function shop(extra = {}) {
  const effects = []
  const tools = { pay: { needsApproval: true, execute: () => effects.push('pay') }, ship: () => effects.push('ship') }
  return { effects, options: { tools, ...extra } }
}

async function pausedCopies(options, count) {
  const sandbox = createSandbox(options)
  const paused = await sandbox.run('tool pay; tool ship', shell)
  const bytes = await sandbox.snapshot({ key })
  const copies = await Promise.all(Array.from({ length: count }, () => restoreSandbox(bytes, { key, ...options })))
  return { id: paused.pending[0].id, copies }
}

describe('a pause', () => {
  test.each([
    ['a yes', (id) => ({ [id]: true }), ['pay', 'ship']],
    ['a no', (id) => ({ [id]: false }), ['ship']],
    ['an abort', () => 'abort', []],
    ['no decision', () => ({}), []],
  ])('that has had %s takes no other answer, in any copy', async (_, answer, expected) => {
    const { effects, options } = shop()
    const { id, copies } = await pausedCopies(options, 3)
    await copies[0].resume(answer(id))
    const later = [await copies[1].resume({ [id]: true }), await copies[2].resume('abort')]
    expect(later.map(({ error }) => error.code)).toEqual(['ALREADY_CLAIMED', 'ALREADY_CLAIMED'])
    expect(effects).toEqual(expected)
    expect((await copies[1].run('return 1')).value).toBe(1)
  })

  test('that is answered again in its own sandbox, or a later snapshot of it, leaves the next pause waiting', async () => {
    const { effects, options } = shop()
    const sandbox = createSandbox(options)
    const first = await sandbox.run('await pay(); await pay()')
    const second = await sandbox.resume(approveAll(first))
    const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key, ...options })
    for (const each of [sandbox, restored]) {
      expect((await each.resume(approveAll(first))).error.code).toBe('ALREADY_CLAIMED')
      expect(each.pending).toEqual(second.pending)
    }
    expect(effects).toEqual(['pay'])
  })

  test('that is older than its store remembers is refused', async () => {
    const { effects, options } = shop({ budgetStore: createMemoryStore({ retentionMs: 60_000 }) })
    const { id, copies } = await pausedCopies(options, 1)
    vi.setSystemTime(Date.now() + 60_000)
    onTestFinished(() => vi.useRealTimers())
    const { error } = await copies[0].resume({ [id]: true })
    expect([error.code, error.message, effects]).toEqual([
      'ALREADY_CLAIMED',
      expect.stringContaining('retentionMs'),
      [],
    ])
  })

  test('still waits after its store has failed, and the audit trail says so', async () => {
    const [budgetStore, events] = [createMemoryStore(), []]
    const { effects, options } = shop({ budgetStore, onEvent: (event) => events.push(event) })
    const { id, copies } = await pausedCopies(options, 1)
    vi.spyOn(budgetStore, 'claim').mockRejectedValueOnce(new Error('down'))
    await expect(copies[0].resume({ [id]: true })).rejects.toMatchObject({ code: 'STORE_FAILED' })
    expect([effects, events.at(-1)]).toMatchObject([[], { type: 'run.refused', code: 'STORE_FAILED', callIds: [id] }])
    await copies[0].resume({ [id]: true })
    expect(effects).toEqual(['pay', 'ship'])
  })

  test('that was refused as claimed replays as such', async () => {
    const { id, copies } = await pausedCopies(shop({ record: true }).options, 2)
    await copies[0].resume({ [id]: true })
    const refused = await copies[1].resume({ [id]: true })
    expect((await replay(await copies[1].recording())).at(-1)).toEqual(refused)
  })
})

describe('without a chosen store', () => {
  const REFUSED = { code: 'STORE_REQUIRED', message: expect.stringContaining('budgetStore: createFileStore(') }
  const tools = { pay: () => 'paid' }
  const [asking, budgeted] = [[{ pattern: 'pay', approval: true }], [{ pattern: 'pay', maxCalls: 2 }]]

  test("another process's snapshot opens only if it has no pause and no budgets", async () => {
    const printed = await inProcess(`import { createSandbox } from 'sandkeep'
      for (const capabilities of ${JSON.stringify([asking, budgeted, [{ pattern: 'pay' }]])}) {
        const sandbox = createSandbox({ tools: { pay: () => 'paid' }, capabilities })
        await sandbox.run('await pay()')
        console.log(Buffer.from(await sandbox.snapshot({ key: '${key}' })).toString('base64'))
      }`)
    const [paused, spent, plain] = printed.split('\n').map((line) => Buffer.from(line, 'base64'))
    await expect(restoreSandbox(paused, { key, tools, capabilities: asking })).rejects.toMatchObject(REFUSED)
    await expect(restoreSandbox(spent, { key, tools, capabilities: budgeted })).rejects.toMatchObject(REFUSED)
    expect((await restoreSandbox(plain, { key, tools, capabilities: [] })).pending).toEqual([])
    const chosen = await restoreSandbox(paused, { key, tools, capabilities: asking, budgetStore: createMemoryStore() })
    expect((await chosen.resume(approveAll(chosen))).status).toBe('ok')
  })

  test('a pause that was made under a chosen store does not open', async () => {
    const sandbox = createSandbox({ tools, capabilities: asking, budgetStore: createMemoryStore() })
    await sandbox.run('await pay()')
    const bytes = await sandbox.snapshot({ key })
    await expect(restoreSandbox(bytes, { key, tools, capabilities: asking })).rejects.toMatchObject(REFUSED)
  })

  test("a token's budgets count only if this process made them", async () => {
    const { privateKey, publicKey } = generateKeyPair()
    const grant = (capabilities) => ({ privateKey, capabilities, expiresAt: Date.now() + 3_600_000 })
    const printed = await inProcess(`import { mintToken } from 'sandkeep'
      for (const grant of ${JSON.stringify([grant(budgeted), grant([{ pattern: 'pay' }])])}) console.log(mintToken(grant))`)
    const [limited, unlimited] = printed.split('\n')
    const open = (token, more) => createSandbox({ tools, token, trustedKeys: [publicKey], ...more })
    const refusal = expect.objectContaining(REFUSED)
    expect(() => open(limited)).toThrow(refusal)
    expect(() => open(attenuateToken(limited, { capabilities: budgeted }))).toThrow(refusal)
    expect(() => open(unlimited).delegate({ token: limited })).toThrow(refusal)

    const usable = [
      open(limited, { budgetStore: createMemoryStore() }),
      open(attenuateToken(unlimited, { capabilities: budgeted })),
      open(mintToken(grant(budgeted))),
    ]
    for (const sandbox of usable) expect(await sandbox.budgets()).toMatchObject([{ remaining: 2 }])
  })
})
