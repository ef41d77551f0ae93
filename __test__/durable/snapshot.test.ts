import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createSandbox, restoreSandbox } from 'sandkeep'
import { describe, expect, test } from 'vitest'
import { approveAll, key, shell, temporaryFolder } from '../support/helpers'

describe('a snapshot', () => {
  async function sealed() {
    const sandbox = createSandbox({
      files: { note: 'a plain secret' },
      env: { WHO: 'me' },
      limits: { maxToolCalls: 0 },
    })
    await sandbox.run('greet() { echo "$greeting $WHO"; }; greeting=hi; cd /tmp', shell)
    return Buffer.from(await sandbox.snapshot({ key }))
  }

  test('brings back the shell, the environment and the limits, and takes its tools from the options', async () => {
    const sandbox = await restoreSandbox(await sealed(), { key, tools: { added: () => 1 } })
    expect((await sandbox.run('greet; pwd; cat /workspace/note', shell)).stdout).toBe('hi me\n/tmp\na plain secret')
    expect((await sandbox.run('return added()')).error.code).toBe('CALL_LIMIT')
    expect((await sandbox.run('return added()', { limits: { maxToolCalls: 1 } })).value).toBe(1)
    expect(sandbox.notRestored).toEqual([])
  })

  test('shows nothing of its content', async () => {
    expect((await sealed()).includes('plain secret')).toBe(false)
  })

  test('refuses a wrong key, a short key, and any change or truncation', async () => {
    const bytes = await sealed()
    const refused = { code: 'INVALID_SNAPSHOT' }
    await expect(restoreSandbox(bytes, { key: `${key}!` })).rejects.toThrow('the key is wrong')
    await expect(restoreSandbox(bytes, { key: 'short' })).rejects.toThrow('at least 32')
    await expect(restoreSandbox(bytes.with(8, 99), { key })).rejects.toThrow('format version 99')
    for (const index of [0, 9, 10, 41, 42, bytes.length >> 1, bytes.length - 1]) {
      await expect(restoreSandbox(bytes.with(index, bytes[index] ^ 1), { key })).rejects.toMatchObject(refused)
      await expect(restoreSandbox(bytes.subarray(0, index), { key })).rejects.toMatchObject(refused)
    }
  })

  test('refers to a mounted folder, even one that a paused run has read, and does not copy it', async () => {
    const folder = temporaryFolder()
    writeFileSync(join(folder, 'big'), randomBytes(2_000_000))
    const policy = { tools: { pay: () => 'paid' }, capabilities: [{ pattern: 'pay', approval: true }] }
    const sandbox = createSandbox({ ...policy, mounts: { '/data': folder } })
    const paused = await sandbox.run('cksum /data/big > /data/sum; tool pay; cat /data/late; wc -l < /data/sum', shell)
    const bytes = await sandbox.snapshot({ key })
    expect(bytes.length).toBeLessThan(500_000)
    writeFileSync(join(folder, 'late'), 'late\n')
    const restored = await restoreSandbox(bytes, { key, ...policy })
    expect((await restored.resume(approveAll(paused))).stdout).toBe('paid\nlate\n1\n')
  })

  test('made under a policy refuses to open without one', async () => {
    const tools = { pay: () => 1 }
    const bytes = await createSandbox({ tools, capabilities: [] }).snapshot({ key })
    await expect(restoreSandbox(bytes, { key, tools })).rejects.toMatchObject({ code: 'INVALID_SNAPSHOT' })
  })
})

test('a fork has its own files and variables, and shares the budgets', async () => {
  const parent = createSandbox({ tools: { pay: () => 'paid' }, maxCalls: { pay: 1 }, files: { a: 'before' } })
  await parent.run('const next = ((n) => () => ++n)(0); next()')
  const fork = await parent.fork()
  expect((await fork.run('fs.writeFileSync("a", "fork"); next(); return [next(), await pay()]')).value).toEqual([
    3,
    'paid',
  ])
  const { value } = await parent.run(
    'return [next(), fs.readFileSync("a", "utf8"), await pay().catch((error) => error.code)]',
  )
  expect(value).toEqual([2, 'before', 'BUDGET_EXHAUSTED'])
  const draws = await Promise.all([parent, fork].map((sandbox) => sandbox.run('return Math.random()')))
  expect(draws[0].value).not.toBe(draws[1].value)
})
