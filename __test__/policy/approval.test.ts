import { readFileSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { createMemoryStore, param, tool } from 'sandkeep'
import { call, codes, echo, Gate } from './gate'

const tools = { pay: echo, other: echo }
const asking = [{ pattern: 'pay', approval: true, maxCalls: 1 }]
const restore = async (gate, options) => Gate.create({ tools, ...options }, await gate.exportState())
const spent = async (gate) => (await gate.budgets()).map((budget) => budget.spent)

describe('onApproval', () => {
  test('only true approves', async () => {
    const onApproval = async ({ input }) => (input.answer === 'throw' ? Promise.reject(new Error()) : input.answer)
    const answers = ['true', 1, {}, false, undefined, 'throw', true].map((answer) => ({ answer }))
    expect(await codes(Gate.create({ tools, capabilities: asking, onApproval }), 'pay', answers)).toEqual([
      ...Array(6).fill('APPROVAL_DENIED'),
      'ok',
    ])
  })

  test('cannot change the input, and budgets are checked again afterwards', async () => {
    const onApproval = vi.fn(async ({ input }) => Boolean((input.amount = 999)))
    const gate = Gate.create({ tools, capabilities: asking, onApproval })
    const results = await Promise.all([call(gate, 'pay', { amount: 1 }), call(gate, 'pay', { amount: 2 })])
    expect(results).toMatchObject([{ value: { amount: 1 } }, { code: 'BUDGET_EXHAUSTED' }])
    await call(gate, 'pay')
    expect(onApproval).toHaveBeenCalledTimes(2)
  })
})

test("no capability skips a tool's own flag", async () => {
  const flagged = { pay: tool({ needsApproval: async ({ amount }) => amount.valueOf() > 5, execute: echo }) }
  for (const policy of [{}, { capabilities: [{ pattern: 'pay', approval: false, predicate: () => 'allow' }] }]) {
    const gate = Gate.create({ tools: flagged, ...policy })
    expect(await codes(gate, 'pay', [{ amount: 1 }, { amount: 9 }, {}])).toEqual(['ok', 'ask', 'CONSTRAINT_VIOLATED'])
    expect(gate.mayPause).toBe(true)
  }
  expect([Gate.create({ tools }).mayPause, Gate.create({ tools: flagged, onApproval: echo }).mayPause]).toEqual([
    false,
    false,
  ])
})

describe('a paused call', () => {
  test('gets exactly the input that was shown, with its types', async () => {
    let ticks = 0
    const inputSchema = z.object({
      cents: z.number().transform((dollars) => dollars * 100),
      nonce: z.number().default(() => Math.random()),
      at: z.date().default(() => new Date(++ticks)),
      tags: z.array(z.string()).transform((tags) => new Set(tags)),
    })
    const execute = vi.fn()
    const gate = Gate.create({ tools: { pay: tool({ inputSchema, needsApproval: true, execute }) } })
    const { value, decide } = await call(gate, 'pay', { cents: 5, tags: ['a'] })
    await decide(true)
    expect(execute.mock.calls[0][0]).toStrictEqual({
      cents: 500,
      nonce: value.nonce,
      at: new Date(1),
      tags: new Set(['a']),
    })
  })

  test('meets the policy of the moment at which it is approved', async () => {
    const gate = Gate.create({ tools, capabilities: asking })
    const { decide } = await call(gate, 'pay', { amount: 50 })
    const stricter = await restore(gate, { capabilities: [{ pattern: 'pay', constraints: [param('amount').lte(5)] }] })
    expect((await decide(true, stricter)).code).toBe('CONSTRAINT_VIOLATED')
  })
})

describe('a restore', () => {
  const small = { pattern: 'pay', constraints: [param('amount').lte(5)], maxCalls: 3 }
  const large = { pattern: 'pay', maxTotal: { amount: 100 } }
  const options = { capabilities: [small, large], maxCalls: { pay: 10 } }
  const used = async (more = {}) => {
    const gate = Gate.create({ tools, ...options, ...more })
    await codes(gate, 'pay', [{ amount: 1 }, { amount: 1 }, { amount: 40 }])
    return gate
  }

  test('shares budgets, without counting twice', async () => {
    const gate = await used()
    const restored = await restore(gate, options)
    await call(gate, 'pay', { amount: 10 })
    await call(restored, 'pay', { amount: 1 })
    expect([await spent(gate), await spent(restored)]).toEqual([
      [3, 50, 5],
      [3, 50, 5],
    ])
  })

  test('carries what was spent into a fresh store, once', async () => {
    const [gate, budgetStore] = [await used(), createMemoryStore()]
    const copies = await Promise.all([1, 2, 3].map(() => restore(gate, { ...options, budgetStore })))
    const results = await Promise.all(copies.map((copy) => call(copy, 'pay', { amount: 30 })))
    expect(results.filter(({ code }) => code === 'ok')).toHaveLength(2)
    expect(await spent(copies[0])).toEqual([2, 100, 5])
  })

  test('keeps each budget with its capability when the list is edited', async () => {
    const capabilities = [{ pattern: 'other' }, large, { ...small, constraints: [param('amount').lte(4)], maxCalls: 1 }]
    const restored = await restore(await used(), { capabilities, budgetStore: createMemoryStore() })
    expect(await restored.budgets()).toMatchObject([{ spent: 40 }, { spent: 2, remaining: 0 }])
    expect(await spent(await restore(restored, { ...options, budgetStore: createMemoryStore() }))).toEqual([2, 40, 3])
  })

  test('needs a policy if it was made under one', async () => {
    const refusal = { code: 'INVALID_SNAPSHOT' }
    await expect(restore(await used(), {})).rejects.toMatchObject(refusal)
    await expect(restore(await used(), { maxCalls: { pay: 1 } })).rejects.toMatchObject(refusal)
    await expect(restore(Gate.create({ tools, maxCalls: { pay: 1 } }), { maxCalls: {} })).rejects.toMatchObject(refusal)
    expect(() => Gate.create({ tools }, '{"version":2}')).toThrow('version 2')
  })

  test("keeps a delegate's links, and denies what its predicate would judge", async () => {
    const capabilities = [
      { pattern: 'pay', maxCalls: 2 },
      { pattern: 'other', predicate: () => true },
      { pattern: 'other' },
    ]
    const child = Gate.create({ tools }).delegate({ capabilities })
    await call(child, 'pay')
    const restored = await restore(await restore(child, {}), {
      tools: { ...tools, extra: echo },
      budgetStore: createMemoryStore(),
    })
    expect(await codes(restored, 'pay', [{}, {}])).toEqual(['ok', 'BUDGET_EXHAUSTED'])
    expect([(await call(restored, 'other')).code, (await call(restored, 'extra')).code]).toEqual([
      'CONSTRAINT_VIOLATED',
      'NOT_GRANTED',
    ])
  })

  test('reads the state of version 1', async () => {
    const state = readFileSync(new URL('samples/state-1.json', import.meta.url), 'utf8')
    const gate = Gate.create({ tools, capabilities: [large], budgetStore: createMemoryStore() }, state)
    expect(await gate.budgets()).toMatchObject([
      { source: 'capabilities', spent: 2.5 },
      { source: 'delegate', spent: 1 },
    ])
    expect((await gate.check('pay', { amount: 6 })).code).toBe('CONSTRAINT_VIOLATED')
  })
})
