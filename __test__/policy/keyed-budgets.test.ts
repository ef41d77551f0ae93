import { afterEach, describe, expect, test, vi } from 'vitest'
import {
  attenuateToken,
  createMemoryStore,
  createSandbox,
  generateKeyPair,
  mintToken,
  param,
  restoreSandbox,
} from 'sandkeep'
import { approveAll, key } from '../support/helpers'
import { call, dawdling, echo, Gate, inAnHour, newRun, seeded } from './gate'

const perUser = (terms = {}) => ({
  pattern: 'pay',
  maxTotal: { amount: 200 },
  budget: { key: (context) => context.userId, per: 'day' },
  ...terms,
})
const optionsWith = (terms?, others = {}) => ({
  tools: { pay: echo },
  budgetStore: createMemoryStore(),
  capabilities: [perUser(terms)],
  ...others,
})
const pay = (gate, userId, amount) => call(gate, 'pay', { amount }, newRun({ userId }))
const ann = { context: { userId: 'ann' } }

function setTime(time: string) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(time) })
}
afterEach(() => vi.useRealTimers())

describe('a keyed budget', () => {
  test('is shared by sandboxes with one key, and says what is left and when it renews', async () => {
    setTime('2030-01-31T15:00:00Z')
    const options = optionsWith()
    await createSandbox(options).run('await pay({ amount: 150 })', ann)
    const sandbox = createSandbox(options)
    expect((await sandbox.check('pay', { amount: 60 }, ann)).message).toBe(
      'pay was denied: amount is 60, but only 50 is left of the budget for pay (total amount at most 200 per day), ' +
        'and it renews at 2030-02-01T00:00:00.000Z. Allowed: total amount at most 200 per day.',
    )
    expect(await sandbox.check('pay', { amount: 60 }, { context: { userId: 'bob' } })).toEqual({ decision: 'allow' })
    expect(await sandbox.budgets(ann)).toMatchObject([
      { key: 'ann', per: 'day', renewsAt: Date.UTC(2030, 1, 1), spent: 150, remaining: 50 },
    ])
    await expect(sandbox.budgets()).rejects.toThrow('budgets({ context })')
  })

  test.each([
    ['hour', '2030-12-31T23:00:00Z'],
    ['day', '2030-12-31T00:00:00Z'],
    ['month', '2030-12-01T00:00:00Z'],
  ])('renews each %s, and lets the store forget the old one', async (per, start) => {
    const budgetStore = createMemoryStore({ maxEntries: 1 })
    const gate = Gate.create(optionsWith({ budget: { key: 'all', per } }, { budgetStore }))
    const codes = []
    for (const time of [start, '2030-12-31T23:59:59.999Z', '2031-01-01T00:00:00.001Z']) {
      setTime(time)
      codes.push((await pay(gate, 'ann', 200)).code)
    }
    expect(codes).toEqual(['ok', 'BUDGET_EXHAUSTED', 'ok'])
  })

  test('without a period is never forgotten', async () => {
    const budgetStore = createMemoryStore({ maxEntries: 1 })
    const gate = Gate.create(optionsWith({ budget: { key: ({ userId }) => userId } }, { budgetStore }))
    await pay(gate, 'ann', 200)
    setTime('2099-01-01T00:00:00Z')
    await pay(gate, 'bob', 1)
    expect((await pay(gate, 'ann', 1)).message).toContain('only 0 is left')
  })

  test('is charged to the period in which the store answers', async () => {
    setTime('2030-01-01T23:59:59.999Z')
    const store = createMemoryStore()
    const charge = (charges) => (setTime('2030-01-02T00:00:00Z'), store.charge(charges))
    const gate = Gate.create(optionsWith({}, { budgetStore: { charge, claim: () => true } }))
    expect([(await pay(gate, 'ann', 200)).code, (await pay(gate, 'ann', 1)).code]).toEqual(['ok', 'BUDGET_EXHAUSTED'])
  })

  test('is not refilled by a change of its rules, its limit or its neighbours', async () => {
    const options = optionsWith()
    await pay(Gate.create(options), 'ann', 200)
    const capabilities = [
      perUser({ constraints: [param('amount').gt(500)], approval: true }),
      perUser({ constraints: [param('amount').lte(500)], maxTotal: { amount: 210 } }),
    ]
    expect((await pay(Gate.create({ ...options, capabilities }), 'ann', 11)).message).toContain('only 10 is left')
  })

  test.each([[undefined], [{}], [{ userId: 7 }], [{ userId: '' }], [{ userId: Promise.resolve('ann') }]])(
    'denies for the context %j, whatever comes after it',
    async (context) => {
      const gate = Gate.create(optionsWith({}, { capabilities: [perUser(), { pattern: 'pay' }] }))
      expect((await call(gate, 'pay', { amount: 1 }, newRun(context))).message).toContain('did not say whose budget')
    },
  )

  test('that a delegate repeats is charged once, up to the lower limit', async () => {
    const parent = Gate.create(optionsWith())
    const child = parent.delegate({ capabilities: [perUser({ maxTotal: { amount: 100 } })] })
    expect([(await pay(child, 'ann', 100)).code, (await pay(child, 'ann', 1)).code]).toEqual(['ok', 'BUDGET_EXHAUSTED'])
    expect(await child.budgets(ann.context)).toMatchObject([{ remaining: 100 }, { remaining: 0 }])
  })

  test("outlasts a token, and a token's holder cannot spend another's", async () => {
    const { privateKey, publicKey } = generateKeyPair()
    const options = { tools: { pay: echo }, budgetStore: createMemoryStore(), trustedKeys: [publicKey] }
    const capabilitiesOf = (user) => [perUser({ budget: { key: user } })]
    const mint = (user) => mintToken({ privateKey, capabilities: capabilitiesOf(user), expiresAt: inAnHour() })
    const payWith = async (token) => (await pay(Gate.create({ ...options, token }), '', 200)).code
    expect(await payWith(attenuateToken(mint('ann'), { capabilities: capabilitiesOf('bob') }))).toBe('ok')
    expect([await payWith(mint('ann')), await payWith(mint('bob'))]).toEqual(['BUDGET_EXHAUSTED', 'ok'])
    expect(() => mintToken({ privateKey, capabilities: [perUser()], expiresAt: 1 })).toThrow('as a string')
  })

  test('needs a chosen store, a limit and a known period', () => {
    const { budgetStore: _, ...withoutStore } = optionsWith()
    const storeRequired = expect.objectContaining({ code: 'STORE_REQUIRED' })
    expect(() => createSandbox(withoutStore)).toThrow(storeRequired)
    expect(() => createSandbox({ tools: { pay: echo } }).delegate({ capabilities: [perUser()] })).toThrow(storeRequired)
    expect(() => createSandbox(optionsWith({ maxTotal: {} }))).toThrow('limits nothing')
    for (const budget of [{ key: 'a', per: 'week' }, { per: 'day' }, { key: 'a', every: 'day' }, 'day']) {
      expect(() => createSandbox(optionsWith({ budget }))).toThrow('budget must be { key, per? }')
    }
  })
})

