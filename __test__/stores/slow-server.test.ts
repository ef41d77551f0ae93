// Stores behind a connection that stalls, or loses a reply.

import { once } from 'node:events'
import { connect as dial, createServer } from 'node:net'
import { createSandbox } from 'sandkeep'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { approveAll, key } from '../support/helpers'
import { connect } from './connect.mjs'
import { useServer } from './servers'

/** Opens a store through a relay on loopback, whose state the test sets. */
async function throughRelay(address, timeoutMs) {
  const url = new URL(address.url)
  const port = Number(url.port)
  const relay = { held: undefined, dropsReply: false }
  const server = createServer((near) => {
    const far = dial(port, '127.0.0.1')
    for (const [one, other] of [
      [near, far],
      [far, near],
    ])
      one.on('error', () => {}).on('close', () => other.destroy())
    near.on('data', (bytes) => (relay.held ? relay.held.push(() => far.write(bytes)) : far.write(bytes)))
    far.on('data', (bytes) => {
      if (!relay.dropsReply) return near.write(bytes)
      relay.dropsReply = false
      near.destroy()
    })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  url.port = server.address().port
  const { store, close } = await connect({ ...address, url: url.href }, { timeoutMs })
  onTestFinished(async () => (await close(), void server.close()))
  const letThrough = () => {
    const { held } = relay
    relay.held = undefined
    for (const send of held) send()
  }
  return { store, relay, letThrough }
}

async function pausedPayment(budgetStore) {
  const pay = vi.fn(() => 'paid')
  const sandbox = createSandbox({ tools: { pay }, capabilities: [{ pattern: 'pay', approval: true }], budgetStore })
  const paused = await sandbox.run('return pay()')
  await sandbox.snapshot({ key })
  return { pay, resume: () => sandbox.resume(approveAll(paused)) }
}

describe.each(['redis', 'ioredis', 'postgres'])('through %s', (kind) => {
  const address = useServer(kind)

  test('a claim and a charge that land after their timeout are taken back', async () => {
    const { store, relay, letThrough } = await throughRelay(address, 1000)
    const one = { key: 'late', amount: 1n, limit: 5n }
    await vi.waitFor(() => store.charge([{ ...one, amount: 0n }]), 20_000)
    const claim = vi.spyOn(store, 'claim')
    const { pay, resume } = await pausedPayment(store)
    relay.held = []
    await Promise.all([
      expect(resume()).rejects.toMatchObject({
        code: 'STORE_FAILED',
        message: expect.stringContaining('still paused'),
      }),
      expect(store.charge([one])).rejects.toThrow('did not answer within 1000 ms'),
    ])
    letThrough()

    // The late steps and their undoing take a few round trips, and so do these.
    for (let trip = 0; trip < 10; trip++) await store.get('nothing')
    await vi.waitFor(async () => expect((await store.charge([{ ...one, amount: 0n }])).spent).toEqual([0n]), 20_000)
    expect([(await resume()).value, pay.mock.calls.length, claim.mock.calls.length]).toEqual(['paid', 1, 2])
  })

  test.skipIf(kind === 'postgres')('a command that is sent again counts once, and keeps its answer', async () => {
    const { store, relay } = await throughRelay(address, 30_000)
    const one = { key: 'resent', amount: 1n, limit: 5n }
    const { pay, resume } = await pausedPayment(store)
    await store.get('nothing')
    relay.dropsReply = true
    expect(await store.charge([one])).toEqual({ charged: true, spent: [0n] })
    expect((await store.charge([{ ...one, amount: 0n }])).spent).toEqual([1n])
    relay.dropsReply = true
    expect([(await resume()).value, pay.mock.calls.length]).toEqual(['paid', 1])
  })
})
