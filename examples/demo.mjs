// The main job: big data stays in the sandbox, and only the answer comes out.

import assert from 'node:assert/strict'
import { setTimeout } from 'node:timers/promises'
import { createSandbox } from 'sandkeep'
import { salesCsv, transactions } from './sales.mjs'

console.log('Generating a 50 MB sales CSV…')
const { csv, top } = salesCsv(50_000_000)

const sandbox = createSandbox({
  files: { '/workspace/sales.csv': csv },
  tools: {
    'catalog.getProduct': ({ id }) => setTimeout(50, { name: `Widget ${id.split('-')[1]}` }),
    'inventory.getStock': ({ id }) => setTimeout(50, { units: 10 * Number(id.split('-')[1]) }),
    'stripe.listTransactions': ({ customer }) => transactions(20_000, customer),
  },
})

async function show(title, code, options) {
  console.log(`\n## ${title}\n${code}\n`)
  const result = await sandbox.run(code, options)
  const { bytesProcessed, bytesReturned, durationMs } = result.stats
  const count = (number) => Math.round(number).toLocaleString('en-US')
  console.log(result.output.trimEnd())
  console.log(
    `\n${count(bytesProcessed)} bytes processed, ${count(bytesReturned)} bytes returned, ${count(durationMs)} ms`,
  )
  assert.equal(result.status, 'ok')
  return result
}

const products = await show(
  'JavaScript: the top three products by revenue, enriched by six parallel calls',
  `const revenue = new Map()
for (const line of fs.readFileSync('sales.csv', 'utf8').trimEnd().split('\\n').slice(1)) {
  const [, , product, , qty, price] = line.split(',')
  revenue.set(product, (revenue.get(product) ?? 0) + qty * Math.round(price * 100))
}
const top = [...revenue].sort((a, b) => b[1] - a[1]).slice(0, 3)
return Promise.all(top.map(async ([id, cents]) => {
  const [{ name }, { units }] = await Promise.all([catalog.getProduct({ id }), inventory.getStock({ id })])
  return { id, name, revenue: cents / 100, inStock: units }
}))`,
)
assert.deepEqual(
  products.value.map(({ id, revenue }) => [id, Math.round(revenue * 100)]),
  top,
)

const dispute = await show(
  'Shell: the first disputed transaction',
  `tool stripe.listTransactions --customer cus_123 | jq '[.[] | select(.disputed)] | .[0]'`,
  { language: 'shell' },
)
assert.deepEqual(
  JSON.parse(dispute.stdout),
  transactions(20_000).find(({ disputed }) => disputed),
)

await sandbox.dispose()
