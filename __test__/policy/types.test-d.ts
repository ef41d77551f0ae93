// Compiled, never run. `types.test.ts` fails if a line errs that should not, or the other way round.

import { type } from 'arktype'
import { Redis } from 'ioredis'
import { createClient } from 'redis'
import * as v from 'valibot'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'
import { allOf, anyOf, createConversations, createSandbox, mintToken, param, restoreSandbox, tool } from 'sandkeep'
import type { Capability, Sandbox, Tools } from 'sandkeep'
import { sandboxTool } from '../../src/ai'
import { createRedisStore } from '../../src/redis'

const charge = tool({
  inputSchema: z.object({
    amount: z.number(),
    currency: z.enum(['USD', 'EUR', 'GBP']),
    note: z.string().optional(),
    cents: z.string().transform(Number),
    customer: z.object({ address: z.object({ country: z.enum(['DE', 'FR']) }).nullable() }),
    items: z.array(z.object({ sku: z.string(), price: z.number() })),
    tags: z.array(z.enum(['gift', 'rush'])),
  }),
  needsApproval: ({ amount }) => amount > 5,
  execute: async (input, { callId }) => {
    expectTypeOf(input.cents).toEqualTypeOf<number>()
    return { id: callId }
  },
})

interface Tree {
  label: string
  children: Tree[]
  parent?: Tree
}

const tools = {
  'stripe.charges.create': charge,
  'stripe/charges/refund': async (input: { id: string }) => input.id,
  transfer: async (input: { amount: number; currency: 'USD' | 'EUR'; urgent?: boolean }) => input,
  plant: (input: Tree) => input.label,
  ping: () => 'pong',
  valibot: tool({ inputSchema: v.object({ size: v.number() }), execute: ({ size }) => size + 1 }),
  arktype: tool({ inputSchema: type({ size: 'number' }), execute: ({ size }) => size + 1 }),
  json: tool({
    inputSchema: {
      type: 'object',
      properties: { size: { type: 'integer' }, unit: { enum: ['kg', 'g'] } },
      required: ['size'],
    },
    execute: (input) => expectTypeOf(input).toEqualTypeOf<{ size: number; unit?: 'kg' | 'g' }>(),
  }),
  annotated: tool({ description: 'No schema', execute: (input: { size: number }) => input.size }),
  untyped: tool({ execute: ({ anything }) => anything }),
}
type Grant = Capability<typeof tools>

export const accepted: Grant[] = [
  { pattern: 'ping', maxCalls: 3 },
  { pattern: '**' },
  { pattern: 'stripe/**', approval: true },
  { pattern: '**/create' },
  { pattern: 'stripe.*.refund', constraints: [param('id').startsWith('ch_')] },
  { pattern: 'stripe/charges/*', constraints: [param('amount').lte(100), param('currency').in(['USD', 'EUR'])] },
  {
    pattern: 'stripe.charges.create',
    constraints: [
      param('customer.address.country').eq('DE'),
      param('note').maxLength(20),
      param('note').matches(/^x/),
      param('cents').gt(0),
      param('items.0.price').lt(5),
      param('items').every(param('price').lte(5), param('sku').exists()),
      param('tags').some(param().eq('gift')),
      param('tags').contains('rush'),
      anyOf(param('amount').lt(5), allOf([param('currency').ne('GBP'), param('note').absent()])),
      { param: 'amount', op: 'gte', value: 1 },
    ],
    maxTotal: { amount: 500 },
    predicate: async ({ amount }) => (amount > 5 ? 'ask' : 'allow'),
  },
  {
    pattern: 'plant',
    constraints: [param('parent.parent.label').eq('a'), param('children').every(param('label').ne(''))],
  },
  { pattern: 'valibot', constraints: [param('size').lt(3)] },
  { pattern: 'arktype', constraints: [param('size').lt(3)] },
  { pattern: 'json', constraints: [param('unit').eq('kg')] },
  { pattern: 'untyped', constraints: [param('any.path').startsWith('a')], maxTotal: { n: 1 } },
]

