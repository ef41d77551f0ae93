// Everyday JavaScript, as a model writes it. Each job makes its own data, and returns a small answer.

const RANDOM = `
let seed = 7
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647
const pick = (items) => items[Math.floor(random() * items.length)]
`

const orders = (count) => `${RANDOM}
const orders = Array.from({ length: ${count} }, (_, i) => ({
  id: i + 1,
  customerId: Math.floor(random() * 2000),
  region: pick(['north', 'south', 'east', 'west']),
  status: pick(['paid', 'paid', 'open', 'refunded']),
  amount: Math.round(random() * 50000) / 100,
  quantity: 1 + Math.floor(random() * 5),
}))
`

const logLines = (count) => `${RANDOM}
const lines = []
for (let i = 0; i < ${count}; i++) {
  const time = \`2025-03-\${String(1 + (i % 28)).padStart(2, '0')}T10:\${String(i % 60).padStart(2, '0')}:00Z\`
  const request = \`\${pick(['GET', 'POST'])} /api/\${pick(['users', 'orders', 'items'])}/\${i}\`
  lines.push(\`\${time} \${pick(['INFO', 'INFO', 'WARN', 'ERROR'])} 10.0.\${i % 250}.\${i % 199} "\${request}" \${pick([200, 404, 500])} \${i % 900}ms user\${i % 70}@example.com\`)
}
`

const text = (words) => `${RANDOM}
const vocabulary = Array.from({ length: 3000 }, (_, i) => pick(['Re', 'un', 'pre', '']) + (i * 7919).toString(36))
const text = Array.from({ length: ${words} }, (_, i) => pick(vocabulary) + (i % 12 === 11 ? '.\\n' : ' ')).join('')
`

