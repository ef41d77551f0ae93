// A small shop on several processes, with repeated and contradictory decisions, a store that fails and stalls, and
// `kill -9` at random points. The seed fixes the choices; the order of the processes is the system's.

import { fork } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createMemoryStore } from 'sandkeep'
import { describe, expect, onTestFinished, test } from 'vitest'
import { seeded } from '../policy/gate'
import { temporaryFolder } from '../support/helpers'
import { useServer } from './servers'
import { BUDGET_CENTS, openShop } from './shop-server.mjs'

const SEED = Number(process.env.SANDKEEP_SHOP_SEED ?? 1)
const CUSTOMERS = ['ann', 'bob', 'cyd']
const ORDERS = Number(process.env.SANDKEEP_SHOP_ORDERS ?? 12)

/** A server process, which starts again after it dies. A request that it dies on gets `{ failed: 'died' }`. */
function serverProcess(settings, tally) {
  let current
  let requests = 0
  function start() {
    const argument = JSON.stringify({ ...settings, seed: settings.seed + 7919 * tally.deaths })
    const child = fork(new URL('shop-server.mjs', import.meta.url), [argument], { execArgv: [] })
    const waiting = new Map()
    const expectReply = (id) => new Promise((resolve) => waiting.set(id, resolve))
    child.on('message', ({ id, reply }) => waiting.get(id)(reply)).on('error', () => {})
    const died = new Promise((resolve) => child.once('exit', () => resolve({ failed: 'died' })))
    died.then(() => ((current = undefined), tally.deaths++))
    return { child, died, expectReply, ready: expectReply('ready') }
  }
  onTestFinished(() => void current?.child.kill('SIGKILL'))
  return async (request) => {
    const { child, died, expectReply, ready } = (current ??= start())
    await Promise.race([ready, died])
    const id = requests++
    const reply = expectReply(id)
    child.send({ id, request })
    return Promise.race([reply, died])
  }
}

/** A model that sends an order's script again whenever it has not read that the order was reserved. */
async function shopAs(customer, ask, { below, pick }, record) {
  const messages = [{ role: 'user', content: customer }]
  let calls = 0
  const say = (role, ...content) => [...messages, { role, content }]

  for (let number = 0; number < ORDERS; number++) {
    const order = `${customer}-${number}`
    const input = JSON.stringify({ customer, order })
    const code = `await reserve(${input}); await pay({ ...${input}, cents: 100 }).catch(() => {}); await ship(${input})
      return 'finished ${order}'`
    const name = `upload-${order}`
    const uploading = ask({ type: 'upload', customer, name }).then(({ failed }) => failed ?? record.uploads.push(name))

    for (let attempt = 0, isKnown = false; attempt < 6 && !isKnown; attempt++) {
      const toolCallId = `call-${calls++}`
      const made = { type: 'tool-call', toolCallId, input: { code } }
      let { pending, output } = await ask({ type: 'call', customer, code, toolCallId, messages })
      if (pending) {
        const asked = say('assistant', made, { type: 'tool-approval-request', toolCallId, approvalId: toolCallId })
        const yes = {
          role: 'tool',
          content: [{ type: 'tool-approval-response', approvalId: toolCallId, approved: true }],
        }
        const answers = {
          yes: { type: 'call', code, toolCallId, messages: [...asked, yes], isAnswer: true },
          yesByWebhook: { type: 'webhook', decisions: { [pending[0].id]: true } },
          no: { type: 'webhook', decisions: { [pending[0].id]: false } },
          abort: { type: 'webhook', decisions: 'abort' },
        }
        const kinds = Array.from({ length: below(4) }, () => pick(['yes', 'yes', 'yesByWebhook', 'no', 'abort']))
        if (kinds.some((kind) => kind.startsWith('yes'))) record.approved.add(pending[0].id)
        const replies = await Promise.all(kinds.map((kind) => ask({ customer, ...answers[kind] })))
        // The model reads every answer that the framework got.
        output =
          replies.flatMap((reply, index) => (kinds[index] === 'yes' && reply.output) || []).join('\n') || undefined
        if (replies.some((reply, index) => kinds[index] === 'yes' && reply.failed)) output = undefined
      }
      if (output === undefined || below(6) === 0) continue
      messages.push(
        { role: 'assistant', content: [made] },
        { role: 'tool', content: [{ type: 'tool-result', toolCallId, output: { type: 'text', value: output } }] },
      )
      isKnown = output.includes(`reserve(${input})`) || output.includes(`finished ${order}`)
    }
    await uploading
  }
}

describe.each(['memory', 'file', 'redis', 'postgres'])('a shop on the %s store', (kind) => {
  const address = useServer(kind)

  test(
    'repeats no effect, pays nothing unapproved or over budget, and loses no file',
    { timeout: 300_000 },
    async () => {
      const log = join(temporaryFolder(), 'effects')
      writeFileSync(log, '')
      const [tally, memory] = [{ deaths: 0 }, createMemoryStore()]
      const servers = [1, 2, 3].map((index) => {
        const seed = SEED * 1000 + index
        if (kind === 'memory') return openShop(memory, { log, seed })
        return serverProcess({ address, log, seed, deathRate: 0.003 }, tally)
      })
      const record = { uploads: [], approved: new Set() }
      const failures = new Set()
      await Promise.all(
        CUSTOMERS.map((customer, index) => {
          const random = seeded(SEED * 10 + index)
          async function ask(request) {
            const reply = await random.pick(servers)(request)
            if (reply.failed) failures.add(reply.failed)
            return reply
          }
          return shopAs(customer, ask, random, record)
        }),
      )

      const effects = readFileSync(log, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
      const names = effects.map(({ tool, order }) => `${tool} ${order}`)
      expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([])
      const payments = effects.filter(({ tool }) => tool === 'pay')
      expect(payments.filter(({ callId }) => !record.approved.has(callId))).toEqual([])
      const files = []
      for (const customer of CUSTOMERS) {
        expect(payments.filter((payment) => payment.customer === customer).length * 100).toBeLessThanOrEqual(
          BUDGET_CENTS,
        )
        files.push(...(await servers[0]({ type: 'list', customer })).files)
      }
      expect(files).toEqual(expect.arrayContaining(record.uploads))

      // The run must have been one in which all of that could go wrong.
      expect([payments.length > 2, record.uploads.length > ORDERS, failures.has('STORE_FAILED')]).toEqual([
        true,
        true,
        true,
      ])
      expect(tally.deaths > 0).toBe(kind !== 'memory')
      const expected = ['STORE_FAILED', 'INVALID_STATE', 'INVALID_OPTION', 'died']
      expect([...failures].filter((failure) => !expected.includes(failure))).toEqual([])
    },
  )
})
