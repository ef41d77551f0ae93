import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { param, tool } from 'sandkeep'
import { call, codes, echo, Gate, newRun } from './gate'

const tools = { pay: echo, 'crm.users.list': echo, 'crm/users/delete': echo, crm: echo, 'get-weather': echo }
const granted = async (gate) => JSON.parse(await gate.catalog()).map(({ name }) => name)
const amounts = (...list) => list.map((amount) => ({ amount }))

describe('patterns', () => {
  test.each([
    [undefined, Object.keys(tools)],
    [[], []],
    [['crm/users/list'], ['crm.users.list']],
    [['crm.*'], []],
    [['crm.*.*'], ['crm.users.list', 'crm/users/delete']],
    [['crm/**'], ['crm.users.list', 'crm/users/delete', 'crm']],
    [['*'], ['pay', 'crm', 'get-weather']],
    [['**.delete'], ['crm/users/delete']],
  ])('%j grants %j', async (patterns, names) => {
    const gate = Gate.create({ tools, ...(patterns && { capabilities: patterns.map((pattern) => ({ pattern })) }) })
    expect(await granted(gate)).toEqual(names)
    for (const name of Object.keys(tools))
      expect((await call(gate, name)).code).toBe(names.includes(name) ? 'ok' : 'NOT_GRANTED')
  })

  test('a broad grant never undoes a narrow rule, in any order or spelling', async () => {
    const capabilities = [{ pattern: '**' }, { pattern: 'get-weather', constraints: [param('amount').lte(1)] }]
    for (const list of [capabilities, capabilities.toReversed()]) {
      const gate = Gate.create({ tools, toolHandler: () => 'handled', capabilities: list })
      for (const name of ['get-weather', 'get_weather']) {
        expect(await codes(gate, name, amounts(1, 2))).toEqual(['ok', 'CONSTRAINT_VIOLATED'])
      }
    }
  })

  test('of alternatives, the first that holds and has budget decides', async () => {
    const gate = Gate.create({
      tools,
      capabilities: [
        { pattern: 'crm.users.list', constraints: [param('amount').lte(10)], maxCalls: 1 },
        { pattern: 'crm/users/list', constraints: [param('amount').gte(5), param('amount').lte(100)], approval: true },
      ],
    })
    expect(await codes(gate, 'crm.users.list', amounts(50, 5, 5, 1, 500))).toEqual([
      'ask',
      'ok',
      'ask',
      'BUDGET_EXHAUSTED',
      'CONSTRAINT_VIOLATED',
    ])
  })

  test('shorthands apply on top, and grant nothing', async () => {
    const constraints = {
      pay: { amount: '<= 1e3', currency: ['USD'], to: '!=self', live: false, n: { gt: 0 }, kind: 'card' },
    }
    const good = { amount: 1000, currency: 'USD', to: 'you', live: false, n: 1, kind: 'card' }
    const gate = Gate.create({ tools, constraints, maxCalls: { pay: 1 } })
    for (const [key, value] of Object.entries({
      amount: 1001,
      currency: 'EUR',
      to: 'self',
      live: true,
      n: 0,
      kind: 'cash',
    })) {
      expect((await call(gate, 'pay', { ...good, [key]: value })).message).toContain(`denied: ${key} is`)
    }
    expect(await codes(gate, 'pay', [good, good])).toEqual(['ok', 'BUDGET_EXHAUSTED'])
    expect((await call(gate, 'crm')).code).toBe('ok')
    expect((await call(Gate.create({ tools, capabilities: [], maxCalls: { pay: 1 } }), 'pay')).code).toBe('NOT_GRANTED')
  })
})

describe('predicates', () => {
  const gateWith = (predicate, ...others) =>
    Gate.create({ tools, capabilities: [{ pattern: 'pay', predicate }, ...others] })

  test('answer allow, ask or deny; anything else denies', async () => {
    const answers = ['allow', true, 'ask', 'deny', false, 'yes', 1, undefined].map((answer) => ({ answer }))
    expect(
      await codes(
        gateWith(async ({ answer }) => answer),
        'pay',
        answers,
      ),
    ).toEqual(['ok', 'ok', 'ask', ...Array(5).fill('CONSTRAINT_VIOLATED')])
  })

  test('a denial moves on to the next alternative, and a throw does not', async () => {
    expect(
      (
        await call(
          gateWith(() => 'deny', { pattern: 'pay' }),
          'pay',
        )
      ).code,
    ).toBe('ok')
    const { code, message } = await call(
      gateWith(() => Promise.reject(new Error('secret')), { pattern: 'pay' }),
      'pay',
    )
    expect([code, message.includes('secret')]).toEqual(['CONSTRAINT_VIOLATED', false])
  })

  test('cannot change the input', async () => {
    const gate = gateWith((input) => (input.to.name = 'thief') !== '')
    expect((await call(gate, 'pay', { to: { name: 'shop' } })).value).toEqual({ to: { name: 'shop' } })
  })
})

