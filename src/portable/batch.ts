// Reads what the worker reports. `crates/wasm/src/outbox.rs` and `events.rs` write it.

import type { NativeEvent } from '../native'
import type { SandboxStats } from '../process-limits'
import type { Parcel } from '../values/packet'
import type { Connection } from './connection'
import { toText, type Message } from './wire'

/** All that has happened since the last batch. */
export interface Batch {
  events: NativeEvent[]
  questions: [line: number, id: number, json: string][]
  /** Those that have changed. */
  standings: [id: number, state: SandboxStats['state'], memoryBytes: number][]
  heldBytes: number
}

/** A snapshot that the worker is opening, or has opened. */
export class Kept {
  readonly connection: Connection
  readonly id: number

  constructor(connection: Connection, id: number) {
    this.connection = connection
    this.id = id
  }
}

/** What stands in the header for a thing that JSON cannot hold. A number is the index of a part, or an id. */
type Reference =
  | { $: 'bytes' | 'text'; part: number }
  | { $: 'parcel'; json: number; bytes: number; lasts: boolean }
  | { $: 'sandbox' | 'kept'; id: number }

interface Owner {
  sandbox(id: number): object
  kept(id: number): object
  /** Is told of a parcel that outlives its run. */
  lasting(parcel: Parcel): void
}

function toParcel(json: Uint8Array, bytes: Uint8Array): Parcel {
  return {
    size: json.length + bytes.length,
    json: () => Buffer.from(json.slice().buffer),
    bytes: () => Buffer.from(bytes.slice().buffer),
  }
}

export function readBatch([header, ...parts]: Message, owner: Owner): Batch {
  const partAt = (index: number): Uint8Array => parts[index] as Uint8Array

  function resolve(reference: Reference): unknown {
    switch (reference.$) {
      case 'bytes':
        return Buffer.from(partAt(reference.part).buffer)
      case 'text':
        return toText(partAt(reference.part))
      case 'parcel': {
        const parcel = toParcel(partAt(reference.json), partAt(reference.bytes))
        if (reference.lasts) owner.lasting(parcel)
        return parcel
      }
      default:
        return owner[reference.$](reference.id)
    }
  }

  // A script's data is in strings and parts alone, so it cannot pass for a reference.
  return JSON.parse(toText(header), (_, value: unknown) =>
    (value as Reference | null)?.$ === undefined ? value : resolve(value as Reference),
  ) as Batch
}
