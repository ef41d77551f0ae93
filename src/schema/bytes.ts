// A schema can take bytes for an object, and list their keys. For millions of bytes that is one step of minutes, which
// no time limit interrupts. So a schema is first tried on stand-ins that notice.

import { types } from 'node:util'
import type { Steps } from '../values/steps'

/** The keys of fewer bytes than this are listed in a few milliseconds. */
const MIN_GUARDED_BYTES = 16 * 1024

const MEMBERS_PER_STEP = 8192

/** An input in which stand-ins have taken the place of all long bytes. */
export interface Guarded {
  readonly input: unknown
  /** Whether anything has asked a stand-in for its keys. */
  readonly wasListed: () => boolean
  /** Puts the bytes back. */
  readonly undo: () => void
}

function standIn(bytes: Uint8Array, onListing: () => void): Uint8Array {
  // V8 lists the keys of a proxy's target to check its answer, so that is not the bytes themselves.
  return new Proxy(new Uint8Array(), {
    ownKeys: () => (onListing(), []),
    get(_, key) {
      const member: unknown = Reflect.get(bytes, key)
      return typeof member === 'function' && key !== 'constructor' ? member.bind(bytes) : member
    },
  })
}

/** Changes a decoded input in place. Gives nothing if it has no long bytes. */
export function* guardBytes(input: unknown): Steps<Guarded | undefined> {
  const replaced: [container: Record<string | number, unknown>, key: string | number, bytes: Uint8Array][] = []
  let wasListed = false
  let visited = 0

  function* visit(container: object): Steps<void> {
    const members = container as Record<string | number, unknown>
    for (const key of Array.isArray(container) ? container.keys() : Object.keys(container)) {
      const member = members[key]
      if (++visited % MEMBERS_PER_STEP === 0) yield
      if (typeof member !== 'object' || member === null) continue
      if (!types.isUint8Array(member)) yield* visit(member)
      else if (member.length >= MIN_GUARDED_BYTES) {
        members[key] = standIn(member, () => (wasListed = true))
        replaced.push([members, key, member])
      }
    }
  }

  const root = [input]
  yield* visit(root)
  if (replaced.length === 0) return undefined
  return {
    input: root[0],
    wasListed: () => wasListed,
    undo: () => replaced.forEach(([container, key, bytes]) => (container[key] = bytes)),
  }
}
