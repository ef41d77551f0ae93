// In place of `../time-limit.ts`. A browser cannot interrupt its own thread.

/** Whether {@link withTimeLimit} keeps its limit. */
export const CAN_INTERRUPT: boolean = false

/** Does `work`, however long that takes. */
export function withTimeLimit<Result>(_limitMs: number, work: () => Result): Result {
  return work()
}