describe('calls that together pass a budget', () => {
  const threeAtOnce =
    'return (await Promise.allSettled([1, 2, 3].map(() => pay({ amount: 80 })))).map((one) => one.status)'

  test('are not all shown in a pause', async () => {
    const sandbox = createSandbox(optionsWith({ approval: true }))
    const paused = await sandbox.run(threeAtOnce, ann)
    expect(paused.pending).toHaveLength(2)
    expect((await sandbox.resume(approveAll(paused), ann)).value).toEqual(['fulfilled', 'fulfilled', 'rejected'])
  })

  test('are not all shown to onApproval, in any order of the store', async () => {
    for (let seed = 0; seed < 10; seed++) {
      const { budgetStore, dawdle } = dawdling(createMemoryStore(), seeded(seed).below)
      const onApproval = vi.fn(() => dawdle().then(() => true))
      const gate = Gate.create(optionsWith({ approval: true }, { budgetStore, onApproval }))
      const run = newRun(ann.context)
      const results = await Promise.all(
        Array.from({ length: 8 }, () => dawdle().then(() => call(gate, 'pay', { amount: 50 }, run))),
      )
      expect([onApproval.mock.calls.length, results.filter(({ code }) => code === 'ok').length]).toEqual([4, 4])
    }
  })

  test('hold nothing once they are refused or their run ends', async () => {
    const sandbox = createSandbox(optionsWith({ approval: true }))
    const both =
      'await Promise.all([pay({ amount: 150 }), pay({ amount: 60 }).catch((error) => console.log(error.message))])'
    const { pending } = await sandbox.run(`try { ${both} } catch { await pay({ amount: 200 }) }`, ann)
    const again = await sandbox.resume({ [pending[0].id]: false })
    expect(again.stdout).toMatch(/only 50 is left .* counting the calls that wait for approval/)
    expect(again.pending).toMatchObject([{ input: { amount: 200 } }])
    await sandbox.resume('abort')
    expect((await sandbox.run('await pay({ amount: 200 })', ann)).status).toBe('paused')
  })
})

