import { expect, test } from 'vitest'
import { z } from 'zod'
import { createSandbox, param, restoreSandbox, tool } from 'sandkeep'
import { approveAll, key, shell } from '../support/helpers'

function payments() {
  const paid = []
  const inputSchema = z.object({ amount: z.number(), reference: z.string().default(() => crypto.randomUUID()) })
  const options = {
    tools: { 'stripe.charges.create': tool({ inputSchema, execute: (input) => paid.push(input) }) },
    capabilities: [
      { pattern: 'stripe/charges/*', constraints: [param('amount').lte(100)], maxCalls: 2 },
      {
        pattern: 'stripe/charges/*',
        constraints: [param('amount').gt(100), param('amount').lte(1000)],
        approval: true,
      },
    ],
  }
  return { paid, options, sandbox: createSandbox(options) }
}

test('JavaScript and the shell pass one gate and spend one budget', async () => {
  const { sandbox, paid } = payments()
  const script = (amount) => `return await stripe.charges.create({ amount: ${amount} }).catch((error) => error.code)`
  expect((await sandbox.run(script(5000))).value).toBe('CONSTRAINT_VIOLATED')
  expect((await sandbox.run('tool stripe/charges/create --amount 5000', shell)).stderr).toContain('amount <= 100')
  await sandbox.run(script(1))
  await sandbox.run('tool stripe.charges.create --amount 2', shell)
  expect((await sandbox.run(script(3))).value).toBe('BUDGET_EXHAUSTED')
  expect(paid.map(({ amount }) => amount)).toEqual([1, 2])
})

test("a script's getter or toJSON cannot show the rules one value and the tool another", async () => {
  const { sandbox, paid } = payments()
  await sandbox.run(`
    let reads = 0, writes = 0
    await stripe.charges.create({ get amount() { return reads++ ? 5000 : 1 } }).catch(() => {})
    await stripe.charges.create({ amount: 1, toJSON: () => ({ amount: writes++ ? 1 : 5000 }) }).catch(() => {})
    await stripe.charges.create({ amount: 7 })`)
  expect(paid.filter(({ amount }) => amount > 100)).toEqual([])
  expect(paid.at(-1).amount).toBe(7)
})

test('an approved call gets the input that was shown, once, however often its snapshot is resumed', async () => {
  const { sandbox, paid, options } = payments()
  const paused = await sandbox.run('await stripe.charges.create({ amount: 500 })')
  const bytes = await sandbox.snapshot({ key })
  const resume = async () => (await restoreSandbox(bytes, { key, ...options })).resume(approveAll(paused))
  expect([(await resume()).status, (await resume()).error?.code]).toEqual(['ok', 'ALREADY_CLAIMED'])
  expect(paid).toEqual([paused.pending[0].input])
})
