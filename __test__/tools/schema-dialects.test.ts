// JSON Schemas as Pydantic, zod, OpenAPI, draft 4, and servers in Go and Rust write them.

import { createSandbox, tool } from 'sandkeep'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { z as z3 } from 'zod/v3'

const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest })
const sandboxFor = (inputSchema) => createSandbox({ tools: { act: { inputSchema, execute: (input) => input } } })
const refusal = async (schema, input) => (await sandboxFor(schema).check('act', input)).message
const received = async (schema, input) => (await sandboxFor(schema).run(`return act(${JSON.stringify(input)})`)).value

const DRAFT_7 = 'http://json-schema.org/draft-07/schema#'
const text = { type: 'string' }

test.each([
  ['nullable with no type', { description: 'any', nullable: true }, [null, 1], []],
  ['nullable beside alternatives', { anyOf: [text, { type: 'number' }], nullable: true }, [null, 'a'], [true]],
  ['nullable beside allOf', { type: 'string', allOf: [{ enum: ['a'] }], nullable: true }, [null, 'a'], ['b']],
  ['a nullable enum', { type: 'string', enum: ['a'], nullable: true }, [null, 'a'], ['b']],
  ["schemars' None", { anyOf: [text, { const: null, nullable: true }] }, [null, 'a'], [1]],
  ['nullable: false', { type: ['string', 'null'], nullable: false }, ['a'], [1]],
  ["draft 4's bounds", { minimum: 0, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false }, [1, 5], [0, 6]],
  ['null for a keyword', { type: 'object', properties: null, required: null, enum: null }, [{}], [1]],
  ['an empty type', { type: '' }, [1, 'a'], []],
  ['a type in capitals', { type: 'STRING' }, ['a'], [1]],
  ['an empty enum', { enum: [] }, [], ['a']],
  ["draft 3's required", object({ a: { type: 'string', required: true } }), [{ a: 'x' }], [{}]],
  ['cents', { multipleOf: 0.01 }, [19.99, 0.07, 4.35, -1.1, 0, 1e21], [19.999, 1e-7]],
  ['a tiny step', { multipleOf: 1e-8 }, [0.00000123], [1.5e-8]],
  [
    'a local time',
    { format: 'date-time' },
    ['2026-01-01T10:00:00', '2026-01-01T10:00', '2026-01-01T10:00:00+02:00'],
    ['2026-01-01', '2026-02-30T10:00:00', '2026-01-01T25:00:00'],
  ],
  ['a time of day', { format: 'time' }, ['10:00:00', '10:00', '10:00:00Z'], ['10', '10:61']],
  ['a duration', { format: 'duration' }, ['PT1.5S', '-P1D'], ['1 day']],
  ["Python's groups", { pattern: '^(?P<a>x)(?P=a)$' }, ['xx'], ['xy']],
  ['leading flags', { pattern: '(?i)^abc$' }, ['ABC'], ['abcd']],
  ['flags after the anchor', { pattern: '^(?i)(?!b)[a-c]$' }, ['A'], ['B']],
  ["Python's anchors", { pattern: '\\Aabc\\Z' }, ['abc'], ['AabcZ', 'xabc']],
  ["Go's classes", { pattern: '^[[:alpha:]_]+\\pN\\z' }, ['a_1'], ['a]1', 'aa']],
  ['escapes that only look foreign', { pattern: '^\\\\A[(?P<]$' }, ['\\AP'], ['A(']],
  ['an old tuple', { items: [text], additionalItems: false }, [['a']], [[1], ['a', 'b']]],
  [
    'a tuple beside a default with items',
    { prefixItems: [text], items: false, default: { items: [] } },
    [['a']],
    [[1]],
  ],
  [
    'both kinds of tuple',
    object({ a: { items: [text] }, b: { prefixItems: [text] } }),
    [{ a: ['x'], b: ['x'] }],
    [{ a: [1] }, { b: [1] }],
  ],
  ['the meta-schema', { $ref: DRAFT_7 }, [{ type: 'string' }, true], [1]],
  [
    'one $id twice',
    object({ a: { $id: 'A', ...text }, b: { $id: 'A', type: 'number' } }),
    [{ a: 'x', b: 1 }],
    [{ b: 'x' }],
  ],
  ['a reference by $id', object({ a: { $id: 'A', ...text }, b: { $ref: 'A' } }), [{ b: 'x' }], [{ b: 1 }]],
  ['a reference by anchor', object({ a: { $anchor: 'A', ...text }, b: { $ref: '#A' } }), [{ b: 'x' }], [{ b: 1 }]],
  ['a pasted schema', { $defs: { 'List[a b]': text }, items: { $ref: '#/$defs/List[a b]' } }, [['a']], [[1]]],
  [
    'a dynamic reference',
    { $dynamicAnchor: 'tree', type: 'array', items: { $dynamicRef: '#tree' } },
    [[[[]]]],
    [[[1]]],
  ],
  [
    'fields named as keywords',
    object({ nullable: text, id: text, $ref: text }),
    [{ id: 'a' }],
    [{ nullable: 1 }, { $ref: 1 }],
  ],
  ['keywords in a constant', { const: { nullable: true, $ref: 'x' } }, [{ nullable: true, $ref: 'x' }], [null]],
])('%s', async (_, field, good, bad) => {
  const sandbox = sandboxFor(object({ field }))
  for (const value of good) expect(await sandbox.check('act', { field: value })).toEqual({ decision: 'allow' })
  for (const value of bad) expect((await sandbox.check('act', { field: value })).message, value).toContain('act: field')
})