const pattern = 'stripe.charges.create'
export const refused: Grant[] = [
  // @ts-expect-error no such tool
  { pattern: 'tranfser' },
  // @ts-expect-error no such namespace
  { pattern: 'strype/*/create' },
  // @ts-expect-error a misspelled field
  { pattern, constraints: [param('amuont').lte(100)] },
  // @ts-expect-error a misspelled field, under a wildcard
  { pattern: 'stripe/charges/*', constraints: [param('amuont').lte(100)] },
  // @ts-expect-error another tool's field
  { pattern: 'transfer', constraints: [param('id').exists()] },
  // @ts-expect-error a misspelled nested field
  { pattern, constraints: [param('customer.adress.country').eq('DE')] },
  // @ts-expect-error startsWith on a number
  { pattern, constraints: [param('amount').startsWith('1')] },
  // @ts-expect-error rules see what a transform gives
  { pattern, constraints: [param('cents').startsWith('1')] },
  // @ts-expect-error a bound on a string
  { pattern, constraints: [param('note').lte(1)] },
  // @ts-expect-error a currency outside the enum
  { pattern, constraints: [param('currency').in(['USD', 'JPY'])] },
  // @ts-expect-error the same, for one value
  { pattern, constraints: [param('currency').eq('JPY')] },
  // @ts-expect-error inside anyOf
  { pattern, constraints: [anyOf(param('amount').lt(5), param('currency').eq('JPY'))] },
  // @ts-expect-error inside every
  { pattern, constraints: [param('items').every(param('prize').lte(5))] },
  // @ts-expect-error every on what is no array
  { pattern, constraints: [param('amount').every(param().lte(5))] },
  // @ts-expect-error an item outside the enum
  { pattern, constraints: [param('tags').contains('slow')] },
  // @ts-expect-error a total of strings
  { pattern, maxTotal: { note: 5 } },
  // @ts-expect-error valibot
  { pattern: 'valibot', constraints: [param('size').startsWith('1')] },
  // @ts-expect-error arktype
  { pattern: 'arktype', constraints: [param('sise').lt(1)] },
  // @ts-expect-error JSON Schema
  { pattern: 'json', constraints: [param('unit').eq('lb')] },
  // @ts-expect-error an annotation
  { pattern: 'annotated', constraints: [param('sise').lt(1)] },
]

const sandbox = createSandbox({
  tools,
  capabilities: accepted,
  constraints: {
    transfer: { amount: '<=1000', currency: ['USD', 'EUR'], urgent: false },
    'stripe/**': { amount: { gt: 0, lte: 5 }, 'customer.address.country': 'DE' },
  },
  maxCalls: { transfer: 5, '**': 100 },
})
// @ts-expect-error no such tool
createSandbox({ tools, constraints: { tranfser: { amount: '<=1000' } } })
// @ts-expect-error a misspelled field
createSandbox({ tools, constraints: { transfer: { amuont: '<=1000' } } })
// @ts-expect-error not a bound
createSandbox({ tools, constraints: { transfer: { amount: '=<1000' } } })
// @ts-expect-error a bound on a string
createSandbox({ tools, constraints: { transfer: { currency: '<=1000' } } })
// @ts-expect-error outside the enum
createSandbox({ tools, constraints: { transfer: { currency: ['USD', 'JPY'] } } })
// @ts-expect-error no such tool
createSandbox({ tools, maxCalls: { tranfser: 5 } })

sandbox.delegate({ capabilities: [{ pattern: 'transfer', constraints: [param('amount').lte(1)] }] })
// @ts-expect-error a delegate is checked against its parent's tools
sandbox.delegate({ capabilities: [{ pattern: 'transfer', constraints: [param('amuont').lte(1)] }] })
// @ts-expect-error a restore is checked too
void restoreSandbox(new Uint8Array(), { key: '', tools, capabilities: [{ pattern: 'tranfser' }] })

