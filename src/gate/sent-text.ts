// JSON that a tool was sent as text. Parsing it and writing it anew would change its spacing, numbers and key order.

import type { ToolFunction } from '../tool'

const sent = new WeakMap<object, { execute: ToolFunction; text: string }>()

/** Notes that `execute` is about to return `value`, whose text form is `text`. */
export function keepSentText(execute: ToolFunction, value: object, text: string): void {
  sent.set(value, { execute, text })
}

/** The text that `execute` noted for its result. A function that wraps it may have changed the value, and has none. */
export function sentText(execute: ToolFunction | undefined, result: unknown): string | undefined {
  const noted = sent.get(result as object)
  return noted?.execute === execute ? noted?.text : undefined
}
