// A value crosses whole, or fails by name.

import { createReadStream } from 'node:fs'
import { Readable } from 'node:stream'
import { createSandbox, param, restoreSandbox, tool } from 'sandkeep'
import { describe, expect, test, vi } from 'vitest'
import { approveAll, deferred, key, shell } from '../support/helpers'

test('bytes and BigInts cross at any depth, under any key, and touch no prototype', async () => {
  const { value } = await createSandbox().run(
    'return { list: [[1n, "\\0n2"], { bytes: Uint8Array.of(7) }], ["__proto__"]: { big: 3n }, "\\0n4": null }',
  )
  expect(Object.entries(value as object)).toEqual([
    ['list', [[1n, '\0n2'], { bytes: Buffer.of(7) }]],
    ['__proto__', { big: 3n }],
    ['\0n4', null],
  ])
  expect(Object.getPrototypeOf(value)).toBe(Object.prototype)
})

test('bytes arrive as a Buffer with memory of its own, on both sides', async () => {
  const tools = {
    get: () => ({ a: Buffer.from('hi'), empty: new Uint8Array(), lone: '\ud800', big: -(2n ** 70n) }),
    put: ({ a, b }) => [a.toString('base64'), a.buffer.byteLength, b.toString()],
  }
  const code = `const { a, empty, big } = await get()
    return [a.toString('base64'), a.buffer.byteLength, empty.length, big, await put({ a, b: Uint8Array.of(65) })]`
  expect((await createSandbox({ tools }).run(code)).value).toEqual(['aGk=', 2, 0, -(2n ** 70n), ['aGk=', 2, 'A']])
})

/** What cannot leave a script, and how the error names it. */
const UNCROSSABLE = [
  ['() => 1', 'a function'],
  ['Symbol()', 'a symbol'],
  ['/a/', 'a RegExp'],
  ['new WeakMap()', 'an instance of WeakMap'],
  ['new (class Money { #cents = 1 })()', 'an instance of Money'],
  ['new Date("soon")', 'an invalid Date'],
  ['new Map([[{}, 1]])', 'a Map with a key'],
  ['new Map([[1, 1], ["1", 2]])', 'a Map with two keys'],
  ['(async function* () {})()', 'an async iterator'],
  ['(function* () { for (;;) yield "x".repeat(100) })()', 'an iterator that gives more than'],
]

describe("a tool's input", () => {
  test.each([...UNCROSSABLE, ['get()', 'a promise. Put await'], ['0 / 0', 'NaN'], ['-1 / 0', '-Infinity']])(
    'is refused by name for %s',
    async (code, name) => {
      const save = vi.fn()
      const sandbox = createSandbox({ tools: { save, get: () => 1 }, limits: { maxPayloadBytes: 1e4 } })
      const { error } = await sandbox.run(`await save({ rows: [1, { record: ${code} }] })`)
      expect(error).toMatchObject({
        code: 'INVALID_INPUT',
        message: expect.stringContaining(`rows[1].record is ${name}`),
      })
      expect(save).not.toHaveBeenCalled()
    },
  )

  test('may have 131,072 keys in one object, and more only with a higher limit', async () => {
    const sandbox = createSandbox({ tools: { count: (input) => Object.keys(input).length } })
    await sandbox.run('const wide = {}; for (let i = 0; i < 2 ** 17; i++) wide["k" + i] = i')
    expect((await sandbox.run('return count(wide)')).value).toBe(2 ** 17)
    expect((await sandbox.run('wide.more = 1; return count(wide)')).error.message).toContain('more than 131072 keys')
    expect((await sandbox.run('return count(wide)', { limits: { maxPayloadBytes: 1e8 } })).value).toBe(2 ** 17 + 1)
    expect((await sandbox.run('return wide')).value.more).toBe(1)
  })
})

