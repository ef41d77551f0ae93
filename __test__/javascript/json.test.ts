// The guest has its own JSON for ordinary data, beside the engine's. Node is the referee for both.

import { expect, test } from 'vitest'
import { createSandbox } from 'sandkeep'
import { seededRandom } from '../../examples/sales.mjs'

async function expectLikeNode(body: string, input?: unknown) {
  const sandbox = createSandbox({ tools: { input: () => input } })
  const { value, error } = await sandbox.run(`return ((input) => { ${body} })(await input())`)
  expect(error).toBeUndefined()
  expect(value).toEqual(new Function('input', body)(input))
}

test.each([
  String.raw`{"__proto__": 1, "a": 1, "a": 2, "2": 0, "1": 0, "": {"toJSON": 3}}`,
  String.raw`[{"Ã©": 1}, {"é": 2}, {"é": 3, "\u00e9": 4}, {"\ud83d\ude00": "😀"}]`,
  String.raw`["\ud800", "\udc00x", {"\ud800": 1}]`,
  String.raw`["\u0000", "\b\f\n\r\t\/\\\"", "\u007f\u2028\ud7ff"]`,
  '[0, -0, -0.0, 1e21, 1e-7, 123456789012345680000, 5e-324, 1.7976931348623157e308, 0.1, 2147483648, -2147483649]',
  '[9007199254740993, 18446744073709551615, 18446744073709551616, -9223372036854775809, 1E+2, 2.2250738585072011e-308]',
  '[1e999, -1e999, 1e-999]',
  ' \t\r\n[ [ ] , { } , [ { } ] , null ] ',
  'null',
  '""',
  '0',
  `${'['.repeat(200)}${']'.repeat(200)}`,
  JSON.stringify([1, 2, 3].map(() => Object.fromEntries(Array.from({ length: 90 }, (_, n) => [`k${n}`, { n }])))),
])('reads and writes %s', (text) =>
  expectLikeNode(
    `const value = JSON.parse(input)
    const signs = [value].flat().map((each) => Object.is(each, -0))
    return [signs, ...[undefined, 1, 2, 7, 8, 11, -1, 1.5, '\t'].map((space) => JSON.stringify(value, null, space))]`,
    text,
  ),
)

test.each([
  '',
  '01',
  '1.',
  '+1',
  '[1,]',
  '{"a":1,}',
  '"\n"',
  '"\\x"',
  'nul',
  '[1] 2',
  '\ufeff1',
  "'a'",
  'NaN',
  '[\u00a01]',
])('refuses %j', (text) => expectLikeNode('try { JSON.parse(input) } catch (error) { return error.name }', text))

test.each([
  'return [undefined, Symbol(), () => 1].map((each) => typeof JSON.stringify(each))',
  'return JSON.stringify([undefined, Symbol(), NaN, -Infinity, { a: undefined, b: Symbol(), [Symbol()]: 1 }], null, 2)',
  'return JSON.stringify({ a: [1, , 3], f() {}, d: new Date(0), m: new Map([[1, 2]]), n: new Number(1), r: /x/ })',
  'let reads = 0; return [JSON.stringify([{ get a() { return ++reads } }, new Date(0)]), reads]',
  'let reads = 0; const list = Object.defineProperty([], 0, { get: () => ++reads }); return [JSON.stringify(list), reads]',
  'return JSON.stringify([Object.defineProperty({}, "toJSON", { value: () => 1 })])',
  'return JSON.stringify([Object.assign([], { toJSON: () => 1 })])',
  'class Money { toJSON() { return "1 EUR" } }; return JSON.stringify({ price: new Money() })',
  'Array.prototype.toJSON = () => 1; try { return JSON.stringify({ a: [] }) } finally { delete Array.prototype.toJSON }',
  'Object.prototype.toJSON = () => 1; try { return JSON.stringify([]) } finally { delete Object.prototype.toJSON }',
  'return JSON.stringify(new Proxy({ a: 1 }, { get: (_, key) => key === "a" ? 2 : undefined }))',
  'return JSON.stringify([Object.assign(Object.create(null), { a: 1 }), Object.defineProperty({}, "b", { value: 1 })])',
  'const ring = { data: [1] }; ring.ring = ring; try { JSON.stringify(ring) } catch (error) { return error.name }',
  'const shared = {}; return JSON.stringify([shared, shared])',
  'try { JSON.stringify([1n]) } catch (error) { return error.name }',
  'return [JSON.stringify({ a: 1, b: 2 }, ["b"]), JSON.stringify({ a: 1 }, (_, each) => each === 1 ? 2 : each)]',
  'return JSON.parse("[1, 2]", (_, each) => each === 1 ? 3 : each)',
  'const [a, b] = JSON.parse(\'[{"x":"s","y":1},{"x":"s","y":1}]\'); a.x += "t"; delete a.y; a.z = 1; return [a, b]',
])('%s', (body) => expectLikeNode(body))

test('generated documents come back the same, through JSON and through a tool', async () => {
  const random = seededRandom(7)
  const text = () => ['id', 'name', 'é', '7', 'a"b', '\n', '😀', '', `k${random(30)}`][random(9)]
  const some = <T>(make: () => T) => Array.from({ length: random(6) }, make)
  const generate = (depth: number): unknown =>
    [
      () => null,
      () => random(2) === 0,
      () => random(1000) - 500,
      () => (random(2 ** 30) / 7) * 10 ** (random(60) - 30),
      text,
      () => some(() => generate(depth - 1)),
      () => Object.fromEntries(some(() => [text(), generate(depth - 1)])),
      () => Object.fromEntries(some(() => [text(), generate(depth - 1)])),
    ][random(depth > 0 ? 8 : 5)]()
  const documents = Array.from({ length: 2000 }, () => generate(4))
  await expectLikeNode('return [input, JSON.stringify(JSON.parse(JSON.stringify(input, null, 2)))]', documents)
})

test('cycles are still collected after a large document has been read', async () => {
  const sandbox = createSandbox({ limits: { memoryBytes: 80 << 20 } })
  const { value, error } = await sandbox.run(`
    const { length } = JSON.parse('"' + 'x'.repeat(8e6) + '"')
    for (let n = 0; n < 1500; n++) { const ring = { held: 'y'.repeat(1e5) }; ring.ring = ring }
    return length`)
  expect(error).toBeUndefined()
  expect(value).toBe(8e6)
})
