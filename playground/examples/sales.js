// Over a million rows go in. Three products come out.
const revenue = new Map()
for (const { product, qty, cents } of csv.rows('sales.csv')) {
  revenue.set(product, (revenue.get(product) ?? 0) + qty * cents)
}
const top = [...revenue].sort((a, b) => b[1] - a[1]).slice(0, 3)

// catalog and stock are the application's own functions. All six calls overlap.
const lines = await Promise.all(top.map(async ([id, cents]) => {
  const [{ name }, { units }] = await Promise.all([catalog.get({ id }), stock.get({ id })])
  return `${name}: $${Math.round(cents / 100).toLocaleString()}, ${units} in stock`
}))
return lines.join('\n')
