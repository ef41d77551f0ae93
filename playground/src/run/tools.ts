// The application's functions on the first page. They only read, so they need no policy.

import { tool } from 'sandkeep/web'
import { z } from 'zod'
import { seededRandom } from './random'

const MATERIALS = ['Brass', 'Cedar', 'Clay', 'Copper', 'Glass', 'Linen', 'Oak', 'Slate', 'Steel', 'Wool']
const THINGS = ['bench', 'bowl', 'clock', 'kettle', 'lamp', 'mirror', 'planter', 'shelf', 'stool', 'tray', 'vase']
const LATENCY_MS = 50

const product = z.object({ id: z.string().regex(/^product-\d{1,3}$/) })
const numberOf = (id: string): number => Number(id.slice('product-'.length))

/** Answers as late as a service nearby would. */
const later = <Value>(value: Value): Promise<Value> =>
  new Promise((resolve) => setTimeout(() => resolve(value), LATENCY_MS))

export const tools = {
  'catalog.get': tool({
    description: "Gives a product's name.",
    inputSchema: product,
    execute: ({ id }) =>
      later({ name: `${MATERIALS[numberOf(id) % MATERIALS.length]} ${THINGS[numberOf(id) % THINGS.length]}` }),
  }),
  'stock.get': tool({
    description: 'Gives the units of a product that are in stock.',
    inputSchema: product,
    execute: ({ id }) => later({ units: (numberOf(id) * 37) % 500 }),
  }),
  'payments.list': tool({
    description: 'Lists all 20,000 payments.',
    execute() {
      const random = seededRandom(4)
      const payment = (index: number): object => ({
        id: `pay_${index}`,
        customer: `cus_${random(2000)}`,
        cents: 100 + random(50_000),
        currency: 'usd',
        disputed: random(50) === 0,
      })
      return later(Array.from({ length: 20_000 }, (_, index) => payment(index)))
    },
  }),
}
