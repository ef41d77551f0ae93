import { createSandbox, param, replay, restoreSandbox, tool } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { key } from '../support/helpers'

const SCRIPT = 'return refund({ cents: 4000 })'
const PLAIN = z.object({ cents: z.number(), currency: z.string().toUpperCase().default('USD') })

function shop(inputSchema = PLAIN) {
  const [paid, events] = [[], []]
  const options = {
    tools: { refund: tool({ inputSchema, execute: (input) => (paid.push(input), 'done') }) },
    capabilities: [
      { pattern: 'refund', approval: true, constraints: [param('cents').lte(500_000)], maxTotal: { cents: 450_000 } },
    ],
    onEvent: (event) => events.push(event),
    record: true,
  }
  return { paid, options, approvals: () => events.filter(({ type }) => type === 'call.approval') }
}

async function byResume(options, decision) {
  const first = createSandbox(options)
  const { pending } = await first.run(SCRIPT)
  const sandbox = await restoreSandbox(await first.snapshot({ key }), { key, ...options })
  return { sandbox, result: await sandbox.resume({ [pending[0].id]: decision }) }
}

async function byApprover(options, decision) {
  const sandbox = createSandbox({ ...options, onApproval: () => decision })
  return { sandbox, result: await sandbox.run(SCRIPT) }
}

describe.each([
  ['resume', byResume],
  ['onApproval', byApprover],
])('a decision from %s', (_, decide) => {
  test('can edit the input, which the output, the budgets, the audit trail and a replay all show', async () => {
    const { paid, options, approvals } = shop()
    const input = { cents: 1500, currency: 'eur' }
    const { sandbox, result } = await decide(options, { approved: true, input, reason: 'one item', by: 'ann' })
    expect(paid).toEqual([{ cents: 1500, currency: 'EUR' }])
    expect(result.output).toMatch(/edited the input of refund to \{"cents":1500,"currency":"eur"\}.*said: one item/s)
    expect(result.output).not.toContain('ann')
    expect(await sandbox.budgets()).toMatchObject([{ spent: 1500 }])
    expect(approvals()).toMatchObject([{ approved: true, input, edited: true, reason: 'one item', by: 'ann' }])
    expect((await replay(await sandbox.recording())).at(-1)).toEqual(result)
  })

  test.each([
    ['the schema', { cents: '15' }, 'INVALID_INPUT'],
    ['a rule', { cents: 600_000 }, 'CONSTRAINT_VIOLATED'],
    ['a budget', { cents: 460_000 }, 'BUDGET_EXHAUSTED'],
  ])('cannot edit the input past %s', async (_what, input, code) => {
    const { paid, options } = shop()
    expect([(await decide(options, { approved: true, input })).result.error.code, paid]).toEqual([code, []])
  })

  test('cannot make a schema convert an amount twice', async () => {
    const { paid, options } = shop(z.object({ cents: z.number().transform((dollars) => dollars * 100) }))
    const { result } = await decide(options, { approved: true, input: { cents: 1500 } })
    expect([result.error.message, paid]).toEqual([expect.stringContaining('a second time'), []])
  })

  test('gives the script the reason for a refusal', async () => {
    const { paid, options, approvals } = shop()
    const { result } = await decide(options, { approved: false, reason: 'it was shipped', by: 'ann' })
    expect(result.error).toMatchObject({ code: 'APPROVAL_DENIED', message: expect.stringContaining('it was shipped') })
    expect([paid, approvals()]).toMatchObject([[], [{ approved: false, reason: 'it was shipped', by: 'ann' }]])
  })

  test.each([{ approved: 'true' }, { approved: 1 }, { input: { cents: 1 } }, null])('%j refuses', async (decision) => {
    const { paid, options } = shop()
    expect([(await decide(options, decision)).result.error.code, paid]).toEqual(['APPROVAL_DENIED', []])
  })
})

test('a misspelled key approves nothing, and leaves the pause as it was', async () => {
  const { paid, options } = shop()
  const misspelled = { approved: true, inputs: { cents: 1 } }
  expect((await byApprover(options, misspelled)).result.error.code).toBe('APPROVAL_DENIED')
  const sandbox = createSandbox(options)
  const [{ id }] = (await sandbox.run(SCRIPT)).pending
  await expect(sandbox.resume({ [id]: misspelled })).rejects.toThrow('Unknown key "inputs"')
  expect([paid, (await sandbox.resume({ [id]: false })).error.code]).toEqual([[], 'APPROVAL_DENIED'])
})
