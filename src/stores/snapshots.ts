// How our own stores keep a conversation's snapshot: as a head, and parts that a turn rewrites only if they changed.
//
// The head's record is `SNDKHEAD`, the length of a JSON list of the parts' ids in 4 bytes, that list, and the head.
// A record that starts otherwise is a whole snapshot. A head followed by its parts is a whole snapshot too.

import type { Changes, Records } from './records'

/** A snapshot in parts. `parts` has only those that the store lacks. */
export interface SnapshotParts {
  readonly head: Uint8Array
  readonly parts: ReadonlyMap<string, Uint8Array>
  /** The ids of all its parts. */
  readonly ids: readonly string[]
}

/** What a store has of a snapshot, short of its parts. */
export type StoredHead = Omit<SnapshotParts, 'parts'>

const MAGIC = Buffer.from('SNDKHEAD')
const LIST_START = MAGIC.length + 4
const PARTS_PER_READ = 64

const headKey = (id: string): string => `snapshot:${id}`
const partKey = (id: string, partId: string): string => `part:${partId}:${id}`

/** Reads the head of a conversation's snapshot. */
export async function readHead(records: Records, id: string): Promise<StoredHead | undefined> {
  const [value] = await records.read([headKey(id)])
  if (!value) return undefined
  const bytes = Buffer.from(value.buffer, value.byteOffset, value.length)
  if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) return { head: bytes, ids: [] }
  const listEnd = LIST_START + bytes.readUInt32LE(MAGIC.length)
  return { head: bytes.subarray(listEnd), ids: JSON.parse(bytes.toString('utf8', LIST_START, listEnd)) as string[] }
}

/** Gives a head and its parts. Opening them tells if one is missing. */
export async function readPieces(records: Records, id: string, { head, ids }: StoredHead): Promise<Uint8Array[]> {
  const pieces = [head]
  for (let start = 0; start < ids.length; start += PARTS_PER_READ) {
    const keys = ids.slice(start, start + PARTS_PER_READ).map((partId) => partKey(id, partId))
    pieces.push(...(await records.read(keys)).filter((part) => part !== undefined))
  }
  return pieces
}

function toRecord({ head, ids }: StoredHead): Uint8Array {
  if (ids.length === 0) return head
  const list = Buffer.from(JSON.stringify(ids))
  const length = Buffer.alloc(4)
  length.writeUInt32LE(list.length)
  return Buffer.concat([MAGIC, length, list, head])
}

/** The changes that replace one snapshot with another, or with none. */
export function replaceSnapshot(id: string, before: StoredHead | undefined, after: SnapshotParts | undefined): Changes {
  const changes = new Map<string, Uint8Array | undefined>()
  const kept = new Set(after?.ids)
  for (const partId of before?.ids ?? []) if (!kept.has(partId)) changes.set(partKey(id, partId), undefined)
  for (const [partId, part] of after?.parts ?? []) changes.set(partKey(id, partId), part)
  return changes.set(headKey(id), after && toRecord(after))
}