describe('a returned value', () => {
  const options = { tools: { get: ({ id }) => ({ id }), refund: () => 1 }, constraints: { refund: { cents: '<=500' } } }

  test.each([
    ['[1, 2].map((id) => get({ id }))', [{ id: 1 }, { id: 2 }]],
    ['{ all: new Map([["a", get({ id: 1 }).then((row) => [get(row)])]]) }', { all: { a: [{ id: 1 }] } }],
    [
      '[new Map([["a", 1]]).keys(), "ab"[Symbol.iterator](), { *[Symbol.iterator]() { yield 1 } }]',
      [['a'], ['a', 'b'], [1]],
    ],
    [
      '[new URLSearchParams("a=1"), new Blob(["hi"]), new Float32Array([0.5])]',
      [[['a', '1']], Buffer.from('hi'), [0.5]],
    ],
    ['[0 / 0, 1 / 0]', [NaN, Infinity]],
    [
      'new TypeError("no row", { cause: Object.assign(new Error("gone"), { code: "E1" }) })',
      { name: 'TypeError', message: 'no row', cause: { name: 'Error', message: 'gone', code: 'E1' } },
    ],
  ])('%s arrives whole', async (code, expected) => {
    expect((await createSandbox(options).run(`return ${code}`)).value).toEqual(expected)
  })

  test('may have 1,048,576 keys in one object, and no more', { timeout: 120_000 }, async () => {
    const sandbox = createSandbox({ limits: { cpuMs: 100_000 } })
    const { value } = await sandbox.run('const wide = {}; for (let i = 0; i < 2 ** 20; i++) wide[i] = 1; return wide')
    expect([value[0], value[2 ** 20 - 1]]).toEqual([1, 1])
    expect((await sandbox.run('wide.more = 1; return wide')).error.message).toContain('more than 1048576 keys')
  })

  test('shows the model why a call was denied, and a number that is none', async () => {
    const { output } = await createSandbox(options).run(
      'return [await Promise.allSettled([refund({ cents: 900 })]), 0 / 0]',
    )
    expect(output).toMatch(/"message":"refund was denied.*500.*"code":"CONSTRAINT_VIOLATED".*,NaN\]$/)
  })

  test.each([...UNCROSSABLE, ['new Promise(() => {})', 'a promise that has not settled']])(
    'fails by name for %s, and as a last expression says so',
    async (code, name) => {
      const sandbox = createSandbox({ limits: { maxPayloadBytes: 1e4 } })
      expect((await sandbox.run(`return { found: ${code} }`)).error.message).toContain(`found is ${name}`)
      const last = await sandbox.run(`({ found: ${code} })`)
      expect(last).toMatchObject({
        status: 'ok',
        value: undefined,
        output: expect.stringContaining(`found is ${name}`),
      })
    },
  )

  test('with long bytes is whole, and gives the model only their length', async () => {
    const { value, output } = await createSandbox().run('return [Buffer.alloc(1e6), Buffer.of(1)]')
    expect([value[0].length, output]).toEqual([1e6, '["[1000000 bytes, which are not listed]",[1]]'])
  })

  test('fails with the reason of a promise in it', async () => {
    expect((await createSandbox(options).run('return [refund({ cents: 900 })]')).error.code).toBe('CONSTRAINT_VIOLATED')
  })
})

describe("a tool's result", () => {
  const run = (make: () => unknown, limits = {}) => createSandbox({ tools: { make }, limits }).run('return make()')
  async function* pages() {
    yield { page: 1 }
    yield { page: 2n }
  }
  class Row {
    id = 1
    save = () => {}
  }
  const json = { 'content-type': 'application/json' }

  test.each<[string, () => unknown, unknown]>([
    ['promises', () => ({ all: [Promise.resolve([Promise.resolve(1)])], none: Promise.resolve() }), { all: [[1]] }],
    ['an async generator', pages, [{ page: 1 }, { page: 2n }]],
    ['iterators', () => [new Map([[1, 2]]).entries(), new Headers({ a: 'b' })], [[[1, 2]], [['a', 'b']]]],
    [
      'a stream of bytes',
      () => ({ body: Readable.from([Buffer.from('a'), Buffer.from('b')]) }),
      { body: Buffer.from('ab') },
    ],
    ['a stream of text', () => Readable.from([Buffer.from('\0é')], { objectMode: false }).setEncoding('utf8'), '\0é'],
    ['a stream of rows', () => Readable.from([{ id: 1 }, { id: 2 }]), [{ id: 1 }, { id: 2 }]],
    ['a web stream', () => new Blob(['ab']).stream(), Buffer.from('ab')],
    ['blobs', () => [new Blob(['ab']), new Blob([])], [Buffer.from('ab'), Buffer.alloc(0)]],
    [
      'a response',
      () => new Response('{"é":1}', { status: 404, headers: { ...json, 'set-cookie': 'secret' } }),
      { status: 404, ok: false, headers: json, body: '{"é":1}' },
    ],
    [
      'a response that is not the text that it claims',
      () => new Response(Buffer.of(255), { headers: json }),
      { status: 200, ok: true, headers: json, body: Buffer.of(255) },
    ],
    [
      'an error',
      () => [Object.assign(new RangeError('no'), { code: 7 })],
      [{ name: 'RangeError', message: 'no', code: 7 }],
    ],
    ['numbers that JSON lacks', () => [NaN, Float64Array.of(-Infinity)], [NaN, [-Infinity]]],
    ['an instance with a method', () => new Row(), { id: 1 }],
  ])('with %s arrives whole', async (_, make, expected) => {
    const { value, error } = await run(make)
    expect(error ?? value).toEqual(expected)
  })

  test.each<[string, unknown]>([
    ['an instance of RegExp', /a/],
    ['an instance of WeakSet', new WeakSet()],
    ['an instance of AbortController', new AbortController()],
    ['a function', () => 1],
    ['a symbol', Symbol()],
    ['an object that has only functions', { next() {} }],
    ['an invalid Date', new Date(NaN)],
    ['a Map with a key', new Map([[{}, 1]])],
  ])('fails by name for %s', async (name, member) => {
    const { error } = await run(() => ({ rows: [member] }))
    expect(error).toMatchObject({ code: 'TOOL_FAILED', message: expect.stringContaining(`rows[0] is ${name}`) })
  })

  test('may have 262,144 keys in one object, and more in a Map or with a higher limit', async () => {
    const entries = Array.from({ length: 2 ** 18 + 1 }, (_, index) => [`k${index}`, index] as const)
    const [fits, tooWide] = [Object.fromEntries(entries.slice(1)), Object.fromEntries(entries)]
    const sandbox = createSandbox({
      tools: { fits: () => fits, tooWide: () => [tooWide], map: () => new Map(entries) },
    })
    const count = (call, limits = {}) => sandbox.run(`return Object.keys(${call}).length`, { limits })
    expect((await count('await fits()')).value).toBe(2 ** 18)
    expect((await count('await map()')).value).toBe(2 ** 18 + 1)
    expect((await count('(await tooWide())[0]')).error).toMatchObject({
      code: 'TOOL_FAILED',
      message: expect.stringMatching(/tooWide ran, .* more than 262144 keys, which only a Map may have/),
    })
    expect((await count('(await tooWide())[0]', { maxPayloadBytes: 1e8 })).value).toBe(2 ** 18 + 1)
  })

  test("leaves a client's own connection alone", async () => {
    const client = new (class Client {
      socket = new Readable({ read() {} })
    })()
    expect((await run(() => ({ client }))).error.message).toContain('client.socket is an instance of Readable')
    expect(client.socket.destroyed).toBe(false)
  })

  test('fails with a promise or a stream that fails while another is awaited, and the process lives', async () => {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 30))
    expect((await run(() => [slow(), Promise.reject(new Error('lost'))])).error.message).toContain('lost')
    const large = () => ({ text: 'x'.repeat(2e7), more: Promise.reject(new Error('late')) })
    expect((await run(large)).error.message).toContain('late')
    expect((await run(() => [slow(), createReadStream('/no/such/file')])).error.message).toContain('ENOENT')
  })

  test('that never ends is closed at the limit, or with its run', async () => {
    const endless = new Readable({ read: () => endless.push(Buffer.alloc(1e5)) })
    expect((await run(() => endless, { maxPayloadBytes: 1e6 })).error.message).toContain('maxPayloadBytes')
    const silent = new Readable({ read() {} })
    expect((await run(() => silent, { timeoutMs: 300 })).error.code).toBe('TIMEOUT')
    await vi.waitFor(() => expect([endless.destroyed, silent.destroyed]).toEqual([true, true]))
  })
})

