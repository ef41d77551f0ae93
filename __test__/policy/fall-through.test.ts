import { describe, expect, test } from 'vitest'
import { anyOf, attenuateToken, createSandbox, generateKeyPair, mintToken, param } from 'sandkeep'
import { shell } from '../support/helpers'
import { call, codes, echo, Gate, inAnHour } from './gate'

const tools = { pay: echo, 'stripe.charges.create': echo }
const large = [param('amount').gt(100)]
const amounts = (...list) => list.map((amount) => ({ amount }))
const onPay = (...alternatives) => alternatives.map((alternative) => ({ pattern: 'pay', ...alternative }))
const gateWith = (...alternatives) => Gate.create({ tools, capabilities: onPay(...alternatives) })

describe('a later alternative does not let a call through unasked', () => {
  test('when the approval is out of budget, or its amount is text', async () => {
    const capabilities = onPay({ constraints: large, approval: true, maxTotal: { amount: 1000 } }, {})
    const run = (code, options?) => createSandbox({ tools, capabilities }).run(code, options)
    expect((await run('await pay({ amount: 5 })')).status).toBe('ok')
    expect((await run('await pay({ amount: 500 })')).status).toBe('paused')
    expect((await run('await pay({ amount: 5000 })')).error.code).toBe('BUDGET_EXHAUSTED')
    const asText = await run('tool pay --amount 500.00', shell)
    expect(asText.calls).toMatchObject([{ status: 'denied' }])
    expect(asText.output).toContain('amount is the string "500.00", which breaks the rule amount > 100')
  })

  test('when the budget ran out while the call waited', async () => {
    const gate = gateWith({ approval: true, maxCalls: 1 }, {})
    const [first, second] = [await call(gate, 'pay'), await call(gate, 'pay')]
    expect([(await first.decide(true)).code, (await second.decide(true)).code]).toEqual(['ok', 'BUDGET_EXHAUSTED'])
  })

  test('when a predicate asked', async () => {
    const gate = gateWith({ predicate: ({ amount }) => amount > 100 && 'ask', maxTotal: { amount: 1000 } }, {})
    expect(await codes(gate, 'pay', amounts(5, 500, 5000))).toEqual(['ok', 'ask', 'BUDGET_EXHAUSTED'])
  })

  test('when a label closed the approval', async () => {
    const capabilities = onPay({ constraints: large, approval: true, unless: ['seen'] }, {})
    const gate = Gate.create({ tools, capabilities, labels: { '(application)': ['seen'] } })
    await gate.labels.add('seen')
    expect(await codes(gate, 'pay', amounts(5, 500))).toEqual(['ok', 'CONSTRAINT_VIOLATED'])
  })

  test('but a later approval may take it', async () => {
    const gate = gateWith({ approval: true, maxTotal: { amount: 10 } }, { maxCalls: 9 }, { approval: true })
    expect(await codes(gate, 'pay', amounts(500, '500'))).toEqual(['ask', 'ask'])
  })

  const x = param('x')
  test.each([
    [x.gt(100), [5, 100n], ['500', null, undefined, [500], {}]],
    [x.eq(true), [false], ['true', 1, null, undefined]],
    [x.in([1, 2]), [3], ['1', 1n]],
    [x.eq(null), ['a'], [undefined]],
    [x.ne('self'), ['self'], [['other'], undefined]],
    [x.startsWith('prod'), ['test'], [['prod'], 1]],
    [x.matches(/^prod/), ['test'], [['prod']]],
    [x.contains('admin'), [['user'], []], [[['admin']], { admin: true }]],
    [x.minLength(3), ['ab', [1]], [1234]],
    [x.exists(), [undefined, null], []],
    [x.absent(), ['ticket'], [null]],
    [x.some(param('price').gt(9)), [[{ price: 1 }], []], [[{ price: 1 }, { price: '10' }], { price: 10 }]],
    [x.every(param().gt(9)), [[1, '10']], [[10, '10']]],
    [anyOf(x.gt(9), x.lt(0)), [5], ['10']],
    [x.pathWithin('/etc'), ['/tmp/a', '/etc/../tmp'], ['etc/a', '//etc/a', '/tmp/%2e%2e/etc/a', '/tmp\\..\\etc']],
    [x.urlHost('bank.example'), ['https://shop.example/'], ['https://me@bank.example/', 'bank.example']],
  ])('when %j cannot be judged', async (rule, plainlyNot, unjudged) => {
    const gate = gateWith({ constraints: [rule], approval: true }, {})
    const decide = (values) =>
      codes(
        gate,
        'pay',
        values.map((value) => ({ x: value })),
      )
    expect(await decide(plainlyNot)).toEqual(plainlyNot.map(() => 'ok'))
    expect(await decide(unjudged)).toEqual(unjudged.map(() => 'ask'))
  })

  test('one rule that plainly fails is enough to pass an approval by', async () => {
    const gate = gateWith({ constraints: [...large, param('currency').eq('USD')], approval: true }, {})
    expect(await codes(gate, 'pay', amounts(5, 500))).toEqual(['ok', 'ask'])
  })
})

