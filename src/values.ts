// How values cross to and from the guest. `docs/reference/values.md` has the rules.

import { Outbox } from './values/outbox'
import type { Packet, Written } from './values/packet'
import { Scale } from './values/plain'
import { readText } from './values/read'
import { readParcel } from './values/read-parcel'
import { atOnce, inTurns, type Steps } from './values/steps'
import { Writer } from './values/write'

export { Outbox }
export { isLarge, MAX_DEPTH, sizeOf, type Packet, type Written } from './values/packet'

function* toText(value: unknown, kind: 'copy' | 'record'): Steps<Written> {
  const scale = new Scale()
  if (scale.weigh(value, 0) !== Infinity) return JSON.stringify(value) ?? ''
  // A writer of text waits for nothing.
  return yield* new Writer(scale, { kind }).write(value) as Steps<Written>
}

/**
 * Writes a value as text, at once, for a record or to show it. Bytes are base64 there, and what has no text is written
 * as its name, or in a `copy` is refused. Throws a `TypeError` for that, a cycle, or nesting past the limit.
 */
export function encodeValue(value: unknown, kind: 'copy' | 'record' = 'record'): string {
  const written = atOnce(toText(value, kind))
  return typeof written === 'string' ? written : written.json().toString()
}

/** Like {@link encodeValue}, but lets the event loop turn meanwhile if the value is large. */
export const recordValue = (value: unknown): Promise<Written> => inTurns(toText(value, 'record'))

/** Reads a packet at once. */
export function decodeValue(packet: Packet): unknown {
  return typeof packet === 'string' ? readText(packet) : readText(packet.json().toString(), packet.bytes())
}

/** Reads a packet, and lets the event loop turn meanwhile if it is large. */
export async function receiveValue(packet: Packet): Promise<unknown> {
  return typeof packet === 'string' ? readText(packet) : inTurns(readParcel(packet))
}

/** Writes a tool's result for a script of this run. Fails, by name, on any part that cannot cross. */
export function sendValue(value: unknown, maxBytes: number, run: { outbox?: Outbox }): string | Promise<Written> {
  const scale = new Scale()
  if (scale.weigh(value, 0) !== Infinity) return JSON.stringify(value) ?? ''
  return (run.outbox ?? new Outbox()).write(value, scale, maxBytes)
}
