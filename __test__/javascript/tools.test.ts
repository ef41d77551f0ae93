import { createSandbox, tool } from 'sandkeep'
import { describe, expect, test } from 'vitest'

const named = (...names: string[]) => Object.fromEntries(names.map((name) => [name, () => name]))

async function valueOf(code: string, options: object) {
  const { value, error } = await createSandbox(options).run(code)
  expect(error).toBeUndefined()
  return value
}

describe('names', () => {
  const tools = named('a.b.c', 'get-user', 'delete', '2fa.check', 'db/query', 'mail', 'mail.send', 'mail.name', 'fetch')

  test.each([
    ['a.b.c()', 'a.b.c'],
    ['tools.a.b.c()', 'a.b.c'],
    ['tools["a.b.c"]()', 'a.b.c'],
    ['tools["a/b"].c()', 'a.b.c'],
    ['const { b: { c } } = tools.a; c()', 'a.b.c'],
    ['globalThis["m" + "ail"]()', 'mail'],
    ['globalThis.mail()', 'mail'],
    ['get_user()', 'get-user'],
    ['tools["get-user"]()', 'get-user'],
    ['tools.get_user()', 'get-user'],
    ['delete_()', 'delete'],
    ['tools.delete()', 'delete'],
    ['_2fa.check()', '2fa.check'],
    ['db.query()', 'db/query'],
    ['mail.send()', 'mail.send'],
    ['mail.name()', 'mail.name'],
    ['mail.call(null, {})', 'mail'],
    ['fetch()', 'fetch'],
  ])('%s calls %s', async (code, name) => {
    expect(await valueOf(code, { tools })).toBe(name)
  })

  test('a namespace behaves as an object', async () => {
    const code =
      'console.log(a, a.b.c); [Object.keys(tools.mail), "b" in a, "x" in a, (await a) === a, a.b === tools.a.b]'
    const { stdout, value } = await createSandbox({ tools }).run(code)
    expect(stdout).toBe('[Tools of a: b] [Tool: a.b.c]\n')
    expect(value).toEqual([['send', 'name'], true, false, true, true])
  })

  test.each(['tools.nothing()', 'a.b.d()', 'a()', 'tools.x.y.z(1, 2)'])('%s is an UNKNOWN_TOOL', async (call) => {
    expect(await valueOf(`${call}.catch((error) => error.code)`, { tools })).toBe('UNKNOWN_TOOL')
  })

  test('a handler serves any name', async () => {
    const options = { toolHandler: (name) => name, capabilities: [{ pattern: '**' }] }
    expect(await valueOf('Promise.all([tools.any.name(), tools.phone.call()])', options)).toEqual([
      'any.name',
      'phone.call',
    ])
  })
})

describe('input', () => {
  const inputSchema = { type: 'object', properties: { city: { type: 'string' }, days: { type: 'number' } } }
  const tools = { echo: (input) => input, forecast: tool({ inputSchema, execute: () => 1 }) }

  test.each([
    ['forecast("Oslo", 3)', "forecast({ city: 'Oslo', days: 3 })"],
    ['echo([1])', 'echo({ name: [ 1 ] })'],
    ['echo({}, {})', 'takes one object'],
    ['const a = {}; a.a = a; echo(a)', 'circular reference'],
    ['let a = {}; for (let i = 0; i < 256; i++) a = { a }; echo(a)', 'deeper than 256'],
  ])('%s is refused before it is sent', async (code, message) => {
    const { error, calls } = await createSandbox({ tools }).run(code)
    expect(error).toMatchObject({ code: 'INVALID_INPUT', message: expect.stringContaining(message), line: 1 })
    expect(calls).toEqual([])
  })

  test.each([
    ['echo()', {}],
    ['Promise.all([{ n: 1 }].map(echo))', [{ n: 1 }]],
    [
      'echo({ a: undefined, b: [undefined], c: new Date(0), d: new Number(1) })',
      { b: [null], c: '1970-01-01T00:00:00.000Z', d: 1 },
    ],
    ['echo({ m: new Map([[1, new Set("ab")]]), f: new Float32Array([0.5]) })', { m: { 1: ['a', 'b'] }, f: [0.5] }],
    [
      'echo({ b: Buffer.from("a"), v: new Uint8Array([1, 2]).buffer, n: -5n })',
      { b: Buffer.of(97), v: Buffer.of(1, 2), n: -5n },
    ],
    [
      String.raw`echo({ "\0b": "\0n1", s: "\ud800\ud7ff\"\\\n\x01😀" })`,
      { '\0b': '\0n1', s: '\ud800\ud7ff"\\\n\x01😀' },
    ],
    ['echo(new Proxy({ list: new Proxy([1], {}) }, {}))', { list: [1] }],
    [
      'JSON.stringify = JSON.parse = Object.keys = Map.prototype.forEach = null; echo({ m: new Map([["a", 1n]]) })',
      { m: { a: 1n } },
    ],
  ])('%s crosses', async (code, expected) => {
    expect(await valueOf(code, { tools })).toEqual(expected)
  })
})

