import { type } from 'arktype'
import * as v from 'valibot'
import { expect, test, vi } from 'vitest'
import { z } from 'zod'
import { tool } from 'sandkeep'
import { call, codes, echo, Gate } from './gate'

const gateFor = (inputSchema, execute = echo) => Gate.create({ tools: { act: tool({ inputSchema, execute }) } })
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest })

test.each([
  ['zod', z.object({ to: z.object({ age: z.number().refine(async () => true) }) })],
  ['valibot', v.object({ to: v.object({ age: v.number() }) })],
  ['arktype', type({ to: { age: 'number' } })],
  ['JSON Schema', object({ to: object({ age: { type: 'number' } }, { required: ['age'] }) })],
  [
    'draft 7',
    object(
      { to: { $ref: '#/definitions/to' } },
      {
        $schema: 'http://json-schema.org/draft-07/schema#',
        definitions: { to: object({ age: { type: 'number' } }, { required: ['age'] }) },
      },
    ),
  ],
])('%s names the bad field, and the tool is not reached', async (_, schema) => {
  const execute = vi.fn(echo)
  const gate = gateFor(schema, execute)
  for (const to of [{ age: '1' }, {}]) {
    expect(await call(gate, 'act', { to })).toMatchObject({
      code: 'INVALID_INPUT',
      message: expect.stringContaining('act: to.age: '),
    })
  }
  expect(execute).not.toHaveBeenCalled()
  expect((await call(gate, 'act', { to: { age: 1 } })).value).toEqual({ to: { age: 1 } })
})

test('no input is an empty object, or nothing if the schema wants that', async () => {
  expect((await call(gateFor(object({ limit: { default: 10 } })), 'act')).value).toEqual({ limit: 10 })
  expect((await call(gateFor(z.void()), 'act')).code).toBe('ok')
})

test.each([
  [{ enum: ['a', 'b'] }, 'a', 'c', 'must be one of ["a","b"]'],
  [object({}, { additionalProperties: false }), {}, { extra: 1 }, 'extra: is not a known field'],
  [{ required: ['toString'] }, { toString: 1 }, {}, 'toString: is required'],
  [{ format: 'date' }, '2030-02-28', '2030-02-30', 'format "date"'],
  [{ format: 'email' }, 'a@example.com', 'a'.repeat(1e6), 'format "email"'],
  [{ items: [{ type: 'string' }] }, ['a', 1], [1], '0: must be string'],
  [{ prefixItems: [{ type: 'string' }] }, ['a', 1], [1], '0: must be string'],
  [
    { uniqueItems: true },
    Array.from({ length: 30_000 }, (_, n) => ({ n })),
    [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ],
    'duplicate',
  ],
  [{ allOf: [{ pattern: '^a' }, { pattern: 'b$' }] }, 'ab', 'a', 'pattern "b$"'],
  [{ pattern: '^(a+)+$' }, 'aa', `${'a'.repeat(1e5)}!`, 'must match pattern'],
  [{ pattern: '^(?!b)(a+)+$' }, 'aa', `${'a'.repeat(100)}!`, 'took more than'],
])('JSON Schema %j', async (schema, good, bad, message) => {
  const gate = gateFor(schema)
  expect((await call(gate, 'act', good)).code).toBe('ok')
  expect(await call(gate, 'act', bad)).toMatchObject({
    code: 'INVALID_INPUT',
    message: expect.stringContaining(message),
  })
})

test('recursive alternatives cannot hold the event loop', async () => {
  const branch = { type: 'array', items: { $ref: '#' } }
  const deep = JSON.parse(`${'['.repeat(100)}1${']'.repeat(100)}`)
  expect((await call(gateFor({ anyOf: [branch, branch] }), 'act', deep)).code).toBe('INVALID_INPUT')
})

test('a schema that throws denies', async () => {
  const throwing = z.any().transform(() => JSON.parse('{'))
  expect(await codes(gateFor(throwing), 'act', [{}])).toEqual(['INVALID_INPUT'])
})
