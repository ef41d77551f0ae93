// Lets the processes of one machine take turns at a file. It is synchronous, because a log's listener is.

import { closeSync, openSync, rmSync, statSync, unlinkSync } from 'node:fs'

/** A lock is held for microseconds. One that is this old was left by a process that died. */
const STALE_MS = 3000

/** A holder starts to write only within this time, so that it is done long before its lock looks stale. */
const LEASE_MS = 1000

const MAX_WAIT_MS = 5000
const RETRY_MS = 0.2

function tryCreate(path: string): boolean {
  try {
    closeSync(openSync(path, 'wx', 0o600))
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false
    throw error
  }
}

function isStale(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false })
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) > STALE_MS
}

/** Removes a stale lock. That takes a lock too, or a second waiter could remove the one that the first has just made. */
function removeStale(path: string): void {
  const guard = `${path}.break`
  if (!tryCreate(guard)) {
    if (isStale(guard)) rmSync(guard, { force: true })
    return
  }
  try {
    if (isStale(path)) unlinkSync(path)
  } finally {
    rmSync(guard, { force: true })
  }
}

function acquire(path: string): number {
  const deadline = performance.now() + MAX_WAIT_MS
  for (;;) {
    const now = performance.now()
    if (tryCreate(path)) return now
    if (now > deadline) throw new Error(`${path} was held by others for ${MAX_WAIT_MS} ms`)
    if (isStale(path)) removeStale(path)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS)
  }
}

/** Does `work` while the lock file at `path` is ours. Just before it writes, `work` must ask whether that is still sure. */
export function withLock<Result>(path: string, work: (isStillHeld: () => boolean) => Result): Result {
  const acquiredAt = acquire(path)
  const heldMs = (): number => performance.now() - acquiredAt
  try {
    return work(() => heldMs() < LEASE_MS)
  } finally {
    try {
      // After that time the file may be another's.
      if (heldMs() < STALE_MS) unlinkSync(path)
    } catch {
      // The work is done, and a lock that stays behind goes stale.
    }
  }
}