test('keywords beside a $ref count from 2019-09 on', async () => {
  const schema = object({ a: { $ref: '#/definitions/text', maxLength: 1 } }, { definitions: { text } })
  expect(await refusal({ ...schema, $schema: DRAFT_7 }, { a: 'abc' })).toBeUndefined()
  expect(await refusal({ ...schema, $schema: DRAFT_7 }, { a: 1 })).toContain('a: must be string')
  expect(await refusal(schema, { a: 'abc' })).toContain('a: must NOT have more than 1')
})

test('a dereferenced schema may hold itself, or one part many times', async () => {
  const tree: any = object({ name: text })
  tree.properties.children = { type: 'array', items: tree }
  expect(await refusal(tree, { children: [{ children: [{ name: 1 }] }] })).toContain('children.0.children.0.name')
  let doubling = object({ leaf: text })
  for (let level = 0; level < 40; level++) doubling = object({ left: doubling, right: doubling })
  expect(await refusal(doubling, { left: { right: 1 } })).toContain('left.right: must be object')
})

test('an integer too long for a number fits, and arrives whole', async () => {
  const ids = { type: 'array', items: { type: 'integer', minimum: 1 }, uniqueItems: true }
  const sandbox = sandboxFor(object({ ids, even: { multipleOf: 2 } }))
  const { value } = await sandbox.run('return act({ ids: [2n ** 60n, 2n ** 60n + 1n] })')
  expect(value).toEqual({ ids: [2n ** 60n, 2n ** 60n + 1n] })
  for (const input of [{ ids: [-(2n ** 60n)] }, { ids: [2n ** 60n, 2n ** 60n] }, { even: 2n ** 60n + 1n }]) {
    expect((await sandbox.check('act', input)).code).toBe('INVALID_INPUT')
  }
})

describe('a default', () => {
  test.each([
    { type: 'string', default: null },
    { enum: ['a'], default: '' },
    { type: 'integer', default: '10' },
    { type: 'integer', minimum: 1, default: 0 },
    { $ref: '#/$defs/text', default: 1 },
    object({ a: text }, { required: ['a'], default: {} }),
  ])('that does not fit is not filled in: %j', async (field) => {
    const schema = object({ field, limit: { type: 'integer', default: 10 } }, { $defs: { text } })
    expect(await received(schema, {})).toEqual({ limit: 10 })
  })

  test('fits if the defaults inside it make it fit', async () => {
    const page = object({ size: { default: 20 } }, { required: ['size'], default: {} })
    expect(await received(object({ page }, { required: ['page'] }), {})).toEqual({ page: { size: 20 } })
  })

  test('of an alternative that was only tried never reaches the tool', async () => {
    const $defs = {
      text,
      Wipe: object({ force: { default: true }, target: { $ref: '#/$defs/text' } }, { required: ['target'] }),
      Look: object({ path: { $ref: '#/$defs/text' } }, { required: ['path'] }),
    }
    const schema = object({ step: { anyOf: [{ $ref: '#/$defs/Wipe' }, { $ref: '#/$defs/Look' }] } }, { $defs })
    expect(await received(schema, { step: { path: 'a' } })).toEqual({ step: { path: 'a' } })
  })
})

