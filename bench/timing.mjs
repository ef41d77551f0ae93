/** The middle value. */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** How long `work` takes, in milliseconds. */
export async function time(work) {
  const started = performance.now()
  await work()
  return performance.now() - started
}

/** The median time of `work`, after a warm-up, over about `budgetMs`. Work that is slower than that is timed once. */
export async function medianTime(work, budgetMs = 1000) {
  const first = await time(work)
  if (first > 2 * budgetMs) return first
  const times = []
  for (const end = performance.now() + budgetMs; times.length < 3 || performance.now() < end;)
    times.push(await time(work))
  return median(times.slice(times.length >> 2))
}

/** The figures that `measure` gives in three rounds. */
export const inRounds = async (measure) => [await measure(), await measure(), await measure()]

/** A figure with three significant digits. */
export const format = (value) => Number(value.toPrecision(3)).toLocaleString('en-US', { maximumFractionDigits: 4 })
