import { createSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'

const fence = '```'
const tools = { get_weather: () => ({}), 'stripe.charges.create': () => Promise.reject(new Error('declined')) }
const files = { 'lib.js': '\nexports.fail = () => null.x', 'broken.js': '\nlet = = 1' }

/** Runs a script in which `^` marks where its error is expected. */
async function expectError(
  marked: string,
  message: string,
  code = 'SCRIPT_ERROR',
  sandbox = createSandbox({ tools, files }),
) {
  const lines = marked.slice(0, marked.indexOf('^')).split('\n')
  const { error, stateReset } = await sandbox.run(marked.replace('^', ''))
  const position = { line: lines.length, column: [...lines.at(-1)].length + 1 }
  expect({ ...error, stateReset }).toEqual({
    code,
    message: expect.stringContaining(message),
    ...position,
    stateReset: false,
  })
}

describe('an error has its position as written, and names the culprit', () => {
  test.each([
    ['throw ^new Error("boom")', 'Error: boom'],
    ['const a = 1, b = ^missing', 'missing is not defined'],
    ['const é = "😀"; é.^nope()', 'é.nope is not a function'],
    ['const user = {}\r\nuser\r\n  .profile\r\n  .^name', "reading 'name'"],
    ['const rows = {}\nconsole.log(rows.^map((row) => row.id))', 'rows.map is not a function'],
    ['const api = {}, id = 1\nawait api.^save({\n  id,\n  at: Date.now(),\n})', 'api.save is not a function'],
    ['const text = `a\nb`; text.^nope(1)', 'text.nope is not a function'],
    ['[1].^map(undefined)', 'An argument of [1].map is not a function'],
    ['for (const row of ^await get_weather()) row', 'await get_weather(...) is not iterable'],
    ['const result = {}\nconst { id } = ^result.data', "Cannot destructure 'result.data'"],
    ['const n = 1\nfunction later() {\n  return n.a.^b\n}\nlater()', "reading 'b'"],
    ['function f(result) {\n  f.length\n  const [first] = ^result.rows\n}\nf({})', 'result.rows is not iterable'],
    ['const f = (^{ id }) => id\nf()', 'Cannot destructure undefined or null into { id }'],
    ['const ^{ data: { id } } = {}', 'Cannot destructure undefined or null into { data: { id } }'],
    ['const all = [1]\nfor (const [key, value] of ^all) key', 'all is not iterable, or one of its items is not'],
    ['const f = (^[key, value]) => key\nf(1)', 'The value for [key, value] is not iterable'],
    ['setTimeout(() => {\n  JSON.^parse("{")\n})', 'SyntaxError'],
    ['await fs.^readFile("absent")', 'ENOENT'],
    ['const fs = require("fs")\nfs.^readFileSync(\n  "absent",\n)', 'ENOENT'],
    [`${fence}js\nconst a = 1\n  a.^b()\n${fence}`, 'a.b is not a function'],
    ['interface A {\n  b: string\n}\nenum E { X }\nconst a: A = { b: "😀" }; (a as any).c.^d', "reading 'd'"],
    ['export default async function (): Promise<void> {\n  throw ^new RangeError("r")\n}', 'RangeError: r'],
    ['class Quota extends Error {}\nthrow ^new Quota("full")', 'Quota: full'],
    ['throw ^new Error("outer", { cause: new Error("inner") })', 'caused by Error: inner'],
    ['const n = 1\nthrow ^"text"', 'Uncaught text'],
    ['const dive = (n) => ^dive(n) + 1\ndive(0)', 'RangeError: Maximum call stack size exceeded'],
    ['require("./lib").^fail()', 'at line 2, column 27 of /workspace/lib.js: exports.fail = () => null.x'],
    ['^require("./broken")', '/workspace/broken.js:2:7: let = = 1'],
    ['import { ^nothing } from "path"', "does not provide an export named 'nothing'"],
  ])('%j', (script, message) => expectError(script, message))

  test.each([
    ['const amount = 1\nawait stripe.charges.^create({\n  amount,\n})', 'TOOL_FAILED'],
    ['const all: number[] = [1]\nawait Promise.all(all.map((n) => stripe.charges.^create({ n })))', 'TOOL_FAILED'],
    ['console.log(await tools.^get_wether({}))', 'UNKNOWN_TOOL'],
  ])('%j', (script, code) => expectError(script, '', code))

  test.each([
    ['const a = 1\nconst b = ^;', 'Unexpected token'],
    ['const a: number = 1\nlet b = (a^;', 'Expected'],
    ['const a = 1\nlet ^a = 2', "'a' has already been declared"],
    ['if (true) {^\n', 'Expected'],
    [`^${fence}python\nprint(1)\n${fence}`, 'The fence says python'],
    [`${'('.repeat(500)}^${'('.repeat(100_000)}`, 'nest deeper than 500'],
  ])('syntax error %#', (script, message) => expectError(script, message, 'SYNTAX_ERROR'))

  test.each([
    ['function parse(row) {\n  return row.a.b\n}', 'const n = 1\n^parse({})'],
    ['async function parse(row) { await null\n  return row.a.b\n}', 'const n = 1\nawait ^parse({})'],
  ])('in a function of an earlier run: %j', async (earlier, script) => {
    const sandbox = createSandbox()
    await sandbox.run(earlier)
    await expectError(script, 'in parse at line 2, column 16 of an earlier script: return row.a.b', undefined, sandbox)
  })
})

test.each([
  ['getWeather({})', 'Did you mean the tool get_weather?'],
  ['strpe.charges.create({})', 'Did you mean the tool stripe.charges.create?'],
  ['await fetch("https://example.com")', 'There is no network here: call a tool'],
  ['import axios from "axios"', 'There is no network here: call a tool'],
  ['require("node:https")', 'There is no network here: call a tool'],
  ['require("child_process")', "await shell('…')"],
  ['require("papaparse")', 'csv.parse'],
  ['require("left-pad")', 'npm packages cannot be installed. The built-in modules are assert'],
  ['require("internal/tools")', 'Cannot find module'],
  ['require("lib.js")', "write './lib.js'"],
  ['path.join("a")', "const path = require('path')"],
  ['const a = {}; a.a = a; return a', 'cannot be returned: it has a circular reference'],
  ['await Promise.any([Promise.reject(new Error("first"))])', '- Error: first'],
  ['throw { status: 404 }', 'Uncaught { status: 404 }'],
  ['throw new Proxy({}, { getPrototypeOf() { throw 1 } })', 'cannot be described'],
])('%s says what to do', async (script, message) => {
  const { error } = await createSandbox({ tools, files }).run(script)
  expect(error).toMatchObject({ code: 'SCRIPT_ERROR', message: expect.stringContaining(message) })
})

test.each([
  ['a function', 'const f = () => f() + 1; f()'],
  ['a getter', '({ get a() { return this.a } }).a'],
  ['a proxy', 'let p = {}; for (let i = 0; i < 1e6; i++) p = new Proxy(p, {}); p.a'],
  [
    'a bound function',
    'let f = () => 1; for (let i = 0; i < 2e5; i++) f = Object.defineProperty(f.bind(), "name", { value: "" }); f()',
  ],
  ['a generator', 'function* g() { yield* g() } [...g()]'],
  ['a callback', 'const f = () => [1].map(f); f()'],
  ['a regular expression', 'new RegExp("(?:".repeat(1e6))'],
  ['console.dir', 'let a = {}; for (let i = 0; i < 1e4; i++) a = { a }; console.dir(a, { depth: null })'],
])('endless recursion in %s can be caught', async (_, code) => {
  const { value, error } = await createSandbox().run(`try { ${code} } catch { return "caught" }`)
  expect(error ?? value).toBe('caught')
})

test.each(['JSON.parse', 'eval'])('text that nests too deeply for %s ends the run and not the host', async (name) => {
  const { error } = await createSandbox().run(`${name}("[".repeat(1e6))`)
  expect(error).toMatchObject({ code: 'SCRIPT_ERROR', message: expect.stringMatching(/stack/i) })
})

test('recursion may go as deep as real work needs', async () => {
  expect((await createSandbox().run('const depth = (n) => (n ? depth(n - 1) + 1 : 0); depth(5000)')).value).toBe(5000)
})
