/** Lets work under one key go one at a time, in order. */
export class Turns<Key> {
  readonly #last = new Map<Key, Promise<unknown>>()

  /** Does `work` when all earlier work under `key` is done. */
  take<Result>(key: Key, work: () => Result | Promise<Result>): Promise<Result> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work)
    const leave = (): void => void (this.#last.get(key) === done && this.#last.delete(key))
    const done = result.then(leave, leave)
    this.#last.set(key, done)
    return result
  }
}
