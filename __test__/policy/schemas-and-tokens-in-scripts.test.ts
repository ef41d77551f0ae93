// The other files here drive the gate directly. These show the same features from a script.

import { type } from 'arktype'
import { attenuateToken, createSandbox, generateKeyPair, mintToken, param, tool } from 'sandkeep'
import * as v from 'valibot'
import { expect, test } from 'vitest'
import { z } from 'zod'

const codeOf = async (sandbox, input) => (await sandbox.run(`await pay(${JSON.stringify(input)})`)).error?.code ?? 'ok'

test.each([
  ['zod', z.object({ cents: z.number() })],
  ['valibot', v.object({ cents: v.number() })],
  ['arktype', type({ cents: 'number' })],
  ['JSON Schema', { type: 'object', properties: { cents: { type: 'number' } }, required: ['cents'] }],
])('input that %s refuses names the field, and never reaches the tool', async (_, inputSchema) => {
  const seen = []
  const sandbox = createSandbox({ tools: { pay: tool({ inputSchema, execute: (input) => seen.push(input) }) } })
  const { error } = await sandbox.run('await pay({ cents: "1" })')
  expect(error).toMatchObject({ code: 'INVALID_INPUT', message: expect.stringContaining('cents') })
  expect([await codeOf(sandbox, { cents: 1 }), seen]).toEqual(['ok', [{ cents: 1 }]])
})

test('a token is attenuated, delegated, spent and revoked', async () => {
  const { privateKey, publicKey } = generateKeyPair()
  const capabilities = [{ pattern: 'pay', maxTotal: { cents: 100 } }]
  const minted = mintToken({ privateKey, capabilities, expiresAt: Date.now() + 3_600_000 })
  const token = attenuateToken(minted, { capabilities: [{ pattern: 'pay', constraints: [param('cents').lte(60)] }] })
  let revoked = false
  const options = { tools: { pay: () => 'paid' }, token, trustedKeys: [publicKey], isRevoked: () => revoked }
  const parent = createSandbox(options)
  const child = parent.delegate({ capabilities: [{ pattern: '**' }] })
  expect(await codeOf(child, { cents: 61 })).toBe('CONSTRAINT_VIOLATED')
  expect(await codeOf(child, { cents: 60 })).toBe('ok')
  expect(await codeOf(parent, { cents: 60 })).toBe('BUDGET_EXHAUSTED')
  revoked = true
  expect(await codeOf(parent, { cents: 1 })).toBe('NOT_GRANTED')
  expect(() => createSandbox({ ...options, trustedKeys: [generateKeyPair().publicKey] })).toThrow(
    expect.objectContaining({ code: 'UNTRUSTED_TOKEN' }),
  )
})
