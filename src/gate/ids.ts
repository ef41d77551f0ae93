let count = 0

const randomDigits = (): string => Math.random().toString(36).slice(2, 12)

/**
 * An id that is unique across processes. It need not be hard to guess, and loading `node:crypto` for it would take
 * longer than all the rest of start-up.
 */
export function newId(): string {
  return `${Date.now().toString(36)}-${randomDigits()}${randomDigits()}-${(count++).toString(36)}`
}
