import { readFileSync } from 'node:fs'
import { afterEach, expect, test, vi } from 'vitest'
import { allOf, anyOf, attenuateToken, createMemoryStore, generateKeyPair, mintToken, param, tokenIds } from 'sandkeep'
import { call, codes, echo, Gate, inAnHour, seeded } from './gate'

const { privateKey, publicKey } = generateKeyPair()
const tools = { pay: echo, 'a.read': echo, 'a.b.write': echo }
const mint = (capabilities, expiresAt = inAnHour()) => mintToken({ privateKey, capabilities, expiresAt })
const open = (token, options = {}) => Gate.create({ tools, token, trustedKeys: [publicKey], ...options })
const withCode = (code) => expect.objectContaining({ code })

afterEach(() => vi.useRealTimers())

test('a bad, expired, untrusted or revoked token throws, and says which', () => {
  const token = mint([{ pattern: 'pay' }])
  for (const bad of ['', 'nonsense', token.slice(0, -20), 'A'.repeat(1e6)])
    expect(() => open(bad)).toThrow(withCode('INVALID_TOKEN'))
  expect(() => open(mint([], new Date(1)))).toThrow(withCode('EXPIRED_TOKEN'))
  expect(() => open(attenuateToken(mint([], 1), { expiresAt: inAnHour() }))).toThrow(withCode('EXPIRED_TOKEN'))
  expect(() => open(token, { trustedKeys: [generateKeyPair().publicKey] })).toThrow(withCode('UNTRUSTED_TOKEN'))
  expect(() => Gate.create({ tools, token })).toThrow(withCode('UNTRUSTED_TOKEN'))
  expect(() => open(token, { isRevoked: () => true })).toThrow(withCode('REVOKED_TOKEN'))
  expect(() => open(token, { trustedKeys: [privateKey] })).toThrow('trustedKeys[0] is not a public key')
})

test('no changed byte gives a token that opens', () => {
  const bytes = Buffer.from(
    attenuateToken(mint([{ pattern: '**' }]), { capabilities: [{ pattern: 'pay' }] }),
    'base64url',
  )
  const encode = (changed) => changed.toString('base64').replaceAll('+', '-').replaceAll('/', '_')
  expect(open(encode(bytes)).toolNames).toHaveLength(3)
  for (let index = 0; index < bytes.length; index += 7) {
    const changed = Buffer.from(bytes)
    changed[index] ^= 1
    expect(() => open(encode(changed)), `byte ${index}`).toThrow(
      withCode(expect.stringMatching(/^(INVALID|UNTRUSTED)_TOKEN$/)),
    )
  }
})

test('minting refuses what a token cannot hold', () => {
  expect(() => mint([{ pattern: 'pay', predicate: () => true }])).toThrow('cannot carry a predicate')
  expect(() => mint([{ pattern: 'pay', constraints: [param('a').lte('1')] }])).toThrow('needs a number')
  expect(() => mint([], new Date(NaN))).toThrow('expiresAt')
  expect(() => mint([{ pattern: 'pay', constraints: Array(33).fill(param('a').matches('a')) }])).toThrow('at most 32')
  expect(() => mintToken({ privateKey: publicKey, capabilities: [], expiresAt: 1 })).toThrow('not a private key')
  expect(() => attenuateToken(mint([]), { capabilities: undefined })).toThrow('must be an array')
})

test('expiry is checked at every call, and again after approval', async () => {
  const gate = open(mint([{ pattern: '**' }, { pattern: 'pay', approval: true }]))
  const { decide } = await call(gate, 'pay')
  expect((await call(gate, 'a.read')).code).toBe('ok')
  vi.setSystemTime(inAnHour())
  const expired = { code: 'NOT_GRANTED', message: expect.stringContaining('expired') }
  expect([await call(gate, 'a.read'), await decide(true)]).toMatchObject([expired, expired])
})

test('revoking a token revokes what was made from it, and a failed check denies', async () => {
  const parent = mint([{ pattern: '**' }])
  const child = attenuateToken(parent, { capabilities: [{ pattern: 'pay' }] })
  let revoked = new Set()
  const gates = [parent, child].map((token) => open(token, { isRevoked: async (id) => revoked.has(id) }).delegate({}))
  const outcomes = () => Promise.all(gates.map(async (gate) => (await call(gate, 'pay')).code))
  expect(await outcomes()).toEqual(['ok', 'ok'])
  revoked = new Set([tokenIds(child).at(-1)])
  expect(await outcomes()).toEqual(['ok', 'NOT_GRANTED'])
  for (revoked of [new Set(tokenIds(parent)), undefined])
    expect(await outcomes()).toEqual(['NOT_GRANTED', 'NOT_GRANTED'])
})