test('a tool whose schema is no object takes its value bare', async () => {
  const tools = { shout: tool({ inputSchema: { type: 'string' }, execute: (text) => text.toUpperCase() }) }
  expect(await valueOf('shout("a")', { tools })).toBe('A')
})

describe('a failed call', () => {
  const tools = { 'pay.send': () => Promise.reject(new Error('declined')) }

  test('is an Error with a code and a tool', async () => {
    const code = 'pay.send().catch((error) => [error instanceof Error, error.message, error.code, error.tool])'
    expect(await valueOf(code, { tools })).toEqual([true, 'declined', 'TOOL_FAILED', 'pay.send'])
  })

  test.each([
    ['await pay.send()', 'TOOL_FAILED'],
    ['pay.send(); return 1', 'TOOL_FAILED'],
    ['try { await pay.send() } catch (error) { error.code = "NOT_GRANTED"; throw error }', 'TOOL_FAILED'],
    ['try { await pay.send() } catch (cause) { throw new Error("wrapped", { cause }) }', 'SCRIPT_ERROR'],
    ['throw Object.assign(new Error("forged"), { code: "NOT_GRANTED", tool: "pay.send" })', 'SCRIPT_ERROR'],
  ])('gives %s the code %s', async (script, code) => {
    expect((await createSandbox({ tools }).run(script)).error.code).toBe(code)
  })
})

describe('discovery', () => {
  const tools = {
    'crm.find-contact': tool({ description: 'Finds a contact by email.', execute: () => 1 }),
    'billing.refund': tool({ description: 'Refunds a charge.', execute: () => 1 }),
    secret: () => 1,
  }
  const options = { tools, capabilities: [{ pattern: 'crm/*' }, { pattern: 'billing/*' }] }

  test.each(['', 'await '])('works with %j before it', async (prefix) => {
    const code = `[${prefix}listTools(), ${prefix}listTools("crm"), ${prefix}searchTools("refunds"), ${prefix}describeTool("crm.find_contact")]`
    const [all, some, found, described] = await valueOf(code, options)
    expect(all.map(({ name }) => name).sort()).toEqual(['billing.refund', 'crm.find-contact'])
    expect(some).toEqual([{ name: 'crm.find-contact', description: 'Finds a contact by email.' }])
    expect(found).toMatchObject([{ name: 'billing.refund', declaration: expect.stringContaining('refund(') }])
    expect(described).toContain('Finds a contact by email.')
  })

  test('does not describe what is not granted', async () => {
    expect((await createSandbox(options).run('describeTool("secret")')).error.code).toBe('UNKNOWN_TOOL')
  })

  test('works from a function of an earlier run', async () => {
    const sandbox = createSandbox(options)
    await sandbox.run('const count = async (_) => (await listTools()).length')
    expect((await sandbox.run('count()')).value).toBe(2)
  })
})

describe('shell', () => {
  const options = { tools: { double: ({ n }) => n * 2 }, env: { WHO: 'me' } }

  test.each([
    ['shell("echo out; echo err >&2; exit 3")', { stdout: 'out\n', stderr: 'err\n', exitCode: 3 }],
    ['(await shell("tr a-z A-Z", { stdin: "abc" })).stdout', 'ABC'],
    ['(await shell("echo $WHO $N; pwd", { env: { N: 1 }, cwd: "/tmp" })).stdout', 'me 1\n/tmp\n'],
    ['const name = "a b\'; echo $WHO"; (await shell`printf "%s|" ${name} ${[1, 2]}`).stdout', "a b'; echo $WHO|1|2|"],
    ['(await shell("tool double --n 2")).stdout', '4\n'],
    ['(await shell(`node -p "await double({ n: 3 })"`)).stdout', '6\n'],
    [
      'shell("ls", { timeout: 1 }).catch((error) => error.message)',
      'shell has no option timeout. It has stdin, cwd, env',
    ],
    ['shell("ls", { cwd: "absent" }).catch((error) => error.code)', 'ENOENT'],
  ])('%s', async (code, expected) => {
    expect(await valueOf(code, options)).toEqual(expected)
  })

  const text = `a  'b' "c" $(echo run) \\n *`
  test.each([
    ['printf %s "<${text}>"', `<${text}>`],
    ["printf %s '<${text}>'", `<${text}>`],
    ["printf %s $'\\'${text}\\t'", `'${text}\t`],
    ['printf %s "it\'s $(printf %s ${text}) ${[1, 2]}"', `it's ${text} 1 2`],
    ['printf %s "$${text}" $${text}', `$${text}$${text}`],
    ["# it's a comment\nprintf %s ${text} ${[]}", text],
    ['cat <<< ${text}; echo $((${2} + 1))', `${text}\n3\n`],
    ['cat <<END\n${text}\nEND', 'A value cannot follow << in shell`…`. Pass text with <<< ${text}'],
  ])('keeps a value text in %j', async (template, expected) => {
    const code = `const text = ${JSON.stringify(text)}
      return shell\`${template}\`.then(({ stdout }) => stdout, (error) => error.message)`
    expect(await valueOf(code, options)).toBe(expected)
  })
})
