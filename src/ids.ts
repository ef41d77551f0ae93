const randomDigits = (): string => Math.random().toString(36).slice(2, 12)

const ofThisThread = randomDigits() + randomDigits()
let count = 0

/**
 * An id that is unique across processes. It need not be hard to guess, and loading `node:crypto` for it would take
 * longer than all the rest of start-up.
 */
export function newId(): string {
  return `${Date.now()}-${ofThisThread}-${count++}`
}
