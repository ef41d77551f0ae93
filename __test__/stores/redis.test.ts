import { Cluster } from 'ioredis'
import { createClient } from 'redis'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { generateKeyPair, mintToken } from 'sandkeep'
import { createRedisStore } from 'sandkeep/redis'
import { inProcess } from '../support/helpers'
import { startRedis } from '../support/servers'
import { call, echo, Gate, inAnHour } from '../policy/gate'

async function connect(url) {
  const client = await createClient({ url })
    .on('error', () => {})
    .connect()
  onTestFinished(() => client.destroy())
  return client
}

let redis
beforeAll(async () => void (redis = await startRedis()))
afterAll(() => redis.stop())

test('a client that would fail at each call is refused at once', () => {
  const upstash = { eval() {}, evalsha() {} }
  expect(() => createRedisStore(upstash)).toThrow('Upstash')
  expect(() => createRedisStore({ eval() {}, options: { legacyMode: true } })).toThrow('legacyMode')
  const cluster = new Cluster([redis.url], { lazyConnect: true })
  expect(() => createRedisStore(cluster, { prefix: 'app:' })).toThrow('braces')
  expect(createRedisStore(cluster)).toHaveProperty('claim')
})

test('what version 1 spent and claimed still counts', async () => {
  const client = await connect(redis.url)
  await client.mSet({ '{sandkeep}:spent:old': '3', '{sandkeep}:claim:call_1': '1' })
  const store = createRedisStore(client)
  expect(await store.charge([{ key: 'old', amount: 1n, limit: 3n }])).toEqual({ charged: false, spent: [3n] })
  expect(await store.claim('call_1')).toBe(false)
})

test("a token's counter lasts past its expiry, and others as long as they are asked to", async () => {
  const client = await connect(redis.url)
  const one = { amount: 1n, limit: 1n }
  await createRedisStore(client, { prefix: '' }).charge([
    { key: 'token', ...one, expiresAt: inAnHour() },
    { key: 'own', ...one },
  ])
  await createRedisStore(client, { prefix: '', retentionMs: 1e9 }).claim('id')
  expect(await client.pTTL('spent:token')).toBeGreaterThan(3_600_000)
  expect(await client.pTTL('spent:own')).toBe(-1)
  expect(await client.pTTL('claim:id')).toBeGreaterThan(1e8)
})

test('two processes cannot overspend one token', async () => {
  const { privateKey, publicKey } = generateKeyPair()
  const token = mintToken({
    privateKey,
    expiresAt: inAnHour(),
    capabilities: [{ pattern: 'pay', maxTotal: { amount: 10 } }],
  })
  const spender = `
    import { createClient } from 'redis'
    import { createSandbox } from 'sandkeep'
    import { createRedisStore } from 'sandkeep/redis'
    const client = await createClient({ url: '${redis.url}' }).connect()
    let paid = 0
    const options = { token: '${token}', trustedKeys: ['${publicKey}'], budgetStore: createRedisStore(client) }
    const sandbox = createSandbox({ tools: { pay: () => paid++ }, ...options })
    await client.incr('ready')
    while ((await client.get('ready')) !== '2');
    await sandbox.run('await Promise.allSettled(Array.from({ length: 80 }, () => pay({ amount: 0.1 })))')
    console.log(String(paid))
    client.destroy()`
  const [first, second] = await Promise.all([inProcess(spender), inProcess(spender)])
  expect(Number(first) + Number(second)).toBe(100)
})

test('calls are denied while Redis is away', async () => {
  const own = await startRedis()
  const budgetStore = createRedisStore(await connect(own.url), { timeoutMs: 1000 })
  const gate = Gate.create({ tools: { pay: echo }, maxCalls: { pay: 5 }, budgetStore })
  const before = await call(gate, 'pay')
  await own.stop()
  expect([before.code, (await call(gate, 'pay')).code]).toEqual(['ok', 'BUDGET_EXHAUSTED'])
})
