import { native } from './native'

let ofThisThread: string | undefined
let count = 0

/**
 * An id that is unique across processes, though not hard to guess from an earlier one. Its random part comes from the
 * system through the host, since loading `node:crypto` would take longer than all the rest of start-up.
 */
export function newId(): string {
  return `${Date.now()}-${(ofThisThread ??= native().randomId())}-${count++}`
}
