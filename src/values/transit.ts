// Bounds the large results that all runs of this thread have on their way, and counts them against the process's cap.

import { clearTimeout, setTimeout } from 'node:timers'
import { native } from '../native'
import type { Pieces } from './packet'

/** While more than this is on its way, results are written one at a time. */
const WINDOW_BYTES = 24 * 1024 * 1024

/** How long one result keeps the others waiting at most, as when its stream or its script is slow. */
const MAX_LEAD_MS = 1000

/** About how far V8 lets its young heap grow under a steady flow of short-lived strings. */
const MAX_GARBAGE_BYTES = 96 * 1024 * 1024

let transitBytes = 0
/** The text that has been written since nothing was last on its way. */
let garbageBytes = 0
let isLed = false
const followers = new Set<() => void>()

/** Counts bytes that have set out or, if negative, arrived. */
export function addTransit(bytes: number): void {
  if (bytes === 0) return
  transitBytes += bytes
  if (transitBytes === 0) garbageBytes = 0
  native().countTransit(transitBytes + garbageBytes)
}

/** Counts text that has left the heap, whose strings stay there until they are collected. */
export function addGarbage(bytes: number): void {
  if (transitBytes > 0) garbageBytes = Math.min(garbageBytes + bytes, MAX_GARBAGE_BYTES)
}

/** Whether a result needs {@link takeLead} before more of it is written. */
export const isCongested = (): boolean => transitBytes > WINDOW_BYTES

/** Waits until no other result leads. Resolves to the function that lets the next one lead. */
export async function takeLead(): Promise<() => void> {
  if (isLed) await new Promise<void>((lead) => followers.add(lead))
  isLed = true
  let isOver = false
  const timer = setTimeout(pass, MAX_LEAD_MS).unref()
  function pass(): void {
    if (isOver) return
    isOver = true
    clearTimeout(timer)
    const [next] = followers
    isLed = next !== undefined && followers.delete(next)
    next?.()
  }
  return pass
}

let drain: InstanceType<typeof MessageChannel>['port1'] | undefined

/** Frees pieces now, where the collector would let several results pile up first. They are empty afterwards. */
export function discard({ jsonPieces, bytePieces }: Pieces): void {
  // What is transferred to a closed port is dropped. A small piece may lie in Node's pool, which is not ours.
  if (!drain) (drain = new MessageChannel().port1).close()
  const owned = [...jsonPieces, ...bytePieces].filter(({ length }) => length > Buffer.poolSize)
  drain.postMessage(
    undefined,
    owned.filter((piece) => piece.length === piece.buffer.byteLength).map(({ buffer }) => buffer as ArrayBuffer),
  )
}
