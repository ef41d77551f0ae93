// The guest's instances, which the host's module makes and steps through its imports. See `crates/wasm/src/guest.rs`.

import type { Calling } from './calling'
import { resolveImports, type HostInstance } from './host-instance'
import { compose } from './wire'

interface GuestExports {
  memory: WebAssembly.Memory
  step(length: number): bigint
}

const PAGE_BYTES = 65_536

/** What an import that has failed gives. Its reason is the next message. */
const FAILED = -1

/** The stack that one import of the guest's needs, and that other sandboxes need, in frames of 4 KiB. */
const IMPORT_FRAMES = 24
const TURN_FRAMES = 48

/** As in `crates/wasm/src/guest.rs`. */
type Failure = 'stackOverflow' | 'trap' | 'other'

/** Unwinds a guest that the host has stopped. */
const STOPPED = new Error('the host stopped it')

/** Why a step has thrown. Where the stack runs out, Firefox throws an `InternalError` and others a `RangeError`. */
function kindOf(error: unknown): Failure {
  if (error instanceof WebAssembly.RuntimeError) return 'trap'
  return error instanceof RangeError || (error as Error).name === 'InternalError' ? 'stackOverflow' : 'other'
}

/** The host's imports for guests. `fail` is told of an error that has left the host's module, which is then unusable. */
export function guestFunctions(
  module: WebAssembly.Module,
  host: () => HostInstance,
  calling: Calling,
  fail: (error: unknown) => never,
): Record<string, unknown> {
  const guests = new Map<number, GuestExports>()
  const guestOf = (id: number): GuestExports => guests.get(id) as GuestExports
  const view = (id: number, address: number, length: number): Uint8Array =>
    new Uint8Array(guestOf(id).memory.buffer, address >>> 0, length >>> 0)
  let lastId = 0
  let imports: WebAssembly.Imports | undefined
  let isStopped = false

  function unlessStopped(value: unknown): unknown {
    if (!isStopped) return value
    isStopped = false
    throw STOPPED
  }

  /** Each import of the guest's is the export of the host's that has its name, after `on_`. */
  function forward(name: string): unknown {
    const { exports } = host()
    const exported = (exports as unknown as Record<string, (() => unknown) | undefined>)[`on_${name}`]
    if (!exported) return undefined
    return calling.toImport((...values: unknown[]) => {
      // A stack that is about to run out does so here, where that ends only the guest.
      if (calling.sharesStack) exports.probe(IMPORT_FRAMES)
      return calling.call(exported, values, unlessStopped, fail)
    })
  }

  function report(error: unknown, kind: Failure = 'other'): number {
    host().wire.offer(compose({ kind, message: (error as Error).message }))
    return FAILED
  }

  return {
    guest_create(): number {
      try {
        const { exports } = new WebAssembly.Instance(module, (imports ??= resolveImports(module, forward)))
        do lastId = (lastId + 1) & 0x7fffffff
        while (guests.has(lastId))
        guests.set(lastId, exports as unknown as GuestExports)
        return lastId
      } catch (error) {
        return report(error)
      }
    },
    guest_drop: (id: number) => void guests.delete(id),
    guest_pages: (id: number) => guestOf(id).memory.buffer.byteLength / PAGE_BYTES,
    guest_grow(id: number, pages: number): number {
      try {
        return guestOf(id).memory.grow(pages >>> 0)
      } catch (error) {
        return report(error)
      }
    },
    guest_read: (id: number, from: number, to: number, length: number) =>
      host()
        .view(to, length)
        .set(view(id, from, length)),
    guest_write: (id: number, to: number, from: number, length: number) =>
      view(id, to, length).set(host().view(from, length)),
    guest_step: calling.toImport((id: number, length: number) =>
      calling.call(
        guestOf(id).step,
        [length],
        (location) => location,
        (error) => BigInt(report(error, kindOf(error))),
      ),
    ),
    guest_stop: () => void (isStopped = true),
    has_stack_for_turn(): boolean {
      try {
        if (calling.sharesStack) host().exports.probe(TURN_FRAMES)
        return true
      } catch {
        return false
      }
    },
  }
}