test("a pause keeps its run's context, and a restored one is not used up for want of it", async () => {
  const options = optionsWith({ approval: true })
  const first = createSandbox(options)
  const second = await first.resume(
    approveAll(await first.run('await pay({ amount: 1 }); await pay({ amount: 2 })', ann)),
  )
  const restored = await restoreSandbox(await first.snapshot({ key }), { ...options, key })
  await expect(restored.resume(approveAll(second))).rejects.toThrow('resume(decisions, { context })')
  expect((await restored.resume(approveAll(second), ann)).status).toBe('ok')
  expect(await restored.budgets(ann)).toMatchObject([{ spent: 3 }])
})

test("an approval is not charged to another user, and outlasts a change to the policy's other budgets", async () => {
  const options = optionsWith({ approval: true })
  const sandbox = createSandbox(options)
  const decisions = approveAll(await sandbox.run('await pay({ amount: 1 })', ann))
  const bytes = await sandbox.snapshot({ key })
  const restore = (capabilities) => restoreSandbox(bytes, { ...options, capabilities, key })

  await expect(sandbox.resume(decisions, { context: { userId: 'manager' } })).rejects.toThrow('paused with')
  const managers = await restore([{ ...options.capabilities[0], budget: { key: 'manager' } }])
  await expect(managers.resume(decisions, ann)).rejects.toThrow('paused with')

  const wider = await restore([...options.capabilities, { pattern: '**', maxCalls: 9, budget: { key: 'everyone' } }])
  expect((await wider.resume(decisions, ann)).status).toBe('ok')
})

