const INTERVAL_MS = 100

/** Wraps `paint`, so that however often a script causes it, it runs once in an interval, at that interval's end. */
export function throttled(paint: () => void): () => void {
  let isScheduled = false
  return () => {
    if (isScheduled) return
    isScheduled = true
    setTimeout(() => {
      isScheduled = false
      paint()
    }, INTERVAL_MS)
  }
}