describe('creation', () => {
  const amount = param('amount')
  test.each([
    [[], []],
    [[], large],
    [large, large],
    [[amount.lte(1000)], [amount.gt(100), amount.lt(500)]],
    [[param('to').in(['a', 'b'])], [param('to').eq('a')]],
    [[anyOf(amount.lte(9), amount.gte(50))], large],
  ])('refuses %j before an approval for %j', (earlier, later) => {
    const capabilities = onPay({ constraints: earlier }, { constraints: later, approval: true })
    const { privateKey } = generateKeyPair()
    const token = mintToken({ privateKey, capabilities: [], expiresAt: inAnHour() })
    for (const make of [
      () => createSandbox({ tools, capabilities }),
      () => createSandbox({ tools }).delegate({ capabilities }),
      () => mintToken({ privateKey, capabilities, expiresAt: inAnHour() }),
      () => attenuateToken(token, { capabilities }),
    ]) {
      expect(make).toThrow('the approval for "pay" can never be reached')
    }
  })

  test.each([{ constraints: [amount.lte(500)] }, { maxCalls: 0 }, { predicate: () => false }])(
    'accepts %j before an approval',
    async (earlier) => {
      const gate = gateWith(earlier, { constraints: large, approval: true })
      expect(await codes(gate, 'pay', amounts(501))).toEqual(['ask'])
    },
  )

  test.each([
    ['stripe.*', { approval: true }],
    ['Stripe.**', { maxCalls: 1 }],
    ['strpie.**', { constraints: large }],
    ['**.craete', { predicate: () => false }],
  ])('refuses the wildcard %s, which restricts and matches nothing', (pattern, terms) => {
    const capabilities = [{ pattern: '**' }, { pattern, ...terms }]
    const message = `the pattern "${pattern}" names no tool`
    expect(() => createSandbox({ tools, capabilities })).toThrow(message)
    expect(() => createSandbox({ tools }).delegate({ capabilities })).toThrow(message)
    expect(() => createSandbox({ tools, capabilities, toolHandler: () => null })).not.toThrow()
    expect(() => createSandbox({ tools, capabilities: [{ pattern }] })).not.toThrow()
  })
})

test('delegate and fork refuse what they would ignore', async () => {
  const sandbox = createSandbox({ tools })
  await expect(sandbox.fork({ capabilities: [] })).rejects.toThrow('fork takes no options')
  expect(() => sandbox.delegate({}, { capabilities: [] })).toThrow('one object of options')
  expect(() => sandbox.delegate([{ pattern: 'pay' }])).toThrow('must be an object')
  expect(() => sandbox.delegate({ tools: {} })).toThrow('"tools"')
  expect(() => sandbox.delegate({ trustedKeys: [generateKeyPair().publicKey] })).toThrow('without token')
  expect(() => sandbox.delegate({ isRevoked: () => true })).toThrow('would never be asked')
})
