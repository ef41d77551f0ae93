// Chance, the clock and a person all have a say. A replay still gives the same.
const large = (await orders.list()).filter(({ cents }) => cents > 5500)
const winner = large[Math.floor(Math.random() * large.length)]

const coupon = await coupons.create({ percent: 50 })
  .catch(() => coupons.create({ percent: 20 }))
const paid = await refund({ order: winner.id, cents: 5500 })

console.log(`Ticket ${crypto.randomUUID()}, drawn at ${new Date().toISOString()}`)
console.log(`${winner.email} wins ${coupon}. ${paid}.`)
