import { setImmediate } from 'node:timers/promises'
import { describe, expect, test, vi } from 'vitest'
import { attenuateToken, createMemoryStore, generateKeyPair, mintToken, param } from 'sandkeep'
import { inProcess } from '../support/helpers'
import { call, codes, echo, Gate, inAnHour, newRun, seeded } from './gate'

const amounts = (...list) => list.map((amount) => ({ amount }))
const gateWith = (capability, options = {}) =>
  Gate.create({ tools: { pay: echo }, capabilities: [{ pattern: 'pay', ...capability }], ...options })
const spent = async (gate) => (await gate.budgets()).map((budget) => budget.spent)

describe('maxTotal', () => {
  test('adds decimals exactly, and says what is left', async () => {
    const gate = gateWith({ maxTotal: { amount: 0.3 } })
    expect(await codes(gate, 'pay', amounts(0.1, 0.1))).toEqual(['ok', 'ok'])
    expect((await call(gate, 'pay', { amount: 0.2 })).message).toContain('amount is 0.2, but only 0.1 is left')
    expect(await codes(gate, 'pay', amounts(0.1, 1e-300, 0))).toEqual(['ok', 'BUDGET_EXHAUSTED', 'ok'])
  })

  test('is never refilled, and needs a number', async () => {
    expect(
      await codes(gateWith({ maxTotal: { amount: 10 } }), 'pay', amounts(10n ** 999n, 1e308, 10n, -10, 1, '0', null)),
    ).toEqual([
      'BUDGET_EXHAUSTED',
      'BUDGET_EXHAUSTED',
      'ok',
      'ok',
      'BUDGET_EXHAUSTED',
      'CONSTRAINT_VIOLATED',
      'CONSTRAINT_VIOLATED',
    ])
  })
})

test('only a call that reaches its tool costs anything', async () => {
  const pay = () => Promise.reject(new Error('declined'))
  const gate = gateWith(
    { constraints: [param('amount').lte(9)], maxCalls: 3, maxTotal: { amount: 8 } },
    { tools: { pay } },
  )
  expect(await gate.check('pay', { amount: 5 })).toEqual({ decision: 'allow' })
  expect(await codes(gate, 'pay', amounts(10, 5, 5))).toEqual([
    'CONSTRAINT_VIOLATED',
    'TOOL_FAILED',
    'BUDGET_EXHAUSTED',
  ])
  expect(await gate.check('pay', { amount: 5 })).toMatchObject({ decision: 'deny', code: 'BUDGET_EXHAUSTED' })
  expect(await gate.budgets()).toEqual([
    { pattern: 'pay', source: 'capabilities', kind: 'maxCalls', limit: 3, spent: 1, remaining: 2 },
    { pattern: 'pay', source: 'capabilities', kind: 'maxTotal', field: 'amount', limit: 8, spent: 5, remaining: 3 },
  ])
})

test('equal sandboxes have their own budgets; forks and delegates share', async () => {
  const [gate, twin] = [gateWith({ maxCalls: 2 }), gateWith({ maxCalls: 2 })]
  await call(gate.fork(), 'pay')
  await call(gate.delegate({ capabilities: [{ pattern: '**', maxCalls: 9 }] }), 'pay')
  expect([(await call(gate, 'pay')).code, (await call(twin, 'pay')).code]).toEqual(['BUDGET_EXHAUSTED', 'ok'])
})

test.each([
  ['throws', () => Promise.reject(new Error('down'))],
  ['answers out of form', () => true],
  ['refuses for no reason', () => ({ charged: false, spent: [0n] })],
])('a store that %s denies', async (_, charge) => {
  const gate = gateWith({ maxCalls: 1 }, { budgetStore: { charge, claim: () => true } })
  expect(await call(gate, 'pay')).toMatchObject({
    code: 'BUDGET_EXHAUSTED',
    message: 'pay was denied: the budget store failed.',
  })
})

