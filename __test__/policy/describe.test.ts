import { type } from 'arktype'
import { getEncoding } from 'js-tiktoken'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import * as mini from 'zod/mini'
import { z as z3 } from 'zod/v3'
import { createSandbox, DEFAULT_LIMITS, param, tool } from 'sandkeep'
import { shell } from '../support/helpers'
import { echo, Gate } from './gate'

const environment = { cwd: '/workspace', writable: ['/workspace'], mounts: [], limits: DEFAULT_LIMITS }

async function declaration(inputSchema, outputSchema?) {
  const gate = Gate.create({ tools: { act: tool({ inputSchema, outputSchema, execute: echo }) } })
  return JSON.parse(await gate.catalog('act'))[0].declaration
}

function manyTools(nameOf: (index: number) => string) {
  const inputSchema = z.object({ id: z.string().describe('The id of the record') })
  const entries = Array.from({ length: 1000 }, (_, index) => [
    nameOf(index),
    tool({ description: `Reads record ${index}`, inputSchema, execute: echo }),
  ])
  return Object.fromEntries(entries)
}

describe('signatures', () => {
  test.each([
    ['zod', z.object({ a: z.enum(['x', 'y']), b: z.array(z.number().nullable()).optional() })],
    ['zod 3', z3.object({ a: z3.enum(['x', 'y']), b: z3.array(z3.number().nullable()).optional() })],
    ['zod/mini', mini.object({ a: mini.enum(['x', 'y']), b: mini.optional(mini.array(mini.nullable(mini.number()))) })],
    ['valibot', v.object({ a: v.picklist(['x', 'y']), b: v.optional(v.array(v.nullable(v.number()))) })],
    ['arktype', type({ a: "'x' | 'y'", 'b?': '(number | null)[]' })],
  ])('come from %s', async (_, schema) => {
    expect(await declaration(schema)).toBe('act(input: { a: "x" | "y"; b?: (number | null)[] }): Promise<unknown>')
  })

  test('name recursive and shared types, and show the output', async () => {
    const tree = z.object({
      get children() {
        return z.array(tree)
      },
    })
    const output = {
      $defs: { money: { type: 'number' } },
      prefixItems: [{ $ref: '#/$defs/money' }, { $ref: '#/$defs/money' }],
    }
    expect(await declaration(tree, output)).toBe(
      'type ActInput = { children: ActInput[] }\ntype Money = number\nact(input: ActInput): Promise<[Money, Money]>',
    )
  })

  test("keep users' text as text", async () => {
    const schema = z.object({ 'a-b': z.int().min(1).default(2).describe('ends */ here\n```'), at: z.date() })
    expect(await declaration(schema)).toBe(
      `act(input: { "a-b"?: number /* ends *\\/ here ''', integer, >= 1, default 2 */; at: unknown }): Promise<unknown>`,
    )
  })

  test('of a bare function show the fields that it destructures, and no default', () => {
    const tools = {
      flat: async ({ city, days: count = 7 }) => [city, count],
      secret: ({ key = 'a, b' }) => key,
      open: ({ id, ...others }) => [id, others],
    }
    expect(Gate.create({ tools }).describe(environment).split('\n').slice(-3)).toEqual([
      'flat(input: { city?: unknown; days?: unknown }): Promise<unknown>',
      'secret(input?: object): Promise<unknown>',
      'open(input?: object): Promise<unknown>',
    ])
  })

  test('one awkward output schema spoils no other', () => {
    const schemas = [{ $ref: '#/%' }, { properties: 5, anyOf: 'x', type: [7] }, z.object({ fine: z.string() })]
    const tools = Object.fromEntries(
      schemas.map((outputSchema, index) => [`t${index}`, { outputSchema, execute: echo }]),
    )
    const text = Gate.create({ tools }).describe(environment)
    expect(text).toContain('t0(input?: object): Promise<unknown>')
    expect(text).toContain('t2(input?: object): Promise<{ fine: string }>')
  })
})

test('it shows the rules in force and only granted tools, and does not change as budgets are spent', async () => {
  const gate = Gate.create({
    tools: { 'pay/now': tool({ description: 'Pays.', execute: echo }), 'get-it': echo, delete: echo, hidden: echo },
    toolHandler: echo,
    capabilities: ['pay.*', 'get-it', 'delete', 'served'].map((pattern) => ({ pattern })),
    maxCalls: { 'pay.now': 2 },
  }).delegate({ capabilities: [{ pattern: '**' }, { pattern: 'pay.now', constraints: [param('amount').lte(5)] }] })
  const text = gate.describe(environment)
  expect(text).toContain('/** Pays.\n * Allowed: at most 2 calls; and also amount <= 5. */\npay.now(')
  for (const shown of ['\nget_it(', '\ndelete_(', '\ntools["served"](', 'under these names: pay.*'])
    expect(text).toContain(shown)
  expect(text).not.toContain('hidden')
  expect(await gate.catalog('hidden')).toBe('[]')
  await gate.dispatch({ id: '1', tool: 'pay.now', input: '{"amount":1}' }, { id: 'run', ended: false })
  expect(gate.describe(environment)).toBe(text)
  expect(gate.describe(environment, { languages: ['shell'] })).not.toContain('console.log')
})

test('it stays under 2,000 tokens with 1,000 tools, however they are named', () => {
  const encoding = getEncoding('cl100k_base')
  const noise = (index) => (Math.imul(index + 1, 2654435761) >>> 0).toString(36)
  const namings = [
    (n) => `service${n % 20}.read${n}`,
    (n) => `tool_${n}`,
    (n) => `x${noise(n)}.${noise(-n)}`,
    (n) => `工具${n}`,
  ]
  for (const nameOf of namings) {
    const text = Gate.create({ tools: manyTools(nameOf) }).describe(environment)
    expect(text).toContain('searchTools(')
    expect(encoding.encode(text).length).toBeLessThan(2000)
  }
})

test.each([
  ['no tools', {}],
  ['nothing writable', { writable: [], tools: { echo } }],
  ['many tools', { tools: manyTools((index) => `my-service/read ${index}`) }],
])('every example runs, with %s', async (_, options) => {
  const sandbox = createSandbox(options)
  const examples = [...sandbox.describe().matchAll(/^```(js|sh)\n(.*?)\n```$/gms)]
  expect(examples.length).toBeGreaterThan(0)
  for (const [, language, code] of examples) {
    const { status, output } = await sandbox.run(code, language === 'sh' ? shell : {})
    expect([status, output.trim() === ''], `${code}\n${output}`).toEqual(['ok', false])
  }
})