/** By title, the body of an async function. */
export const jobs = {
  'Group with reduce': `${orders(60_000)}
const totals = orders.reduce((groups, order) => {
  const key = \`\${order.region}/\${order.status}\`
  groups[key] ??= { count: 0, total: 0 }
  groups[key].count++
  groups[key].total += order.amount * order.quantity
  return groups
}, {})
return Object.entries(totals).map(([key, { count, total }]) => [key, count, total.toFixed(2)]).sort()`,

  'Join by integer id': `${orders(50_000)}
const customers = Array.from({ length: 2000 }, (_, id) => ({ id, name: 'Customer ' + id, tier: id % 3 }))
const byId = new Map(customers.map((customer) => [customer.id, customer]))
const byOrder = new Map(orders.map((order) => [order.id, order]))
let gold = 0
for (const order of byOrder.values()) if (byId.get(order.customerId).tier === 2) gold += order.quantity
return gold`,

  'filter, map and reduce with spreads': `${orders(50_000)}
const enriched = orders
  .filter((order) => order.status !== 'refunded')
  .map((order) => ({ ...order, total: order.amount * order.quantity }))
  .map(({ id, total, ...rest }) => ({ id, total, label: rest.region.toUpperCase() }))
return [enriched.length, Math.round(enriched.reduce((sum, { total }) => sum + total, 0))]`,

  'Sort objects by two keys': `${orders(25_000)}
const sorted = [...orders].sort((a, b) => b.quantity - a.quantity || a.amount - b.amount || a.id - b.id)
return sorted.slice(0, 5).map((order) => order.id)`,

  'Sort names with localeCompare': `${RANDOM}
const names = Array.from({ length: 20000 }, () => pick(['anna', 'bert', 'cleo', 'dev']) + Math.floor(random() * 1e6))
return names.sort((a, b) => a.localeCompare(b)).slice(100, 103)`,

  'Split CSV lines': `${orders(30_000)}
const table = 'id,customer,region,status,amount,quantity\\n' + orders.map((order) => Object.values(order).join(',')).join('\\n')
const [header, ...rows] = table.trim().split('\\n').map((line) => line.split(','))
const records = rows.map((row) => Object.fromEntries(header.map((name, i) => [name, row[i]])))
return Math.round(records.reduce((sum, record) => sum + parseFloat(record.amount) * Number(record.quantity), 0))`,

  'Parse logs with a regular expression': `${logLines(25_000)}
const slowest = {}
for (const line of lines) {
  const match = line.match(/^(\\S+) (\\w+) ([\\d.]+) "(\\w+) \\/api\\/(\\w+)[^"]*" (\\d{3}) (\\d+)ms/)
  if (!match) continue
  const [, , level, , , resource, status, ms] = match
  if (level === 'ERROR' || status === '500') slowest[resource] = Math.max(slowest[resource] || 0, +ms)
}
return Object.entries(slowest).sort()`,

  'Search and redact logs': `${logLines(12_000)}
const log = lines.join('\\n')
const addresses = new Set([...log.matchAll(/\\b\\d+\\.\\d+\\.\\d+\\.\\d+\\b/g)].map((match) => match[0]))
const redacted = log.replace(/[\\w.]+@[\\w.]+/g, '<email>')
return [addresses.size, redacted.length, lines.filter((line) => /error|timeout/i.test(line)).length]`,

  'Count words': `${text(100_000)}
const counts = new Map()
for (const word of text.toLowerCase().split(/\\W+/)) if (word) counts.set(word, (counts.get(word) ?? 0) + 1)
return [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, 3)`,

  'Build a report': `${orders(30_000)}
let report = '| Order | Region | Total |\\n|---|---|--:|\\n'
for (const { id, region, amount, quantity } of orders) {
  report += \`| #\${String(id).padStart(6, '0')} | \${region.padEnd(8)} | $\${(amount * quantity).toFixed(2)} |\\n\`
}
return [report.length, report.slice(-40)]`,

  'Bucket dates': `${RANDOM}
const events = Array.from({ length: 25000 }, () => ({ at: new Date(1.7e12 + Math.floor(random() * 3e10)).toISOString() }))
const byMonth = {}
let weekend = 0
for (const event of events) {
  const date = new Date(event.at)
  const month = \`\${date.getUTCFullYear()}-\${String(date.getUTCMonth() + 1).padStart(2, '0')}\`
  byMonth[month] = (byMonth[month] || 0) + 1
  if ([0, 6].includes(date.getUTCDay())) weekend++
}
return [weekend, Object.entries(byMonth).sort()]`,

  'Match with nested loops': `${orders(1200)}
const payments = orders.map((order) => ({ reference: order.id, amount: order.amount })).reverse()
let duplicates = 0
for (let i = 0; i < orders.length; i++) {
  for (let j = i + 1; j < orders.length; j++) {
    if (orders[i].customerId === orders[j].customerId && orders[i].region === orders[j].region) duplicates++
  }
}
return [duplicates, orders.filter((order) => payments.find((payment) => payment.reference === order.id)).length]`,

  'Edit distances': `${text(400)}
function distance(a, b) {
  const table = Array.from({ length: a.length + 1 }, (_, i) => [i, ...Array(b.length).fill(0)])
  for (let j = 1; j <= b.length; j++) table[0][j] = j
  for (let i = 1; i <= a.length; i++) {
    for (let j = 1; j <= b.length; j++) {
      const cost = a[i - 1] === b[j - 1] ? 0 : 1
      table[i][j] = Math.min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + cost)
    }
  }
  return table[a.length][b.length]
}
const sentences = text.split('\\n').slice(0, 8)
return sentences.flatMap((a) => sentences.map((b) => distance(a, b))).reduce((sum, each) => sum + each)`,

  'Interest and statistics': `${RANDOM}
const outcomes = []
for (let trial = 0; trial < 2000; trial++) {
  let balance = 10000
  for (let month = 0; month < 240; month++) balance = balance * (1 + (random() - 0.45) / 25) + 100
  outcomes.push(balance)
}
const mean = outcomes.reduce((a, b) => a + b, 0) / outcomes.length
const deviation = Math.sqrt(outcomes.reduce((sum, each) => sum + (each - mean) ** 2, 0) / outcomes.length)
return [Math.round(mean), Math.round(deviation)]`,

  'Sieve and sum': `
const limit = 600000
const composite = new Array(limit + 1).fill(false)
let sum = 0
for (let n = 2; n <= limit; n++) {
  if (composite[n]) continue
  sum += n
  for (let multiple = n * n; multiple <= limit; multiple += n) composite[multiple] = true
}
return sum`,

  'Walk a tree': `${RANDOM}
const build = (depth) => ({ name: 'n' + depth, size: Math.floor(random() * 100), children: depth ? Array.from({ length: 4 }, () => build(depth - 1)) : [] })
const total = (node) => node.size + node.children.reduce((sum, child) => sum + total(child), 0)
const paths = (node, prefix = '') => [prefix + node.name, ...node.children.flatMap((child) => paths(child, \`\${prefix}\${node.name}/\`))]
const root = build(7)
return [total(root), paths(root).length]`,

  'Search a graph': `${RANDOM}
const neighbours = Array.from({ length: 40000 }, () => Array.from({ length: 4 }, () => Math.floor(random() * 40000)))
const hops = new Map([[0, 0]])
const queue = [0]
while (queue.length > 0) {
  const node = queue.shift()
  for (const next of neighbours[node]) {
    if (hops.has(next)) continue
    hops.set(next, hops.get(node) + 1)
    queue.push(next)
  }
}
return [hops.size, Math.max(...hops.values())]`,

  'Classes and methods': `${orders(50_000)}
class Account {
  #balance = 0
  constructor(id) { this.id = id; this.history = [] }
  post(amount, note) { this.#balance += amount; this.history.push({ amount, note }); return this }
  get balance() { return this.#balance }
}
const accounts = {}
for (const order of orders) {
  const account = (accounts[order.customerId] ||= new Account(order.customerId))
  account.post(order.status === 'refunded' ? -order.amount : order.amount, order.status)
}
return Object.values(accounts).filter((account) => account.balance > 4000).length`,

  'Reshape JSON': `${orders(25_000)}
const pages = JSON.parse(JSON.stringify({ data: orders.map((order) => ({ ...order, tags: [order.region], meta: { source: 'api' } })) }))
const unique = [...new Set(pages.data.flatMap((order) => order.tags))].sort()
return [unique, JSON.stringify(pages.data.map(({ id, meta }) => ({ id, source: meta?.source ?? null }))).length]`,
}
