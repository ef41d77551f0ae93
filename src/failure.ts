import { inspect } from 'node:util'
import type { CallErrorCode } from './result'
import { TooLarge } from './values/packet'

const MAX_MESSAGE_LENGTH = 16_384

/** A call that fails, in the form that the host takes. */
export interface Failure {
  kind: 'error'
  code: CallErrorCode
  message: string
  /** What else a tool's error says, as a JSON object. */
  details?: string
}

/** Makes a {@link Failure}. */
export function failure(code: CallErrorCode, message: string): Failure {
  return { kind: 'error', code, message: shorten(message, MAX_MESSAGE_LENGTH) }
}

/** How long each detail of a tool's error may be. */
const MAX_DETAIL_LENGTH = 200

function detail(value: unknown): string | number | undefined {
  if (typeof value === 'string') return shorten(value, MAX_DETAIL_LENGTH).toWellFormed()
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined
}

/** The failure for what a tool threw. The script gets its message, and what it needs to decide on a retry. */
export function toolFailure(thrown: unknown): Failure {
  const failed = failure('TOOL_FAILED', messageOf(thrown))
  try {
    const { name, code, status, statusCode, response, retryAfter } = Object(thrown) as Record<string, unknown>
    const details = JSON.stringify({
      name: name === 'Error' || typeof name !== 'string' ? undefined : detail(name),
      toolCode: detail(code),
      status: detail(status) ?? detail(statusCode) ?? detail((response as { status?: unknown } | undefined)?.status),
      retryAfter: detail(retryAfter instanceof Date ? retryAfter.toJSON() : retryAfter),
    })
    return details === '{}' ? failed : { ...failed, details }
  } catch {
    // A getter has thrown. The message still says what happened.
    return failed
  }
}

/** The failure of a tool that ran, and whose result cannot cross. */
export function resultFailure(tool: string | undefined, error: unknown): Failure {
  const problem =
    error instanceof TooLarge
      ? `has ${error.message} (maxPayloadBytes). Ask for less at once.`
      : `cannot be passed back: ${messageOf(error)}`
  return failure('TOOL_FAILED', `${tool} ran, but its result ${problem}`)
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
