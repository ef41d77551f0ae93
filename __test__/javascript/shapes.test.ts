import { createSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'

const fence = '```'
const tools = { answer: async () => 42 }

async function outputOf(code: string, files = {}) {
  const { output, error } = await createSandbox({ tools, files }).run(code)
  expect(error).toBeUndefined()
  return output.trimEnd()
}

describe('the value comes from', () => {
  test.each([
    ['return', 'return await answer()'],
    ['a returned promise', 'return answer()'],
    ['the last expression', 'const n = await answer()\nn // the answer'],
    ['a last expression before its functions', 'get()\nasync function get() { return answer() }'],
    ['an assignment to a name', 'let n; n = await answer()'],
    ['a fence', `${fence}js\nreturn answer()\n${fence}`],
    ['a fence on one line', `${fence}js return answer()${fence}`],
    ['a fence that is not closed', `\n${fence}typescript\nconst n: number = 42\nn`],
    ['fences among prose', `Here it is:\n${fence}js\nconst n = 42\n${fence}\nThen:\n${fence}\nn\n${fence}\nDone.`],
    ['a bare arrow function', 'async () => { return await answer() }'],
    ['a bare function without a name', 'async function () { return answer() }'],
    ['a bare function with types', 'async function (): Promise<number> { return answer() }'],
    ['a bare function in parentheses', '(async function () { return answer() });'],
    ['a bare function that takes tools', 'async (tools) => tools.answer()'],
    ['a bare function that takes { tools }', 'async ({ tools }) => tools.answer()'],
    ['a lone async function', 'async function report() { return answer() }'],
    ['a function that is called at once', '(async () => answer())()'],
    ['main, called without await', 'async function main() { return answer() }\nmain()'],
    ['main, never called', 'const half = () => 21\nasync function main() { return half() * 2 }'],
    ['main as a constant', 'const main = async () => answer()'],
    ['main that calls itself', 'function main(n = 0) { return n < 42 ? main(n + 1) : n }'],
    ['main that is only exported', 'async function main() { return answer() }\nexport { main }'],
    ['a default export', 'export default async () => answer()'],
    ['a default export by name', 'function get() { return answer() }\nexport default get'],
    ['a default export that is no function', 'export default await answer()'],
    ['module.exports', 'module.exports = async function () { return answer() }'],
    ['a script with a hashbang', '#!/usr/bin/env node\n"use strict"\nlet n = 42\nn'],
  ])('%s', async (_, code) => {
    expect(await outputOf(code)).toBe('42')
  })

  test.each([
    ['"text"', 'text'],
    ['const a = 1, b = 2;\n{ a, b }', '{"a":1,"b":2}'],
    ['const a = 1\n{ total: a, "of": 2 }', '{"total":1,"of":2}'],
    ['{ a: await answer() }', '{"a":42}'],
  ])('the literal in %j', async (code, output) => {
    expect(await outputOf(code)).toBe(output)
  })
})

test.each([
  ['an empty script', '// nothing'],
  ['a declaration', 'const n = await answer()'],
  ['a helper', 'function helper() { throw new Error("called") }'],
  ['a helper with a parameter', 'async function helper(id) { throw new Error("called") }'],
  ['a helper in a constant', 'const helper = async () => { throw new Error("called") }'],
  ['a generator', 'async function* pages() {}'],
  ['two helpers', 'async function a() { throw new Error("called") }\nasync function b() {}'],
  ['an assignment to a property', 'globalThis.rows = [1, 2]'],
  ['a timer', 'setTimeout(() => {}, 1)'],
  ['a write', 'process.stdout.write("")'],
  ['a list of nothing', 'await Promise.all([1, 2].map(async () => {}))'],
  ['a last expression that cannot cross', 'const a = {}; a.a = a; a'],
  ['a last expression beside a return', 'if (false) return 1\nawait answer()'],
])('%s has no value', async (_, code) => {
  expect(await outputOf(code)).toBe('')
})

test.each([
  'async function main() { console.log("ran") }\nawait main()',
  'async function main() { console.log("ran") }\nif (require.main === module) main()',
  'export default function main() { console.log("ran") }\nif (import.meta.main) main()',
  'function main() { console.log("ran") }\nif (import.meta.url === `file://${process.argv[1]}`) main()',
])('main runs once in %j', async (code) => {
  expect(await outputOf(code)).toBe('ran')
})

describe('TypeScript', () => {
  test.each([
    [
      'enum Level { Low, High = 5, Top }\nconst enum Word { A = "a" }\nreturn [Level.Top, Level[0], Word.A]',
      '[6,"Low","a"]',
    ],
    [
      'class P { constructor(private x: number, public y = 2) {} sum() { return this.x + this.y } }\nnew P(1).sum()',
      '3',
    ],
    ['abstract class A<T> implements Object { abstract f(): T; declare g: T; h?: T }\nObject.keys(new A())', '["h"]'],
    ['namespace Tax { export const rate = 2 }\nTax.rate', '2'],
    ['const first = (list) => list[0]\nfirst<number>([7])', '7'],
    ['const a = 1, b = 2\nreturn [a < b, b > (a)]', '[true,true]'],
    ['function f(a: string): string\nfunction f(a: any) { return a! as string satisfies string }\nf(<any>"x")', 'x'],
    ['import type { Stats } from "absent"\nimport { Only } from "types"\nlet s: Stats | Only | undefined\n1', '1'],
    ['import path = require("path")\npath.sep', '/'],
    ['declare const given: number\nexport interface Row { id: number }\nexport const n: number = 1\nn', '1'],
  ])('runs %j', async (code, output) => {
    expect(await outputOf(code)).toBe(output)
  })
})

describe('import', () => {
  const files = {
    'counter.mjs': 'export let count = 0; export function add() { count++ }',
    'data.json': '{ "n": 1 }',
    'lib/twice.ts': 'export default (n: number) => n * 2',
  }

  test.each([
    ['import { count, add } from "./counter.mjs"; add(); count', '1'],
    ['import data from "./data.json" with { type: "json" }; data.n', '1'],
    ['import twice from "./lib/twice.js"; twice(2)', '4'],
    ['return basename("/a/b"); import { basename } from "node:path"', 'b'],
    [
      'import fs, * as all from "fs"; import process from "process"; fs.statSync === all.statSync && process.cwd()',
      '/workspace',
    ],
  ])('works in %j', async (code, output) => {
    expect(await outputOf(code, files)).toBe(output)
  })

  test('reads a file afresh in each run', async () => {
    const sandbox = createSandbox({ files: { 'n.js': 'module.exports = 1' } })
    await sandbox.run('require("./n"); fs.writeFileSync("n.js", "module.exports = 2")')
    expect((await sandbox.run('require("./n")')).value).toBe(2)
  })
})
