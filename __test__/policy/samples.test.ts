// Logs and tokens as earlier builds wrote them. Never remake a sample.

import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createAuditLog, createMemoryStore, createSandbox, verifyAuditLog } from 'sandkeep'
import { key, root, temporaryFolder } from '../support/helpers'
import { echo } from './gate'

const sample = (name) => join(root, '__test__/policy/samples', name)

async function statusesUnder(name, script) {
  const { token, publicKey } = JSON.parse(readFileSync(sample(name), 'utf8'))
  const tools = { pay: echo, ping: echo, read: echo }
  const sandbox = createSandbox({ tools, token, trustedKeys: [publicKey], budgetStore: createMemoryStore() })
  return (await sandbox.run(script)).calls.map(({ status }) => status)
}

test("the first release's log verifies, and can be continued", async () => {
  const path = join(temporaryFolder(), 'audit.jsonl')
  copyFileSync(sample('audit-1-keyed.jsonl'), path)
  expect(await verifyAuditLog(path, { key })).toMatchObject({ valid: true, lines: 10 })
  await createSandbox({ onEvent: createAuditLog(path, { key }) }).run('1')
  expect(await verifyAuditLog(path, { key })).toMatchObject({ valid: true, lines: 12 })
})

test('a log with a gap shows it', async () => {
  expect(await verifyAuditLog(sample('audit-1-gap.jsonl'))).toMatchObject({ valid: false, gaps: [{ line: 6 }] })
})

test("the first release's token opens, even with an approval that could not be minted now", async () => {
  const statuses = await statusesUnder('token-1-unreachable.json', 'await ping(); await pay(); await pay()')
  expect(statuses).toEqual(['ok', 'ok', 'denied'])
})

test('a token with labels and a keyed budget opens', async () => {
  const statuses = await statusesUnder('token-1-labels.json', 'await pay(); await read(); await pay()')
  expect(statuses).toEqual(['ok', 'ok', 'denied'])
})
