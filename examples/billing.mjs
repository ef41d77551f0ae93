// The tools, the policy and the task of the agent examples.

import { createInterface } from 'node:readline/promises'
import { param, tool } from 'sandkeep'
import { z } from 'zod'

const charge = z.object({ id: z.string(), order: z.string(), cents: z.number() })

export const billing = {
  tools: {
    'charges.list': tool({
      description: "Lists the customer's charges.",
      inputSchema: z.object({}),
      outputSchema: z.array(charge),
      execute: () =>
        [900, 900, 25_000, 1200, 25_000].map((cents, index) => ({ id: `ch_${index}`, order: `order_${cents}`, cents })),
    }),
    'charges.refund': tool({
      description: 'Refunds a charge.',
      inputSchema: charge.pick({ id: true, cents: true }),
      execute: ({ id, cents }) => `Refunded ${cents} cents of ${id}.`,
    }),
  },
  capabilities: [
    { pattern: 'charges.list' },
    { pattern: 'charges.refund', constraints: [param('cents').lte(5000)], maxCalls: 10 },
    { pattern: 'charges.refund', constraints: [param('cents').lte(100_000)], approval: true },
  ],
}

export const TASK = 'Refund every charge that repeats an earlier one for the same order.'

/** What the scripted models write. */
export const SCRIPT = `const seen = new Set()
for (const { id, order, cents } of await charges.list({})) {
  if (seen.has(order)) console.log(await charges.refund({ id, cents }))
  seen.add(order)
}`

/** Asks the person at the terminal about some calls. */
export async function confirm(calls) {
  const terminal = createInterface(process.stdin, process.stdout)
  const list = calls.map(({ tool: name, input }) => `${name}(${JSON.stringify(input)})`).join(', ')
  const answer = await terminal.question(`Allow ${list}? [y/N] `)
  terminal.close()
  return answer.trim() === 'y'
}
