import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { allOf, anyOf, param, tool } from 'sandkeep'
import { call, codes, echo, Gate } from './gate'

const gateFor = (...constraints) =>
  Gate.create({ tools: { act: echo }, capabilities: [{ pattern: 'act', constraints }] })
const x = param('x')

describe('each operator', () => {
  // prettier-ignore
  test.each([
    [x.lt(5), [4.99, -1, 4n], [5, 5n, '4', [4], true]],
    [x.lte(5), [5, 5n, -(10n ** 60n)], [5.0000001, 6n, 10n ** 60n, '5', NaN, Infinity, -Infinity, {}]],
    [x.lte(2 ** 53), [2n ** 53n], [2n ** 53n + 1n]],
    [x.gt(-0.5), [0n, 0], [-1n, -0.5]],
    [x.gte(0.5), [1n, 0.5], [0n]],
    [x.eq('a'), ['a'], ['A', ['a'], 'a\0']],
    [x.eq('\0n1'), ['\0n1'], [1n]],
    [x.eq(1), [1], ['1', true, 1n]],
    [x.ne('admin'), ['user', ''], ['admin', ['admin'], 1, {}]],
    [x.ne(null), [0, '', {}], []],
    [x.in(['a', 1]), ['a', 1], ['1', 'b', ['a']]],
    [x.notIn(['a', 1]), ['b', 2], ['a', 1, true, ['a']]],
    [x.startsWith('ab'), ['abc', 'ab\ud800'], ['cab', ['abc']]],
    [x.endsWith('bc'), ['abc'], ['bca', new Uint8Array([98, 99])]],
    [x.contains('b'), ['abc', ['a', 'b']], ['ac', ['abc'], { b: 1 }]],
    [x.matches(/^\d+$/), ['12'], ['12\n', '١٢', 12]],
    [x.matches(/^a.b$/is), ['A\nB'], ['ab']],
    [x.matches('^(a+)+$'), ['aa'], [`${'a'.repeat(100_000)}!`]],
    [x.minLength(2), ['ab', [1, 2], new Uint8Array(2)], ['😀', [1], 22, { length: 2 }]],
    [x.maxLength(1), ['😀', [], new Uint8Array(1)], ['ab', [[], []], 1, { length: 0 }]],
    [x.exists(), [0, '', false, [], {}], []],
    [x.every(param('n').lt(2)), [[], [{ n: 1 }]], [[{ n: 1 }, { n: 2 }], [{}], { n: 1 }, '']],
    [x.every(param().every(param('n').lt(2))), [[[{ n: 1 }]]], [[[{ n: 2 }]]]],
    [x.some(param().gt(1), param().lt(3)), [[0, 2]], [[], [0, 4], 2]],
    [param('x.a.1').eq(2), [{ a: [1, 2] }], [{ a: [2] }, { 'a.1': 2 }, { a: '22' }]],
    [anyOf(x.eq(1), allOf([x.gt(5), x.lt(7)])), [1, 6], [5, 7]],
    [x.pathWithin('/api/'), ['/api', '/api/a/../b', '/api/./a//b', '/x/../api/a', '/api/a%20b?q=1', '/api/100%', '/api/..a'],
      ['/api/../admin', '/apix', 'api/a', '/api/%2e%2e/admin', '/api/%252e%252e%252fadmin', '/api/..\\admin', '/api\\a',
        '/admin?/../api', '/api/..#', '/api/.\t./admin', '/api/..;/admin', '/admin//../api', '//api/a', '/api/a\0', '/../api', '']],
    [x.pathWithin(['.']), ['a/b', './a'], ['../a', '/a', 'a/../..', 'C:/a', 'file:///a', '~/a']],
    [x.pathWithin('C:\\data'), ['C:\\data\\a', 'C:/data/a'], ['C:\\data\\..\\a', 'D:\\data', 'a/../C:/data']],
    [x.urlHost(['example.com', '*.example.org', 'example.net:8080']),
      ['https://example.com', 'HTTP://EXAMPLE.com./a@b', 'https://example.com:443/', 'https://a.b.example.org/', 'http://example.net:8080'],
      ['https://example.com.test', 'https://example.com@other.test', 'https://example.com\\@other.test', 'https://a.example.com',
        'https://other.test/example.com', 'https://example.org', 'https://aexample.org', 'https://example.com:8443',
        'http://example.net', 'ftp://example.com', 'example.com', 'https:example.com', 'https:///example.com', 'https://exam\nple.com']],
  ])('%j', async (rule, allowed, denied) => {
    const gate = gateFor(rule)
    for (const value of allowed) expect(await gate.check('act', { x: value }), String(value)).toEqual({ decision: 'allow' })
    for (const input of [...denied.map((value) => ({ x: value })), { x: null }, {}, undefined, null, 1, []]) {
      expect((await gate.check('act', input)).code, String(input?.x).slice(0, 50)).toBe('CONSTRAINT_VIOLATED')
    }
  })

  test('absent needs the field to be truly missing', async () => {
    const inputs = [{}, { a: {} }, { a: null }, { a: { b: null } }, { a: { b: false } }, { a: [{ b: 1 }] }, { a: 'b' }]
    expect((await codes(gateFor(param('a.b').absent()), 'act', inputs)).map((code) => code === 'ok')).toEqual([
      true,
      true,
      true,
      false,
      false,
      false,
      false,
    ])
  })

  test('matches agrees with JavaScript', async () => {
    const expressions = [
      /^\w+$/,
      /\bb\b/,
      /^\s$/,
      /^.$/u,
      /^[^]$/,
      /[[&&~~]/,
      /^[\w-.]+$/,
      /^[a-c-]$/,
      /a{2}|x{/,
      /^\u00e9\x41$/,
      /^\p{Lu}$/u,
      /^\ud83d\ude00$/u,
      /^[^\d\s]$/u,
      /^(?<name>a)\/$/,
      /^b$/m,
      /^[\b]$/,
      /^[+--]$/,
    ]
    const texts = [
      '',
      'a',
      'é',
      'éb',
      'É',
      'a b',
      '\ufeff',
      '\u0085',
      '\r',
      '\u2028',
      '😀',
      '[',
      '&',
      'a-b.c',
      '-',
      'aa',
      'x{',
      'éA',
      '5',
      'a/',
      'a\nb',
      'a\rb',
      '\b',
      ',',
    ]
    for (const expression of expressions) {
      const gate = gateFor(x.matches(expression))
      for (const text of texts.filter((one) => expression.unicode || one !== '😀')) {
        const { decision } = await gate.check('act', { x: text })
        expect(decision === 'allow', `${expression} on ${JSON.stringify(text)}`).toBe(expression.test(text))
      }
    }
  })
})

describe('rules judge what the tool receives', () => {
  const withSchema = (inputSchema, rule, execute = echo) =>
    Gate.create({
      tools: { act: tool({ inputSchema, execute }) },
      capabilities: [{ pattern: 'act', constraints: [rule] }],
    })
  const dispatch = (gate, input) => gate.dispatch({ id: '1', tool: 'act', input }, { id: 'run', ended: false })

  test('of duplicate keys, the last counts for both', async () => {
    expect(await dispatch(gateFor(x.lte(5)), '{"x":1,"\\u0078":9}')).toMatchObject({ code: 'CONSTRAINT_VIOLATED' })
    expect(await dispatch(gateFor(x.lte(5)), '{"x":9,"x":1}')).toEqual({ kind: 'ok', value: '{"x":1}' })
  })

  test('a number too large for a double is no number', async () => {
    expect(await dispatch(gateFor(x.gte(0)), '{"x":1e999}')).toMatchObject({ code: 'CONSTRAINT_VIOLATED' })
  })

  test('__proto__ is an ordinary key, and inherited names are missing', async () => {
    expect(await dispatch(gateFor(x.lte(5)), '{"__proto__":{"x":1}}')).toMatchObject({ code: 'CONSTRAINT_VIOLATED' })
    expect((await call(gateFor(param('constructor').exists()), 'act', {})).code).toBe('CONSTRAINT_VIOLATED')
    const gate = withSchema(z.any(), param('admin').absent(), (input) => String(input.admin))
    expect(await dispatch(gate, '{"__proto__":{"admin":true}}')).toEqual({ kind: 'ok', value: '"undefined"' })
  })

  test('after a transform and a default', async () => {
    const gate = withSchema(
      z.object({
        x: z
          .number()
          .transform((n) => n * 100)
          .default(900),
      }),
      x.lte(500),
    )
    expect((await call(gate, 'act', { x: 5 })).value).toEqual({ x: 500 })
    expect(await codes(gate, 'act', [{ x: 6 }, {}])).toEqual(['CONSTRAINT_VIOLATED', 'CONSTRAINT_VIOLATED'])
  })

  test('a getter is read once', async () => {
    let reads = 0
    const shifty = z.any().transform(() => ({
      get x() {
        return ++reads === 1 ? 1 : 999
      },
    }))
    expect((await call(withSchema(shifty, x.lte(5)), 'act', {})).value).toEqual({ x: 1 })
  })

  test("toJSON and a class's getters hide nothing", async () => {
    class Order {
      x = 999
      get admin() {
        return true
      }
      toJSON() {
        return { x: 1 }
      }
    }
    const schema = z.any().transform(() => new Order())
    expect((await call(withSchema(schema, x.lte(5)), 'act')).code).toBe('CONSTRAINT_VIOLATED')
    expect((await call(withSchema(schema, param('admin').absent()), 'act')).code).toBe('CONSTRAINT_VIOLATED')
    expect((await call(withSchema(schema, x.eq(999)), 'act')).code).toBe('ok')
  })

  test('a Date is judged as its ISO string, and stays a Date', async () => {
    const gate = withSchema(z.object({ x: z.coerce.date() }), x.startsWith('2030-'), (input) =>
      input.x.getUTCFullYear(),
    )
    expect((await call(gate, 'act', { x: '2030-01-02' })).value).toBe(2030)
  })

  test('a policy cannot be changed after creation', async () => {
    const allowed = ['a']
    const gate = gateFor(x.in(allowed))
    allowed.push('b')
    expect((await gate.check('act', { x: 'b' })).decision).toBe('deny')
  })
})

describe('denials teach', () => {
  test('every broken rule, its value and all that would be allowed', async () => {
    const currency = param('currency').in(['USD', 'EUR'])
    const gate = Gate.create({
      tools: { pay: echo },
      capabilities: [
        { pattern: 'pay', constraints: [param('amount').lte(100), currency], maxCalls: 5 },
        { pattern: 'pay', constraints: [param('amount').lte(1000), currency], approval: true },
      ],
    })
    expect((await call(gate, 'pay', { amount: 5000, currency: 'JPY' })).message).toBe(
      'pay was denied: amount is 5000, which breaks the rule amount <= 100; currency is the string "JPY", which breaks the ' +
        'rule currency in ["USD", "EUR"]. Allowed: (amount <= 100 and currency in ["USD", "EUR"], at most 5 calls) or ' +
        '(amount <= 1000 and currency in ["USD", "EUR"], with approval).',
    )
  })

  test('the item at fault, and no more than the start of a long value', async () => {
    const { message } = await call(gateFor(x.every(param('s').maxLength(2))), 'act', {
      x: [{ s: '' }, { s: 'é'.repeat(1e6) }],
    })
    expect(message).toMatch(/x\[1\]\.s is the string "é{120}"… of length 1000000/)
  })
})

test.each([
  [{ param: 'x', op: 'like', value: 1 }, /no operator "like"/],
  [{ param: 'x', op: 'lte', value: 1, negate: true }, /exactly param, op, value/],
  [x.lte('5'), /lte needs a number/],
  [x.lte(undefined), /hold undefined/],
  [x.eq(NaN), /hold NaN/],
  [param(undefined).exists(), /hold undefined/],
  [x, /finished rules/],
  [() => true, /finished rules/],
  [x.in('abc'), /needs an array/],
  [anyOf(), /at least one rule/],
  [param('a[0]').exists(), /not a path/],
  [x.matches('(?=a)'), /linear time/],
  [x.matches('(a)\\1'), /linear time/],
  [x.matches('(a'), /unclosed group/],
  [x.pathWithin(''), /needs a folder/],
  [x.urlHost('https://example.com'), /needs a host/],
])('a malformed rule throws at creation: %j', (rule, message) => {
  expect(() => gateFor(rule)).toThrow(
    expect.objectContaining({ code: 'INVALID_OPTION', message: expect.stringMatching(message) }),
  )
})