// Tools written in place, one of them with no types at all.
createSandbox({
  tools: {
    get_weather: async ({ city }) => ({ city, temp: 72 }),
    pay: tool({ inputSchema: z.object({ amount: z.number() }), execute: ({ amount }) => amount }),
  },
  capabilities: [
    { pattern: 'get_weather', constraints: [param('city').in(['SF'])] },
    { pattern: 'pay', predicate: ({ amount }) => amount < 5 },
    // @ts-expect-error an untyped neighbour loosens nothing
    { pattern: 'pay', constraints: [param('amount').startsWith('1')] },
  ],
})

createSandbox({
  tools,
  capabilities: [{ pattern: 'transfer', predicate: ({ amount }) => expectTypeOf(amount).toEqualTypeOf<number>() }],
})

// Where the names are not known, any pattern and field is accepted.
const loose: Capability[] = [
  { pattern: 'crm/**', constraints: [param('a.b').lte(1), param('c').every(param().eq('x'))] },
]
createSandbox({ toolHandler: (name, input) => [name, input.id], capabilities: loose, constraints: { a: { b: '<1' } } })
createSandbox<Tools>({ tools, toolHandler: () => null, capabilities: loose })
mintToken({ privateKey: '', expiresAt: new Date(), capabilities: loose })
// @ts-expect-error unless the tools are named
mintToken<typeof tools>({ privateKey: '', expiresAt: 0, capabilities: [{ pattern: 'tranfser' }] })

export const anySandbox: Sandbox = sandbox

createSandbox({ budgetStore: createRedisStore(createClient()) })
createSandbox({ budgetStore: createRedisStore(new Redis()) })

// Labels are those that `labels` declares.
const labelled = createSandbox({
  tools,
  labels: { 'stripe.**': ['private'], '/inbox': ['untrusted'], '(application)': ['flagged'] },
  capabilities: [...accepted, { pattern: 'ping', unless: ['untrusted', 'flagged'] }],
})
expectTypeOf(labelled.labels()).toEqualTypeOf<Promise<('private' | 'untrusted' | 'flagged')[]>>()
// @ts-expect-error a misspelled label
createSandbox({ tools, labels: { ping: ['untrusted'] }, capabilities: [{ pattern: 'ping', unless: ['untrustd'] }] })
// @ts-expect-error no labels at all
createSandbox({ tools, capabilities: [{ pattern: 'ping', unless: ['untrusted'] }] })
// @ts-expect-error no such tool
createSandbox({ tools, labels: { 'strype.**': ['private'] } })
// @ts-expect-error a misspelled label
void labelled.addLabel('flaged')
labelled.delegate({ capabilities: [{ pattern: 'ping', unless: ['private'] }] })
labelled.delegate({ labels: { ping: ['own'] }, capabilities: [{ pattern: 'ping', unless: ['private', 'own'] }] })
// @ts-expect-error a delegate is checked against its parent's labels
labelled.delegate({ capabilities: [{ pattern: 'ping', unless: ['privat'] }] })
const guarded: Capability<typeof tools, 'a'>[] = [{ pattern: 'ping', unless: ['a'] }]
void restoreSandbox(new Uint8Array(), { key: '', tools, labels: { ping: ['a'] }, capabilities: guarded })
// @ts-expect-error a restore is checked too
void restoreSandbox(new Uint8Array(), { key: '', tools, labels: { ping: ['b'] }, capabilities: guarded })
const chats = createConversations({ tools, labels: { ping: ['a'] }, capabilities: guarded })
// @ts-expect-error so are conversations
createConversations({ tools, labels: { ping: ['b'] }, capabilities: guarded })
sandboxTool(chats)
sandboxTool(labelled)
mintToken<typeof tools>({ privateKey: '', expiresAt: 0, labels: { ping: ['a'] }, capabilities: guarded })
export const anyLabels: Sandbox = labelled

export const keyed: Grant[] = [
  {
    pattern: 'transfer',
    maxTotal: { amount: 200 },
    budget: { key: (context) => context.userId, per: 'day' },
    description: 'only small ones',
    predicate: async ({ amount }) => amount < 5 || { deny: 'too large' },
  },
  // @ts-expect-error no such period
  { pattern: 'transfer', maxCalls: 1, budget: { key: 'all', per: 'week' } },
]
