/** The middle value. */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** How long `work` takes, in milliseconds. */
export async function time(work) {
  const started = performance.now()
  await work()
  return performance.now() - started
}

/** The times of `work`, after a warm-up, over about `budgetMs`. Work that is slower than that is timed once. */
async function times(work, budgetMs = 1000) {
  const first = await time(work)
  if (first > 2 * budgetMs) return [first]
  const all = []
  for (const end = performance.now() + budgetMs; all.length < 3 || performance.now() < end;) all.push(await time(work))
  return all.slice(all.length >> 2)
}

/** The median of those times. */
export const medianTime = async (work, budgetMs) => median(await times(work, budgetMs))

/** The figures that `measure` gives in three rounds. */
export const inRounds = async (measure) => [await measure(), await measure(), await measure()]

/** A figure with three significant digits. */
export const format = (value) => Number(value.toPrecision(3)).toLocaleString('en-US', { maximumFractionDigits: 4 })
