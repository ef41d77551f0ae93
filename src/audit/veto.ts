// Lets a log stop the call whose decision it could not write. This goes around the listener, and not through it, so that
// it still works where the application calls the log from a listener of its own.

let current: { error?: unknown } | undefined

/** Runs `announce`, which tells the listeners that a call is allowed. Gives the veto, if one of them made it. */
export function collectVeto(announce: () => void): { error: unknown } | undefined {
  const outer = current
  const collected: { error?: unknown } = {}
  current = collected
  try {
    announce()
  } finally {
    current = outer
  }
  return 'error' in collected ? { error: collected.error } : undefined
}

/** Stops the call that is being announced as allowed. Tells whether there is one. */
export function veto(error: unknown): boolean {
  if (current) current.error = error
  return current !== undefined
}