describe('releaseBudget', () => {
  const unavailable = new Error('503')
  let kept
  test.each([
    ['and a throw give the charge back', 0, (_, { releaseBudget }) => (releaseBudget(), Promise.reject(unavailable))],
    [
      'twice gives it back once',
      0,
      (_, { releaseBudget }) => (releaseBudget(), releaseBudget(), Promise.reject(unavailable)),
    ],
    ['and a result give nothing back', 50, (_, { releaseBudget }) => releaseBudget()],
    [
      'and a result that cannot cross give nothing back',
      50,
      (input, { releaseBudget }) => (releaseBudget(), (input.self = input)),
    ],
    ['after the throw gives nothing back', 50, (_, context) => ((kept = context), Promise.reject(unavailable))],
  ])('%s', async (_, cost, execute) => {
    const options = optionsWith()
    await pay(Gate.create(options), 'ann', 100)
    const gate = Gate.create({ ...options, tools: { pay: execute } })
    await pay(gate, 'ann', 50)
    kept?.releaseBudget()
    expect(await gate.budgets(ann.context)).toMatchObject([{ spent: 100 + cost }])
  })

  test("is only the tool's to call, and is audited", async () => {
    const onEvent = vi.fn()
    const tools = {
      pay: ({ amount }, context) => (amount === 1 && context.releaseBudget(), Promise.reject(unavailable)),
    }
    const predicate = (_, context) => (context.releaseBudget(), true)
    const gate = Gate.create(optionsWith({ predicate }, { tools, onEvent }))
    await pay(gate, 'ann', 1)
    await pay(gate, 'ann', 2)
    expect(await gate.budgets(ann.context)).toMatchObject([{ spent: 2 }])
    const results = onEvent.mock.calls.flat().filter(({ type }) => type === 'call.result')
    expect(results.map(({ released }) => released)).toEqual([true, undefined])
  })
})

test('a reason and a description reach the model', async () => {
  const predicate = ({ order }) => order === 'mine' || (order === 'yours' && { deny: 'not your order' })
  const capabilities = [{ pattern: 'pay', description: 'only your own orders', predicate }]
  const sandbox = createSandbox({ tools: { pay: echo }, capabilities })
  expect(sandbox.describe()).toContain('Allowed: only your own orders.')
  expect((await sandbox.run('await pay({ order: "yours" })')).output).toContain(
    'pay was denied: not your order. Allowed: only your own orders.',
  )
  expect((await sandbox.run('await pay({ order: "mine" })')).status).toBe('ok')
})

test('no order of parallel calls, pauses, restores, forks and delegates overspends a keyed budget', async () => {
  let denials = 0
  for (let seed = 0; seed < 40; seed++) {
    const { below, pick } = seeded(seed)
    const { budgetStore, dawdle } = dawdling(createMemoryStore(), below)
    const users = ['ann', 'bob']
    const paid = { ann: [0, 0], bob: [0, 0] }
    async function execute({ amount, isDown }, { context, releaseBudget }) {
      await dawdle()
      if (!isDown) return void (paid[context.userId][Number(amount > 10)] += amount)
      releaseBudget()
      throw new Error('503')
    }
    const limits = [20 + below(40), 30 + below(60)]
    const tier = (index, terms) =>
      perUser({ maxTotal: { amount: limits[index] }, budget: { key: ({ userId }) => userId }, ...terms })
    const capabilities = [
      tier(0, { constraints: [param('amount').lte(10)] }),
      tier(1, { constraints: [param('amount').gt(10)], approval: true }),
    ]
    const options = { tools: { pay: execute }, budgetStore, capabilities }
    const gates = [Gate.create(options)]
    const relatives = [
      () => Gate.create(options),
      (gate) => gate.fork(),
      (gate) => gate.delegate({ maxCalls: { pay: 5 } }),
      async (gate) => Gate.create(options, await gate.exportState()),
    ]
    async function step() {
      await dawdle()
      const gate = pick(gates)
      if (below(5) === 0) return void gates.push(await pick(relatives)(gate))
      const run = newRun({ userId: pick(users) })
      const first = await call(gate, 'pay', { amount: 1 + below(20), isDown: below(4) === 0 }, run)
      const last = first.code === 'ask' ? await first.decide(below(4) > 0, await pick(relatives)(gate), run) : first
      denials += Number(last.code === 'BUDGET_EXHAUSTED')
    }
    await Promise.all(Array.from({ length: 60 }, step))
    for (const userId of users) {
      const spent = (await gates[0].budgets({ userId })).map((budget) => budget.spent)
      expect(spent, `seed ${seed}`).toEqual(paid[userId])
      for (const index of [0, 1]) expect(spent[index], `seed ${seed}`).toBeLessThanOrEqual(limits[index])
    }
  }
  expect(denials).toBeGreaterThan(200)
})
