// Has the host seal and open snapshots.

import { perform } from './bridge'
import type { NativeSandbox } from './native'
import type { BytesResponse, OpenedSnapshot, OpeningResponse, PartsResponse } from './native-types'
import type { SnapshotParts } from './stores/snapshots'

const ID_BYTES = 16

/** How much of a snapshot is copied for the host at once. */
const BATCH_BYTES = 2 << 20

/** A whole snapshot, which carries `state`. */
export async function sealSnapshot(handle: NativeSandbox, key: Uint8Array, state: string): Promise<Uint8Array> {
  return (await perform<BytesResponse>((host, ticket) => handle.snapshot(host, ticket, key, state))).bytes
}

const idAt = (ids: Buffer, index: number): string => ids.toString('hex', index * ID_BYTES, (index + 1) * ID_BYTES)

/** A snapshot as a head and parts, without the parts whose ids are known. */
export async function sealSnapshotInParts(
  handle: NativeSandbox,
  key: Uint8Array,
  state: string,
  knownIds: Iterable<string>,
): Promise<SnapshotParts> {
  const known = Buffer.from([...knownIds].join(''), 'hex')
  const { head, parts, newIds, ids } = await perform<PartsResponse>((host, ticket) =>
    handle.snapshot(host, ticket, key, state, known),
  )
  return {
    head,
    parts: new Map(parts.map((part, index) => [idAt(newIds, index), part])),
    ids: Array.from({ length: ids.length / ID_BYTES }, (_, index) => idAt(ids, index)),
  }
}

/** Opens a whole snapshot, or a head that is followed by its parts in any order. */
export async function openSnapshot(pieces: Iterable<Uint8Array>, key: Uint8Array): Promise<OpenedSnapshot> {
  let [batch, batchBytes] = [[] as Uint8Array[], 0]
  let opening: object | undefined
  const send = <Response>(isLast: boolean): Promise<Response> =>
    perform((host, ticket) => host.openSnapshot(ticket, batch, key, isLast, opening))

  for (const piece of pieces) {
    for (let start = 0; start < piece.length; start += BATCH_BYTES) {
      if (batchBytes >= BATCH_BYTES) {
        opening = (await send<OpeningResponse>(false)).opening
        ;[batch, batchBytes] = [[], 0]
      }
      const slice = piece.subarray(start, start + BATCH_BYTES)
      batch.push(slice)
      batchBytes += slice.length
    }
  }
  return send(true)
}
