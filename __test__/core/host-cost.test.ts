// What a script can make the host do or hold, beside computing in its own sandbox.

import { gzipSync } from 'node:zlib'
import { type } from 'arktype'
import { createSandbox, param, tool, type AuditEvent } from 'sandkeep'
import * as v from 'valibot'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { inProcess, shell } from '../support/helpers'

const MIB = 1 << 20
const patient = { cpuMs: 50_000 }

describe('a value that leaves a script', () => {
  test('may nest 256 levels deep, and no deeper', async () => {
    const take = vi.fn(() => null)
    const sandbox = createSandbox({ tools: { take } })
    const nested = (levels) => `let value = {}; for (let i = 1; i < ${levels}; i++) value = { value };`
    expect((await sandbox.run(`${nested(256)} await take(value); return value`)).status).toBe('ok')
    for (const levels of [257, 100_000]) {
      expect((await sandbox.run(`${nested(levels)} await take(value)`)).error.message).toContain('256 levels')
      expect((await sandbox.run(`${nested(levels)} return value`)).error.message).toContain('256 levels')
    }
    expect(take).toHaveBeenCalledOnce()
  })

  test('may have keys of 16,000 bytes, and no longer ones', async () => {
    const sandbox = createSandbox({ tools: { take: () => null } })
    const keyed = (bytes) => `const value = { ['k'.repeat(${bytes})]: 'v'.repeat(1e5) };`
    expect((await sandbox.run(`${keyed(16_000)} await take(value); return value`)).status).toBe('ok')
    const message = expect.stringContaining('a key of more than 16000 bytes')
    expect((await sandbox.run(`${keyed(16_001)} await take(value)`)).error).toMatchObject({
      code: 'INVALID_INPUT',
      message,
    })
    expect((await sandbox.run(`${keyed(16_001)} return value`)).error).toMatchObject({ code: 'SCRIPT_ERROR', message })
  })

  test('may have one item for each 32 bytes of maxPayloadBytes', async () => {
    const sandbox = createSandbox({ tools: { count: ({ items }) => items.length }, limits: patient })
    await sandbox.run('const items = Array(2 ** 21).fill(0)')
    const refusal = expect.stringContaining('more than 2097152 items')
    expect((await sandbox.run('await count({ items })')).error).toMatchObject({
      code: 'INVALID_INPUT',
      message: refusal,
    })
    expect((await sandbox.run('return [items]')).error).toMatchObject({ code: 'SCRIPT_ERROR', message: refusal })
    expect((await sandbox.run('return count({ items })', { limits: { maxPayloadBytes: 65 * MIB } })).value).toBe(
      2 ** 21,
    )
    expect((await sandbox.run(`return count({ items: '\\\\",[{'.repeat(1e6) })`)).value).toBe(5e6)
  })

  test('is in the audit trail, though the host refused it', async () => {
    const events: AuditEvent[] = []
    const sandbox = createSandbox({
      tools: { take: () => null },
      limits: { maxPayloadBytes: 1000 },
      onEvent: (event) => event.type === 'call.decision' && events.push(event),
    })
    const { calls } = await sandbox.run('await take({ text: "x".repeat(2000) })')
    const message = expect.stringContaining('maxPayloadBytes')
    expect(events).toMatchObject([
      { callId: calls[0].id, tool: 'take', decision: 'deny', code: 'INVALID_INPUT', input: undefined, message },
    ])
  })

  test('is in the result however large, and like any other property', async () => {
    const sandbox = createSandbox({ tools: { take: () => null } })
    const { calls } = await sandbox.run(
      'for (const [n, size] of [1, 6e5, 7e5, 2].entries()) await take({ n, text: "é".repeat(size) })',
    )
    const expected = [1, 6e5, 7e5, 2].map((size, n) => ({ n, text: 'é'.repeat(size) }))
    expect(structuredClone(calls).map(({ input }) => input)).toEqual(expected)
    expect(calls[1].input).toBe(calls[1].input)
    calls[1].input = 'redacted'
    expect(calls[1].input).toBe('redacted')
  })

  test("does not fill Node's heap, however many like it a run sends", async () => {
    // Parsed, the inputs would take twice this heap.
    const source = `import { createSandbox } from 'sandkeep'
      const sandbox = createSandbox({ tools: { take: () => null }, limits: { cpuMs: 50_000 } })
      const { calls } = await sandbox.run('const items = Array(5e4).fill({}); for (let i = 0; i < 60; i++) await take({ items })')
      console.log(calls.length, calls.at(-1).input.items.length)`
    expect(await inProcess(source, ['--max-old-space-size=96'])).toBe('60 50000')
  })
})

