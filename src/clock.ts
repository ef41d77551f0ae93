/** Milliseconds by a clock that never goes back. The global `performance` takes several to load. */
export const nowMs = (): number => process.uptime() * 1000