test("a tool's error keeps its name, code, status and retryAfter, and nothing else", async () => {
  const details = { name: 'RateLimitError', code: 'slow_down', statusCode: 429, retryAfter: 3, apiKey: 'secret' }
  const sandbox = createSandbox({ tools: { ask: () => Promise.reject(Object.assign(new Error('wait'), details)) } })
  expect((await sandbox.run('return ask().catch((error) => error)')).value).toEqual({
    name: 'RateLimitError',
    message: 'wait',
    code: 'TOOL_FAILED',
    tool: 'ask',
    toolCode: 'slow_down',
    status: 429,
    retryAfter: 3,
  })
  expect((await sandbox.run('tool ask', shell)).stderr).toContain('"status":429,"retryAfter":3')
})

describe('large values', () => {
  test('reach a script a few at a time, so that together they may be larger than its memory', async () => {
    const page = Buffer.alloc(2e6, 1)
    const sandbox = createSandbox({ tools: { get: () => page }, limits: { memoryBytes: 3e8 } })
    const code =
      'return (await Promise.all(Array.from({ length: 300 }, () => get().then((page) => page.length)))).length'
    expect((await sandbox.run(code)).output).toBe('300')
  })

  test('do not hold up a pause, and are whole in it, in a snapshot and in the audit trail', async () => {
    const asked = deferred()
    const sizes: number[] = []
    const options = {
      tools: {
        get: () => asked.promise.then(() => Buffer.alloc(9e6)),
        send: tool({
          needsApproval: () => (asked.resolve(), true),
          execute: ({ rows, file }) => [rows.at(-1), file.length],
        }),
      },
      onEvent: (event) =>
        event.type === 'call.decision' && event.tool === 'send' && sizes.push(event.input.rows.length),
    }
    const sandbox = createSandbox(options)
    const paused = await sandbox.run(`const rows = Array.from({ length: 2e4 }, (_, id) => ({ id }))
      const pages = [1, 2, 3, 4].map(async () => (await get()).length)
      return [await send({ rows, file: Buffer.alloc(3e5) }), pages]`)
    expect([paused.pending[0].input.rows.length, sandbox.pending[0].input.file.toString('hex', 0, 1)]).toEqual([
      2e4,
      '00',
    ])
    const restored = await restoreSandbox(await sandbox.snapshot({ key }), { key, ...options })
    expect((await restored.resume(approveAll(paused))).value).toEqual([[{ id: 19_999 }, 3e5], Array(4).fill(9e6)])
    expect(sizes).toEqual([2e4, 2e4])
  })
})

test.each([10, 20_000])('rules judge an input of %i items alike, wherever they run', async (count) => {
  const capabilities = [
    { pattern: 'send', constraints: [param('rows').some(param('id').gt(5))], approval: true },
    { pattern: 'send', constraints: [param('rows').every(param('id').lte(5)), param('note').startsWith('\0é')] },
  ]
  const sandbox = createSandbox({ tools: { send: () => 1 }, capabilities })
  async function judge(last: unknown, note = '\0é\ud800') {
    const { decision, message } = await sandbox.check('send', { rows: [...Array(count).fill({ id: 1 }), last], note })
    return message ?? decision
  }
  expect([await judge({ id: 5n }), await judge({ id: 6 })]).toEqual(['allow', 'ask'])
  expect([await judge({ id: '1' }), await judge({ id: 1 }, 'é')]).toEqual([
    expect.stringContaining('denied'),
    expect.stringContaining('denied'),
  ])
})
