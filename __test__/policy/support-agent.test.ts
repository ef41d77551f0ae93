import { execFileSync } from 'node:child_process'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { createMemoryStore } from 'sandkeep'
import { createShop, createSupportAgent } from '../../examples/support-agent.mjs'
import { approveAll, root } from '../support/helpers'

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: new Date('2030-01-01T12:00:00Z') }))
afterEach(() => vi.useRealTimers())

function openShop() {
  const shop = createShop()
  const agent = createSupportAgent(shop, createMemoryStore())
  let conversations = 0
  /** Runs a script in a new conversation, approves all that it asks for, and gives its result with those calls. */
  const ask = (userId, script) =>
    agent.use(`chat-${conversations++}`, async (sandbox) => {
      const first = await sandbox.run(script, { context: { userId } })
      const last = first.pending ? await sandbox.resume(approveAll(first), { context: { userId } }) : first
      return { ...last, asked: first.pending ?? [] }
    })
  return { shop, ask }
}
const refund = (order, cents) => `await refund({ order: "${order}", cents: ${cents} })\n`

test("each customer's day has its tiers, over all conversations", async () => {
  const { shop, ask } = openShop()
  expect(await ask('ann', refund('o1', 5000).repeat(4))).toMatchObject({ status: 'ok', asked: [] })
  expect(await ask('ann', refund('o1', 1))).toMatchObject({ status: 'ok', asked: [{ tool: 'refund' }] })
  expect(await ask('bob', refund('o3', 5000))).toMatchObject({ status: 'ok', asked: [] })
  expect((await ask('ann', refund('o2', 100_000))).output).toMatch(/only 99999 is left .* renews at 2030-01-02T00:00/)
  vi.setSystemTime(new Date('2030-01-02T00:00:00Z'))
  expect(await ask('ann', refund('o2', 100_000))).toMatchObject({ status: 'ok', asked: [{ tool: 'refund' }] })
  expect(shop.refunds.map(({ cents }) => cents)).toEqual([5000, 5000, 5000, 5000, 1, 5000, 100_000])
})

test("another customer's order is refused, with the reason", async () => {
  const { output, asked } = await openShop().ask('ann', refund('o3', 1))
  expect([output, asked]).toEqual([expect.stringContaining('o3 is not an order of this customer'), []])
})

test("four 503s do not use up the day's refunds", async () => {
  const { shop, ask } = openShop()
  shop.isProviderDown = true
  for (let count = 0; count < 4; count++) expect((await ask('ann', refund('o1', 5000))).output).toContain('503')
  shop.isProviderDown = false
  expect(await ask('ann', refund('o1', 5000).repeat(4))).toMatchObject({ status: 'ok', asked: [] })
})

test('mail to a stranger asks once a ticket has been read', async () => {
  const { ask } = openShop()
  const mail = (to) => `await mail.send({ to: "${to}", text: "" })\n`
  const { asked } = await ask(
    'ann',
    `${mail('a@b.example')}await tickets.read()\n${mail('me@shop.example')}${mail('c@d.example')}`,
  )
  expect(asked).toMatchObject([{ input: { to: 'c@d.example' }, labels: [{ tool: 'tickets.read' }] }])
})

test('the example plays its conversation', () => {
  const printed = execFileSync(process.execPath, ['examples/support-agent.mjs'], { cwd: root, encoding: 'utf8' })
  expect(printed).toMatch(/Refunded 4000 cents[^]*Refusing mail.send to eve@evil.example: untrusted from tickets.read/)
})
