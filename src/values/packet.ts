// The forms in which values cross to and from the guest. `crates/protocol/src/value.rs` defines them.

/** How deeply a value that crosses may nest. */
export const MAX_DEPTH = 256

/** How every escape begins. */
export const ESCAPE = '"\\u0000'

/** How much JSON is written or parsed at once. */
export const PIECE_BYTES = 64 * 1024

/** A value that is held off the heap: its JSON, and the bytes that lie beside that. Each method gives a new copy. */
export interface Parcel {
  /** The length of both parts together. */
  readonly size: number
  json(): Buffer
  bytes(): Buffer
}

/** A value on its way: as text, which is empty for `undefined`, or as a parcel if it is large or has bytes. */
export type Packet = string | Parcel

/** A parcel that is made here, piece by piece. */
export class Pieces implements Parcel {
  readonly jsonPieces: Buffer[] = []
  readonly bytePieces: Buffer[] = []
  size = 0

  json(): Buffer {
    return Buffer.concat(this.jsonPieces)
  }

  bytes(): Buffer {
    return Buffer.concat(this.bytePieces)
  }
}

/** A packet that was made here. */
export type Written = string | Pieces

/** A value has passed the limit on its size. */
export class TooLarge extends Error {}

/** About how many bytes a packet has. */
export const sizeOf = (packet: Packet): number => (typeof packet === 'string' ? packet.length : packet.size)

/** Whether work on a packet's value should be spread over turns of the event loop. */
export const isLarge = (packet: Packet): boolean => sizeOf(packet) > PIECE_BYTES

/** A `Buffer` with memory of its own. One from Node's pool would show other data through its `buffer`. */
export function copyBytes(bytes: Uint8Array): Buffer {
  const copy = Buffer.allocUnsafeSlow(bytes.length)
  copy.set(bytes)
  return copy
}