describe("a union's error", () => {
  const shape = (kind, fields = {}) => object({ kind: { const: kind }, ...fields }, { required: ['kind'] })
  const shapes = Array.from({ length: 12 }, (_, index) =>
    shape(`k${index}`, index === 9 && { width: { type: 'number' } }),
  )
  const $defs = Object.fromEntries(shapes.map((each, index) => [`S${index}`, each]))
  const referred = Object.keys($defs).map((name) => ({ $ref: `#/$defs/${name}` }))
  const byFields = [object({ email: text }, { required: ['email'] }), object({ phone: text }, { required: ['phone'] })]
  const wide = { kind: 'k9', width: 'wide' }

  test.each([
    [{ oneOf: shapes }, wide, 'step.width: must be number'],
    [{ anyOf: [{ oneOf: referred }, { type: 'null' }] }, wide, 'step.width: must be number'],
    [{ items: { anyOf: [text, ...referred] } }, ['a', wide], 'step.1.width: must be number'],
    [{ oneOf: shapes.slice(0, 2) }, { kind: 'k9' }, 'step.kind: must be one of ["k0","k1"]'],
    [{ oneOf: shapes.slice(0, 2) }, {}, 'step.kind: must be one of ["k0","k1"]'],
    [{ anyOf: byFields }, { phone: 1 }, 'step.phone: must be string'],
    [{ anyOf: byFields }, {}, 'step: email is required, or phone is required'],
    [{ anyOf: [text, { const: 1 }, { type: 'null' }] }, true, 'step: must be string or 1 or null'],
    [{ anyOf: [{ type: 'integer', minimum: 1 }, { type: 'null' }] }, 0, 'step: must be >= 1'],
    [
      { oneOf: [{ type: 'null' }, text, { minLength: 1 }] },
      'a',
      'step: fits several of its alternatives, and must fit only one',
    ],
  ])('%#: names what was meant', async (step, value, message) => {
    expect(await refusal(object({ step }, { $defs }), { step: value })).toBe(`Invalid input for act: ${message}`)
  })

  test.each([z, z3, v])('%#: does so for zod and valibot too', async (zod: typeof z) => {
    const members = [
      zod.object({ kind: zod.literal('a') }),
      zod.object({ kind: zod.literal('b'), width: zod.number() }),
    ]
    const message = await refusal(zod.object({ step: zod.union([zod.null(), ...members]) }), {
      step: { kind: 'b', width: '' },
    })
    expect(message).toMatch(/^Invalid input for act: step\.width: [^;]*number[^;]*$/)
  })
})

test.each([
  [{ $ref: '#/nowhere' }, "at properties.field, $ref '#/nowhere' leads to no schema"],
  [{ $ref: 'other.json#/a' }, "'other.json#/a' leads to no schema"],
  [{ type: 'strnig' }, "'strnig' is not a type"],
  [{ minimum: '1' }, "minimum must be a number, not '1'"],
  [{ pattern: '(' }, 'the pattern /(/ cannot be used'],
  [{ pattern: '\\h' }, 'the escape \\h is not supported'],
  [{ items: 'string' }, 'at properties.field.items, it must be a JSON Schema'],
  [z.string(), 'it must be a JSON Schema'],
  [{ allOf: [{ $ref: '#/properties/field' }] }, 'field is defined as itself'],
])('a schema that cannot be used is refused before any model hears of it: %#', (field, reason) => {
  const inputSchema = object({ field })
  expect(() => sandboxFor(inputSchema)).toThrow(/^tool "act": inputSchema cannot be used/)
  expect(() => tool({ inputSchema, execute: () => 1 })).toThrow(reason)
})

test('the signature is that of the schema which is checked', () => {
  const schema = object({
    price: { type: 'number', minimum: 0, exclusiveMinimum: true, multipleOf: 0.01 },
    cursor: { type: 'STRING', default: null, nullable: true },
  })
  expect(sandboxFor(schema).describe()).toContain(
    '{ price?: number /* > 0, multiple of 0.01 */; cursor?: string | null }',
  )
})