test.each(['predicate', 'onApproval', 'charge'])('a run that ends during %s calls and spends nothing', async (step) => {
  const [run, store, pay] = [newRun(), createMemoryStore(), vi.fn()]
  const during =
    (name, work) =>
    async (...given) => {
      run.ended ||= name === step
      return work(...given)
    }
  const budgetStore = {
    claim: (id) => store.claim(id),
    charge: (charges) => during(charges[0].amount > 0n ? 'charge' : '', () => store.charge(charges))(),
  }
  const options = { tools: { pay }, budgetStore, onApproval: during('onApproval', () => true) }
  const gate = gateWith({ maxCalls: 1, predicate: during('predicate', () => 'ask') }, options)
  expect((await call(gate, 'pay', {}, run)).message).toContain('The run ended')
  expect([pay.mock.calls, await spent(gate)]).toEqual([[], [0]])
})

test('no interleaving overspends, loses a charge or denies what fits', async () => {
  const { privateKey, publicKey } = generateKeyPair()
  const sum = (list) => list.reduce((total, { amount }) => total + amount, 0)
  for (let seed = 0; seed < 30; seed++) {
    const { below, pick } = seeded(seed)
    const store = createMemoryStore()
    const dawdle = async () => {
      for (let turns = below(4); turns > 0; turns--) await setImmediate()
    }
    const charge = (charges) =>
      dawdle()
        .then(() => store.charge(charges))
        .finally(dawdle)
    const [total, childCalls, first, second] = [20 + below(60), below(6), below(8), below(8)]
    const token = mintToken({
      privateKey,
      expiresAt: inAnHour(),
      capabilities: [{ pattern: 'pay', maxTotal: { amount: total } }],
    })
    const paid = []
    const options = {
      tools: { pay: (input) => paid.push(input) },
      trustedKeys: [publicKey],
      budgetStore: { charge, claim: () => true },
    }
    const root = Gate.create({ ...options, token })
    const alternatives = [
      { pattern: 'pay', maxCalls: first, predicate: () => dawdle().then(() => true) },
      { pattern: 'pay', maxCalls: second },
    ]
    const gates = [
      root,
      Gate.create({
        ...options,
        token: attenuateToken(token, { capabilities: [{ pattern: '*', maxCalls: childCalls }] }),
      }),
      root.delegate({ capabilities: alternatives, token }),
    ]
    const inputs = Array.from({ length: 30 }, () => ({ amount: 1 + below(6), by: pick([0, 1, 2]) }))
    const results = await Promise.all(inputs.map((input) => call(gates[input.by], 'pay', input)))
    const count = (by) => paid.filter((input) => input.by === by).length
    const limits = [Infinity, childCalls, first + second]
    expect(sum(paid), `seed ${seed}`).toBeLessThanOrEqual(total)
    expect(await spent(gates[1])).toEqual([sum(paid), count(1)])
    expect(await spent(gates[2])).toEqual([sum(paid), Math.min(first, count(2)), Math.max(count(2) - first, 0)])
    inputs.forEach(({ amount, by }, index) => {
      expect(count(by)).toBeLessThanOrEqual(limits[by])
      if (results[index].code !== 'ok') expect(sum(paid) + amount > total || count(by) === limits[by]).toBe(true)
    })
  }
})

describe('the store in memory', () => {
  const one = (key, rest) => [{ key, amount: 1n, limit: 1n, ...rest }]

  test('forgets what has expired, and fails rather than forget the rest', () => {
    const store = createMemoryStore({ maxEntries: 3 })
    store.charge(one('live', { expiresAt: inAnHour() }))
    for (let index = 0; index < 10; index++)
      expect(store.charge(one(`old${index}`, { expiresAt: 1 })).charged).toBe(true)
    expect([store.claim('a'), store.claim('b')]).toEqual([true, true])
    expect(() => store.claim('c')).toThrow('full')
    expect([store.charge(one('live')).charged, store.claim('a')]).toEqual([false, false])
  })

  test('forgets the counters of a collected sandbox, unless a snapshot needs them', async () => {
    const printed = await inProcess(
      `import { createMemoryStore } from 'sandkeep'
      const store = createMemoryStore({ maxEntries: 3 })
      const charge = (key, holder) => store.charge([{ key, amount: 1n, limit: 1n, holder }]).charged
      globalThis.alive = { saved: false }
      charge('alive', alive), charge('saved', { saved: true }), charge('gone', { saved: false })
      await new Promise((resolve) => setTimeout(resolve))
      gc()
      console.log(charge('new', alive), charge('alive', alive), charge('saved', alive))`,
      ['--expose-gc'],
      { NO_COLOR: '1' },
    )
    expect(printed).toBe('true false false')
  })
})
