// Text from a tool that turns out to be JSON.

import { decodeValue, MAX_DEPTH } from '../core'

/** A JSON object or array, with the text that it came as. */
export class JsonText {
  readonly value: object
  /** In the text form in which values cross to the guest. */
  readonly text: string

  constructor(value: object, text: string) {
    this.value = value
    this.text = text
  }

  /** Whether the value has a `BigInt`. */
  get hasLongInteger(): boolean {
    return this.text.includes('"\\u0000n')
  }
}

/** The value of a result, without its text. */
export const valueOf = (result: unknown): unknown => (result instanceof JsonText ? result.value : result)

/** A long integer, or a string that the text form would take for an escape. */
const MAY_NEED_ESCAPES = /[:,[]\s*-?\d{16,}\s*[,}\]]|"\\u0000/
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"\s*:?|[-\d][-+.\deE]*/g

/** An integer too large for a number becomes a `BigInt`. */
function escapeToken(token: string): string {
  if (token.startsWith('"\\u0000') && !token.endsWith(':')) return `"\\u0000${token.slice(1)}`
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"\\u0000n${token}"` : token
}

function nestsWithin(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true
  const items: unknown[] = Array.isArray(value) ? value : Object.values(value)
  return levels > 0 && items.every((item) => nestsWithin(item, levels - 1))
}

/**
 * Parses text that is a JSON object or array, to a {@link JsonText}. With `scalars`, also a number, boolean or null
 * that loses nothing. Any other text stays as it is, and so does JSON that could not cross as a value.
 */
export function parseText(text: string, scalars = false): unknown {
  let parsed: unknown
  try {
    parsed = JSON.parse(text)
  } catch {
    return text
  }
  if (typeof parsed !== 'object' || parsed === null) return scalars && String(parsed) === text ? parsed : text
  if (!nestsWithin(parsed, MAX_DEPTH) || !text.isWellFormed()) return text
  if (!MAY_NEED_ESCAPES.test(text)) return new JsonText(parsed, text)
  const escaped = text.replace(TOKEN, escapeToken)
  return new JsonText(decodeValue(escaped) as object, escaped)
}
