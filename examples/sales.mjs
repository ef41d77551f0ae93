// Generated sales data, for the demo and the benchmarks.

const REGIONS = ['north', 'south', 'east', 'west']

/** A repeatable source of whole numbers below a bound. */
export function seededRandom(seed) {
  let state = seed >>> 0
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * bound)
  }
}

/** A CSV of about `bytes` bytes with 200 products, and its three best products with their revenue in cents. */
export function salesCsv(bytes) {
  const random = seededRandom(1)
  const revenue = new Map()
  const csv = Buffer.alloc(bytes + 100)
  let length = csv.write('id,date,product,region,qty,price\n')
  for (let id = 1; length < bytes; id++) {
    const [product, quantity, cents] = [`product-${random(200)}`, 1 + random(20), 100 + random(20_000)]
    const date = `2026-${String(1 + random(12)).padStart(2, '0')}-${String(1 + random(28)).padStart(2, '0')}`
    revenue.set(product, (revenue.get(product) ?? 0) + quantity * cents)
    length += csv.write(
      `${id},${date},${product},${REGIONS[random(4)]},${quantity},${(cents / 100).toFixed(2)}\n`,
      length,
    )
  }
  return { csv: csv.subarray(0, length), top: [...revenue].toSorted((a, b) => b[1] - a[1]).slice(0, 3) }
}

/** Transactions of six fields, about 105 bytes each as JSON. One in fifty is disputed. */
export function transactions(count, customer = 'cus_123') {
  const random = seededRandom(2)
  return Array.from({ length: count }, (_, index) => ({
    id: `txn_${index}`,
    customer,
    amount: 100 + random(50_000),
    currency: 'usd',
    created: 1_790_000_000 + index,
    disputed: random(50) === 0,
  }))
}
