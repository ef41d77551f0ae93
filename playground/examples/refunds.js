// A small refund goes through, a huge one never runs, and one between waits for you.
const damaged = (await orders.list()).filter(({ state }) => state === 'damaged')

for (const { id, item, cents } of damaged) {
  const outcome = await refund({ order: id, cents }).catch((error) => error.code)
  console.log(`${item}: ${outcome}`)
}
