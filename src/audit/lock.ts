import { nowMs } from '../clock'
import { native } from '../native'

const MAX_WAIT_MS = 5000

/** The wait after one that failed, so that a holder which has been suspended does not stall us at every event. */
const SHORT_WAIT_MS = 5

const RETRY_MS = 0.2

/**
 * Lets the processes of one machine take turns. The operating system frees the lock of one that dies. Waiting blocks the
 * thread, because a log's listener is synchronous, and a turn lasts microseconds.
 */
export class Lock {
  readonly #path: string
  #waitMs = MAX_WAIT_MS

  constructor(path: string) {
    this.#path = path
  }

  /** Does `work` while nobody else has the lock. Throws if it cannot be had. */
  hold(work: () => void): void {
    const deadline = nowMs() + this.#waitMs
    let held = native().tryLockFile(this.#path)
    while (!held && nowMs() < deadline) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS)
      held = native().tryLockFile(this.#path)
    }
    this.#waitMs = held ? MAX_WAIT_MS : SHORT_WAIT_MS
    if (!held) throw new Error(`another process does not let go of ${this.#path}`)
    try {
      work()
    } finally {
      held.release()
    }
  }
}
