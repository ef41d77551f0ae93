import { inspect } from 'node:util'
import type { CallErrorCode } from '../result'

const MAX_MESSAGE_LENGTH = 16_384

/** A call that fails, in the form that the host takes. */
export interface Failure {
  kind: 'error'
  code: CallErrorCode
  message: string
}

/** Makes a {@link Failure}. */
export function failure(code: CallErrorCode, message: string): Failure {
  return { kind: 'error', code, message: shorten(message, MAX_MESSAGE_LENGTH) }
}

/** Cuts text to at most `length` characters, and marks the cut. */
export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text
}

/** The message of whatever was thrown, never with its stack. Never throws. */
export function messageOf(thrown: unknown): string {
  try {
    if (typeof thrown === 'string') return thrown
    const { message, name } = Object(thrown) as Partial<Error>
    if (typeof message === 'string') return message || String(name)
    return inspect(thrown, { depth: 2, breakLength: Infinity })
  } catch {
    return 'an unreadable error'
  }
}