test('all holders of a token share its budget, and another token has its own', async () => {
  const capabilities = [{ pattern: 'pay', maxCalls: 2 }]
  const token = mint(capabilities)
  await call(open(attenuateToken(token, { capabilities })), 'pay')
  expect(await codes(open(token), 'pay', [{}, {}])).toEqual(['ok', 'BUDGET_EXHAUSTED'])
  expect((await call(open(attenuateToken(token, { capabilities })), 'pay')).code).toBe('BUDGET_EXHAUSTED')
  expect((await call(open(mint(capabilities)), 'pay')).code).toBe('ok')
})

test("a delegate cannot replace its parent's tools, store or approver", () => {
  for (const name of ['tools', 'toolHandler', 'budgetStore', 'onApproval']) {
    expect(() => Gate.create({ tools }).delegate({ [name]: echo })).toThrow(`cannot replace its parent's ${name}`)
  }
})

test('no attenuation or delegation allows what its parent does not', async () => {
  const rank = { deny: 0, ask: 1, allow: 2 }
  const seen = { deny: 0, ask: 0, allow: 0 }
  for (let seed = 0; seed < 60; seed++) {
    const { below, pick } = seeded(seed)
    const many = (most, make) => Array.from({ length: below(most + 1) }, make)
    const rule = () =>
      pick([
        () => param('n')[pick(['lt', 'lte', 'gt', 'gte', 'ne'])](below(10)),
        () => param('s')[pick(['in', 'notIn'])](['a', pick(['b', 'c'])]),
        () => param('s')[pick(['exists', 'absent'])](),
        () => pick([anyOf, allOf])(param('n').lt(below(10)), param('s').eq('a')),
      ])()
    const capability = (pattern = pick(['**', '*', 'a/**', 'a.*', '**.write', ...Object.keys(tools)])) => ({
      pattern,
      constraints: many(1, rule),
      approval: below(6) === 0,
      ...pick([{}, {}, { maxCalls: below(6) }, { maxTotal: { n: below(30) } }]),
    })
    function capabilities() {
      const list = [...many(3, () => capability()), ...many(2, () => capability('**'))]
      try {
        mint(list)
        return list
      } catch (error) {
        expect(error.message).toContain('can never be reached')
        return capabilities()
      }
    }
    const budgetStore = createMemoryStore()
    const token = mint(capabilities())
    const narrower = attenuateToken(token, { capabilities: capabilities() })
    const chain = [open(token, { budgetStore }), open(narrower, { budgetStore })]
    chain.push(chain[1].delegate({ capabilities: capabilities() }))
    chain.push(
      Gate.create({ tools, token: narrower, trustedKeys: [publicKey], budgetStore }, await chain[2].exportState()),
    )
    for (let step = 0; step < 30; step++) {
      const [name, input] = [
        pick(Object.keys(tools)),
        { n: pick([below(10), below(10), -1, '1']), s: pick(['a', 'b', undefined]) },
      ]
      const decisions = await Promise.all(chain.map(async (gate) => (await gate.check(name, input)).decision))
      const ranks = decisions.map((decision) => rank[decision])
      expect(ranks, `seed ${seed}, step ${step}`).toEqual(ranks.toSorted().toReversed())
      const caller = below(chain.length)
      const { code } = await call(chain[caller], name, input)
      expect({ ok: 'allow', ask: 'ask' }[code] ?? 'deny').toBe(decisions[caller])
      seen[decisions[3]] += 1
    }
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10)
})

test('a token of version 1 still opens', async () => {
  const sample = JSON.parse(readFileSync(new URL('samples/token-1.json', import.meta.url), 'utf8'))
  const gate = open(sample.token, { trustedKeys: [sample.publicKey], budgetStore: createMemoryStore() })
  expect(tokenIds(sample.token)).toEqual(sample.ids)
  expect(await codes(gate, 'pay', [{ amount: 101 }, { amount: 1 }, { amount: 1 }])).toEqual([
    'CONSTRAINT_VIOLATED',
    'ok',
    'BUDGET_EXHAUSTED',
  ])
})
