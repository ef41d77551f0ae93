// The lines of an audit log, each of which holds the hash of the one before it. See docs/reference/audit.md.

import { nodeCrypto } from '../digest'
import { resolveKey } from '../options'

/** The `previous` of a log's first line. */
export const START = '0'.repeat(64)

/** How every line begins. */
export const OPENING = '{"version":'

/** How many bytes a line's hash takes at its end. */
export const ENDING_LENGTH = `,"hash":"${START}"}\n`.length

const ENDING = /^,"hash":"([0-9a-f]{64})"\}\n$/

/** Gives the hash of a line's body. */
export type Hasher = (body: string | Uint8Array) => string

/** Written where something is missing from a log. */
export interface GapEvent {
  type: 'log.gap'
  /** When the gap was noted, in epoch milliseconds. */
  timestamp: number
  /** How many events were dropped here. */
  lostEvents?: number
  /** How many lines just before this one were left unfinished. */
  tornLines?: number
}

/** SHA-256, or its HMAC if the options have a key. */
export function hasherFor(options: { key?: unknown }): Hasher {
  const { createHash, createHmac } = nodeCrypto()
  const key = 'key' in options ? resolveKey(options.key) : undefined
  return (body) => (key ? createHmac('sha256', key) : createHash('sha256')).update(body).digest('hex')
}

/** The line that puts an event, given as JSON, after the line whose hash is `previous`. */
export function lineFor(event: string, previous: string, hasher: Hasher): { text: string; hash: string } {
  const body = `${OPENING}1,"previous":"${previous}","event":${event}`
  const hash = hasher(body)
  return { text: `${body},"hash":"${hash}"}\n`, hash }
}

/** The hash with which some bytes end, if they end as a whole line does. */
export function hashAtEnd(bytes: Buffer): string | undefined {
  return ENDING.exec(bytes.subarray(-ENDING_LENGTH).toString())?.[1]
}

/** The JSON of a {@link GapEvent}. */
export function gapEvent(details: Pick<GapEvent, 'lostEvents' | 'tornLines'>): string {
  const event: GapEvent = { type: 'log.gap', timestamp: Date.now(), ...details }
  return JSON.stringify(event)
}

/** How the names start of the empty files that stand beside a log while a writer has events that it could not write. */
export function unwrittenPrefix(logPath: string): string {
  return `${logPath}.unwritten-`
}
