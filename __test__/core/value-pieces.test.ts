// Large values are written and read in pieces. These tests cut them at every kind of place, with no guest.

import { describe, expect, onTestFinished, test } from 'vitest'
import { decodeValue, encodeValue, Outbox, receiveValue, sendValue } from '../../src/values'
import { Pieces } from '../../src/values/packet'
import { seeded } from '../policy/gate'
import { deferred } from '../support/helpers'

const MIB = 1 << 20

function randomValue(random: ReturnType<typeof seeded>, budget: number): unknown {
  const unit = () => random.pick(['a', 'é', '😀', '\\', '"', '\n', '\0', '\ud800', ',', ':', '[', '}', '\\u0000'])
  const text = (length: number) => (unit() + unit() + unit()).repeat(length)
  if (budget < 20 || random.below(8) === 0) {
    const size = Math.max(Math.floor(budget / 4), 0)
    return random.pick([text(size), text(size), Buffer.alloc(size, budget), 10n ** 20n, NaN, -1.5, null, true, [], {}])
  }
  const count = random.pick([1, 2, 3, Math.ceil(budget / 30)])
  const members = Array.from({ length: count }, () => randomValue(random, budget / count - 8))
  if (random.below(2) === 0) return members
  return Object.fromEntries(members.map((member, index) => [index ? text(1) + index : '__proto__', member]))
}

test.each([...Array(12).keys()])('a large value survives being cut into pieces (seed %i)', async (seed) => {
  const value = [randomValue(seeded(seed), 400_000), randomValue(seeded(seed + 100), 200_000), 1n]
  const packet = await sendValue(value, 64 * MIB, {})
  const text = encodeValue(value)
  expect(encodeValue(await receiveValue(packet)) === text).toBe(true)
  expect(encodeValue(decodeValue(packet)) === text).toBe(true)
})

test('JSON with white space is read in pieces as JSON.parse reads it', async () => {
  const rows = Array.from({ length: 5000 }, (_, id) => ({
    id,
    tags: [[], ['a,b']],
    long: id % 999 ? '' : '"é'.repeat(5e4),
  }))
  const json = Buffer.from(` ${JSON.stringify({ a: 1, rows, z: { rows } }, null, 2).replaceAll('":', '" :')} `)
  const read = await receiveValue({ size: json.length, json: () => json, bytes: () => Buffer.alloc(0) })
  expect(JSON.stringify(read) === JSON.stringify({ a: 1, rows, z: { rows } })).toBe(true)
})

test('results wait while the guest has not taken earlier ones', async () => {
  const run = { outbox: new Outbox() }
  const taken = deferred()
  run.outbox.hold(Object.assign(new Pieces(), { size: 32 * MIB }), taken.promise)
  let pulled = 0
  async function* pages() {
    while (pulled++ < 50) yield 'x'.repeat(1e5)
  }
  const sending = sendValue(pages(), 64 * MIB, run)
  await new Promise((resolve) => setTimeout(resolve, 30))
  expect(pulled).toBe(1)
  taken.resolve()
  expect(await receiveValue(await sending)).toHaveLength(50)
})

describe('the keys of wide objects', () => {
  /** Makes wide objects, and notes for each listing of their keys in which turn of the event loop it came. */
  async function watchListings() {
    // The turn of the test before this one must be over.
    await new Promise(setImmediate)
    const turns: number[] = []
    let turn = 0
    let timer = setImmediate(function count() {
      turn++
      timer = setImmediate(count)
    })
    onTestFinished(() => clearImmediate(timer))
    function wide(first = {}) {
      const fields = { ...first, ...Object.fromEntries(Array.from({ length: 9000 }, (_, index) => [`k${index}`, 1])) }
      return new Proxy(fields, { ownKeys: (target) => (turns.push(turn), Reflect.ownKeys(target)) })
    }
    return { turns, wide }
  }

  test.each([
    ['side by side', (wide) => ({ a: wide(), b: wide(), c: wide() })],
    ['in an array', (wide) => [wide(), wide(), wide()]],
    ['inside each other', (wide) => wide({ inner: wide({ inner: wide() }) })],
  ])('are listed once, each in a turn of its own: %s', async (_, make) => {
    const { turns, wide } = await watchListings()
    const value = make(wide)
    const packet = await sendValue(value, 64 * MIB, {})
    expect([turns.length, new Set(turns).size]).toEqual([3, 3])
    expect(JSON.stringify(decodeValue(packet)) === JSON.stringify(value)).toBe(true)
  })

  test('are listed in turns for parallel calls that return the same one', async () => {
    const { turns, wide } = await watchListings()
    const value = { table: wide() }
    await Promise.all([1, 2, 3].map(() => sendValue(value, 64 * MIB, {})))
    expect([turns.length, new Set(turns).size]).toEqual([3, 3])
  })
})

test('a record names what has no text, and uses nothing up', () => {
  const items = [1, 2].values()
  const record = { items, later: Promise.resolve(1), pattern: /a/, set: new Set([1]), bytes: Buffer.of(1) }
  expect(decodeValue(encodeValue(record))).toEqual({
    items: expect.stringContaining('Iterator'),
    later: expect.stringContaining('Promise'),
    pattern: expect.stringContaining('RegExp'),
    set: [1],
    bytes: Buffer.of(1),
  })
  expect([...items]).toEqual([1, 2])
})