describe('a schema', () => {
  const catastrophic = '^(?!b)(a+)+$'
  const slip = `${'a'.repeat(60)}!`
  const sandboxFor = (inputSchema) =>
    createSandbox({ tools: { act: tool({ inputSchema, execute: () => 'ran' }) }, limits: patient })

  test.each([
    ['a linear pattern', { patternProperties: { '^(a+)+$': true }, additionalProperties: false }, 'not a known field'],
    [
      'patternProperties',
      { patternProperties: { [catastrophic]: true }, additionalProperties: false },
      'took more than 100 ms',
    ],
    ['propertyNames', { propertyNames: { pattern: catastrophic } }, 'took more than 100 ms'],
  ])('refuses a key that is catastrophic for %s', async (_, schema, message) => {
    expect((await sandboxFor(schema).run(`await act({ '${slip}': 1 })`)).error.message).toContain(message)
  })

  test.each(['date', 'time', 'date-time', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uri', 'uuid'])(
    'refuses a long text that is nearly of the format %s',
    async (format) => {
      const code = `const texts = ['a', '1', 'a.', '1:', 'P1'].flatMap((unit) => [150, 2e5].map((n) => '' + unit.repeat(n) + ' '))
        return Promise.all(texts.map((text) => act({ text }).catch((error) => error.message.includes('format'))))`
      expect((await sandboxFor({ properties: { text: { format } } }).run(code)).value).toEqual(Array(10).fill(true))
    },
  )

  test('refuses a URI with a long host, however it is spelled, and takes other long ones', async () => {
    const code = `const host = Array.from({ length: 2000 }, (_, index) => String.fromCharCode(0x4e00 + index)).join('')
      const texts = ['http://', ' HTTPS:', 'ws:\\\\', 'ht\\ttp://', 'http://a.com/', 'data:,'].map((start) => start + host)
      return Promise.all([...texts, 'http://' + encodeURI(host)].map((text) => act({ text }).catch(() => 'refused')))`
    const { value } = await sandboxFor({ properties: { text: { format: 'uri' } } }).run(code)
    expect(value).toEqual([...Array(4).fill('refused'), 'ran', 'ran', 'refused'])
  })

  test('finds the one pair in a large array, also among large bytes', async () => {
    const sandbox = sandboxFor({ properties: { items: { uniqueItems: true } } })
    await sandbox.run('const items = [...Array(1e5).keys(), new Uint8Array(5e6), new Uint8Array(5e6).fill(1, -1)]')
    expect((await sandbox.run('return act({ items })')).value).toBe('ran')
    expect((await sandbox.run('await act({ items: [...items, items.at(-1)] })')).error.message).toContain('duplicate')
  })

  test.each([
    ['JSON Schema', { properties: { options: { additionalProperties: false } } }],
    ['zod', z.object({ data: z.instanceof(Uint8Array), options: z.strictObject({}) })],
    ['valibot', v.object({ data: v.instance(Uint8Array), options: v.looseObject({}) })],
    ['arktype', type({ data: type.instanceOf(Uint8Array), options: { '+': 'reject' } })],
  ])('of %s passes long bytes on whole, and lists none as an object', async (_, inputSchema) => {
    const act = tool({ inputSchema, execute: ({ data }) => ArrayBuffer.isView(data) && data.byteLength })
    const sandbox = createSandbox({ tools: { act } })
    expect((await sandbox.run('const data = new Uint8Array(1e6); return act({ data, options: {} })')).value).toBe(1e6)
    expect((await sandbox.run('await act({ data, options: data })')).error.message).toContain('bytes where an object')
  })

  test('of any kind has a time limit for a large input', async () => {
    const sandbox = sandboxFor(z.object({ text: z.string().regex(/^(a+)+$/) }))
    expect((await sandbox.run('return act({ text: "a".repeat(3e5) })')).value).toBe('ran')
    expect((await sandbox.run('await act({ text: "a".repeat(3e5) + "!" })')).error.message).toContain(
      'took more than 2000 ms',
    )
  })

  test('lets the event loop turn between slow checks, and makes none for a run that has ended', async () => {
    const abort = new AbortController()
    const messages: string[] = []
    const sandbox = createSandbox({
      tools: { act: tool({ inputSchema: { properties: { text: { pattern: catastrophic } } }, execute: () => 'ran' }) },
      onEvent(event) {
        if (event.type === 'call.decision' && messages.push(event.message) === 1) setImmediate(() => abort.abort())
      },
    })
    const code = `await Promise.allSettled(Array.from({ length: 100 }, () => act({ text: '${slip}' })))`
    expect((await sandbox.run(code, { signal: abort.signal })).error.code).toBe('ABORTED')
    await vi.waitFor(() => expect(messages).toHaveLength(100))
    expect(messages.filter((message) => message.includes('took more than')).length).toBeLessThan(4)
  })
})

test.each(['every', 'some'])(
  'a rule on %s item gives up on an array that would take it minutes',
  async (quantifier) => {
    const names = Array.from({ length: 50_000 }, (_, index) => `name${index}`)
    const constraints = [param('items')[quantifier](param().in(names))]
    const sandbox = createSandbox({ tools: { act: () => 'ran' }, capabilities: [{ pattern: 'act', constraints }] })
    const filler = quantifier === 'every' ? 'name49999' : 'name50000'
    const { error } = await sandbox.run(`await act({ items: [...Array(1e6).fill('${filler}'), 'name0'] })`)
    expect(error).toMatchObject({
      code: 'CONSTRAINT_VIOLATED',
      message: expect.stringContaining('too long to be checked'),
    })
  },
)

describe('an expression that a crafted text makes slow', () => {
  const pattern = 'a.{60}c'
  const prelude = `const noise = Array.from({ length: 1e5 }, () => 'ab'[Math.random() * 2 | 0]).join('').repeat(20)
    const ending = 'a'.repeat(61) + 'c'`
  const guards = {
    rule: { capabilities: [{ pattern: 'act', constraints: [param('texts').some(param().matches(pattern))] }] },
    schema: {
      tools: { act: tool({ inputSchema: { properties: { texts: { items: { pattern } } } }, execute: () => 'ran' }) },
    },
  }
  async function sandboxWith(options) {
    const sandbox = createSandbox({ tools: { act: () => 'ran' }, limits: patient, ...options })
    await sandbox.run(prelude)
    return sandbox
  }

  test.each(Object.entries(guards))(
    'refuses that text in a %s, and still takes a long plain one',
    async (_, options) => {
      const sandbox = await sandboxWith(options)
      const { error } = await sandbox.run('await act({ texts: [noise + ending] })')
      expect(error.message).toMatch(/too long to be checked against .*a\.\{60\}c/)
      expect((await sandbox.run('return act({ texts: ["ab".repeat(1e7) + ending] })')).value).toBe('ran')
      expect((await sandbox.run('return act({ texts: [noise.slice(0, 5000) + ending] })')).value).toBe('ran')
    },
  )

  test('gets no further in a rule when the text is cut into pieces', async () => {
    const sandbox = await sandboxWith(guards.rule)
    const { error } = await sandbox.run('await act({ texts: [...noise.match(/.{1000}/g), ending] })')
    expect(error.message).toContain('too long to be checked')
  })

  test('does not pass for a text that a schema forbids', async () => {
    const inputSchema = { properties: { text: { not: { pattern } } } }
    const sandbox = await sandboxWith({ tools: { act: tool({ inputSchema, execute: () => 'ran' }) } })
    expect((await sandbox.run('await act({ text: noise + ending })')).error.code).toBe('INVALID_INPUT')
  })

  test('lets the event loop turn between the checks of a rule', async () => {
    const abort = new AbortController()
    const messages: string[] = []
    const sandbox = await sandboxWith({
      ...guards.rule,
      onEvent(event) {
        if (event.type === 'call.decision' && messages.push(event.message) === 1) setImmediate(() => abort.abort())
      },
    })
    const code = 'await Promise.allSettled(Array.from({ length: 20 }, () => act({ texts: [noise.slice(0, 5e5)] })))'
    expect((await sandbox.run(code, { signal: abort.signal })).error.code).toBe('ABORTED')
    await vi.waitFor(() => expect(messages).toHaveLength(20), 30_000)
    expect(messages.filter((message) => message.includes('too long')).length).toBeLessThan(4)
  })
})

describe('files', () => {
  test('can be 100,000 tiny ones, of which the first 10,000 are reported', async () => {
    let events = 0
    const sandbox = createSandbox({ limits: patient, onEvent: ({ type }) => (events += Number(type === 'file.write')) })
    const { stdout } = await sandbox.run('mkdir d; for i in {1..100000}; do echo > d/$i; done; ls d | wc -l', shell)
    expect([stdout, events, (await sandbox.fs.readdir('d')).length]).toEqual(['100000\n', 10_001, 100_000])
    await sandbox.fs.rm('d', { recursive: true })
    expect(await sandbox.fs.readdir('.')).toEqual([])
  })

  test('refuse a long name, a long path and a tree that grows past it', async () => {
    const sandbox = createSandbox()
    const code = `const codeOf = (action) => { try { action() } catch (error) { return error.code } }
      let path = '/tmp'
      return [
        codeOf(() => fs.writeFileSync('x'.repeat(256), '')),
        codeOf(() => fs.readFileSync('x/'.repeat(1e6))),
        codeOf(() => fs.symlinkSync('x/'.repeat(3000), 'link')),
        codeOf(() => { for (;;) fs.mkdirSync(path += '/' + 'x'.repeat(100)) }),
      ]`
    expect((await sandbox.run(code)).value).toEqual(Array(4).fill('ENAMETOOLONG'))
    await expect(sandbox.fs.stat('x/'.repeat(1e6))).rejects.toMatchObject({ code: 'ENAMETOOLONG' })
  })

  test.each([
    ['ln -s a a; cat a', 'Too many levels'],
    ['ln -s a b; ln -s b a; echo > a', 'Too many levels'],
    ['ln -s a/a/a a; ls a/', 'Too many levels'],
    ['mkdir d; ln -s .. d/up; find -L .', 'Too many levels'],
    ['mkdir d; ln -s .. d/up; grep -R x .', 'loop'],
  ])('end a loop of links: %s', async (script, message) => {
    const { stderr, stateReset } = await createSandbox().run(script, shell)
    expect([stderr, stateReset]).toEqual([expect.stringContaining(message), false])
  })

  describe('hold no more of an archive bomb than their quota', () => {
    // gzip members follow each other, so this unpacks to 10 GiB.
    const zeros = Buffer.concat(Array(10_240).fill(gzipSync(Buffer.alloc(MIB))))
    const limits = { storageBytes: 24 * MIB, memoryBytes: 32 * MIB, maxOutputBytes: MIB }

    function tarBomb() {
      const header = Buffer.alloc(512)
      header.write('big')
      header.write(`${'0000644\0'.repeat(3)}77777777777\0${'0'.repeat(11)}\0${' '.repeat(8)}0`, 100)
      const sum = header.reduce((total, byte) => total + byte)
      header.write(`${sum.toString(8).padStart(6, '0')}\0`, 148)
      return Buffer.concat([gzipSync(header), zeros])
    }

    test.each([
      ['gunzip bomb.gz', shell, zeros, 'No space left'],
      ['zcat bomb.gz', shell, zeros, 'OUTPUT_LIMIT'],
      ['tar xzf bomb.gz', shell, tarBomb(), 'No space left'],
      ['x=$(zcat bomb.gz | tr "\\0" x)', shell, zeros, 'MEMORY_LIMIT'],
    ])('%s', async (script, options, bomb, message) => {
      const sandbox = createSandbox({ files: { 'bomb.gz': bomb }, limits })
      expect((await sandbox.run(script, options)).output).toContain(message)
      expect((await sandbox.fs.stat('bomb.gz')).size).toBe(bomb.length)
    })
  })
})

test.each([
  'while :; do sleep 100 & done',
  'f() { f | f & }; f; wait; sleep 100',
  'while :; do (while :; do :; done) & done',
])('endless background jobs end with their run: %s', async (script) => {
  const sandbox = createSandbox({ limits: { cpuMs: 1000 } })
  expect((await sandbox.run(script, shell)).error.message).toMatch(/4096 jobs|cpuMs/)
  expect((await sandbox.run('wait; jobs; echo calm', shell)).stdout).toBe('calm\n')
})

test('a flood of output reaches its listener in order, and no further than the limit', async () => {
  let heard = ''
  const result = await createSandbox({ limits: { maxOutputBytes: 50_000 } }).run(
    'while :; do printf a; printf b >&2; done',
    { ...shell, onOutput: (text, stream) => void (heard += text === (stream === 'stdout' ? 'a' : 'b') ? text : '?') },
  )
  expect([result.error.code, heard]).toEqual(['OUTPUT_LIMIT', 'ab'.repeat(25_000)])
})