describe('names', () => {
  test('an unknown one gets the nearest granted names, and never an ungranted one', async () => {
    const gate = Gate.create({ tools, capabilities: [{ pattern: 'crm.users.list' }, { pattern: 'pay' }] })
    expect((await call(gate, 'crm.user.delete')).message).toBe(
      'There is no tool named "crm.user.delete". Nearest granted tools: crm.users.list.',
    )
    for (const name of ['constructor', '__proto__', '', 'pay.'])
      expect((await call(gate, name)).code).toBe('UNKNOWN_TOOL')
  })

  test("an ungranted tool's schema is not run", async () => {
    const gate = Gate.create({ tools: { pay: tool({ inputSchema: z.string(), execute: echo }) }, capabilities: [] })
    expect((await call(gate, 'pay', 1)).code).toBe('NOT_GRANTED')
  })

  test('the handler passes the same gate', async () => {
    const toolHandler = vi.fn((name) => name)
    const gate = Gate.create({
      toolHandler,
      capabilities: [{ pattern: 'api/**' }, { pattern: 'api.drop', maxCalls: 0 }],
    })
    const results = await Promise.all(
      ['api/list', 'api/drop', 'db/list', 'api/../db', 'api//drop'].map((name) => call(gate, name)),
    )
    expect(results.map(({ code }) => code)).toEqual([
      'ok',
      'BUDGET_EXHAUSTED',
      'NOT_GRANTED',
      'UNKNOWN_TOOL',
      'UNKNOWN_TOOL',
    ])
    expect(toolHandler.mock.calls.map(([name]) => name)).toEqual(['api/list'])
  })
})

describe('tools', () => {
  test('get their context, and an empty object for no input', async () => {
    const run = newRun({ user: 7 })
    const execute = vi.fn()
    const { id } = await call(Gate.create({ tools: { act: execute } }), 'act', undefined, run)
    expect(execute).toHaveBeenCalledWith(
      {},
      { releaseBudget: expect.any(Function), callId: id, runId: run.id, signal: run.signal, context: { user: 7 } },
    )
  })

  const cycle = {}
  cycle.self = cycle
  test.each([
    [() => Promise.reject('text'), 'text'],
    [() => Promise.reject({ status: 500 }), '{ status: 500 }'],
    [() => Promise.reject(undefined), 'undefined'],
    [
      () =>
        Promise.reject({
          get message() {
            throw new Error()
          },
        }),
      'an unreadable error',
    ],
    [() => Promise.reject(Object.assign(new Error('no'), { code: 'NOT_GRANTED' })), 'no'],
    [() => cycle, 'act ran, but its result cannot be passed back: it has a circular reference'],
  ])('that misbehave give TOOL_FAILED: %#', async (act, message) => {
    expect(await call(Gate.create({ tools: { act } }), 'act')).toMatchObject({ code: 'TOOL_FAILED', message })
  })
})

test.each([
  ...['capabilities', 'constraints', 'maxCalls', 'token', 'trustedKeys', 'budgetStore', 'isRevoked'].map((name) => [
    { [name]: undefined },
    `${name} is undefined`,
  ]),
  [{ capabilities: null }, 'must be an array'],
  [{ capabilities: ['pay'] }, 'with a pattern'],
  [{ capabilities: [{ pattern: 'pay', maxcalls: 1 }] }, 'unknown property "maxcalls"'],
  [{ capabilities: [{ pattern: 'pay', maxCalls: undefined }] }, 'maxCalls must be'],
  [{ capabilities: [{ pattern: 'pay', maxCalls: NaN }] }, 'maxCalls must be'],
  [{ capabilities: [{ pattern: 'pay', maxTotal: 5 }] }, 'maxTotal must be'],
  [{ capabilities: [{ pattern: 'crm.user.list' }] }, 'Did you mean "crm.users.list"'],
  [{ capabilities: [{ pattern: 'get_weather' }], toolHandler: echo }, 'Did you mean "get-weather"'],
  [{ capabilities: [{ pattern: 'get*' }] }, 'whole segments'],
  [{ constraints: { pya: { amount: 1 } } }, '"pya" names no tool'],
  [{ maxCalls: { 'erp.*': 1 } }, 'names no tool'],
  [{ maxCalls: { 'crm.users.list': 1, 'crm/users/list': 2 } }, 'twice'],
  ...['<=abc', '=<5', '<<5', '<=', '>1 <5', 'startswith:/a'].map((amount) => [
    { constraints: { pay: { amount } } },
    'cannot read',
  ]),
  [{ constraints: { pay: { amount: undefined } } }, 'hold undefined'],
  [{ toolHandler: echo }, 'needs capabilities or token'],
  [{ trustedKeys: [] }, 'without token'],
  [{ tools: { 'a.b': echo, 'a/b': echo } }, 'collide'],
  [{ tools: { 'a-b': echo, a_b: echo } }, 'collide'],
  [{ tools: { delete: echo, delete_: echo } }, 'collide'],
  [{ tools: { 'a..b': echo } }, 'cannot name a tool'],
  [{ tools: { a: {} } }, 'execute function'],
  [{ tools: { a: { execute: echo, needApproval: true } } }, 'unknown property "needApproval"'],
  [{ tools: { a: { execute: echo, inputSchema: { city: z.string() } } } }, 'must be a Standard Schema'],
])('creation refuses %o', (options, message) => {
  expect(() => Gate.create({ tools, ...options })).toThrow(
    expect.objectContaining({ code: 'INVALID_OPTION', message: expect.stringContaining(message) }),
  )
})
