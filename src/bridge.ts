// Turns the host's operations into promises.

import { setImmediate } from 'node:timers'
import { nowMs } from './clock'
import { SandkeepError, type SandkeepErrorCode } from './errors'
import { native, type NativeBridge, type NativeEvent } from './native'
import type { RunEvent } from './native-types'

interface Operation {
  resolve(response: never): void
  reject(error: Error): void
  onEvent: ((event: RunEvent) => void) | undefined
}

const operations = new Map<number, Operation>()
let lastTicket = 0
let instance: NativeBridge | undefined

function close(ticket: number): void {
  operations.delete(ticket)
  if (operations.size === 0) bridge().keepAlive(false)
}

/** About 100 µs of an idle event loop. */
const WAKEFUL_TURNS = 64

/** Staying awake was in vain if the event came later than this, as it does when other processes want the core. */
const WORTHWHILE_MS = 0.4

/** The most chances to stay awake that are passed up after that. */
const MAX_PENALTY = 63

let turnsLeft = 0
let isWakeful = false
let hasSpareCore: boolean | undefined
let wakefulSince: number | undefined
/** Doubles with each miss and shrinks with each hit, so that a busy machine is hardly ever tried. */
let penalty = 0
let chancesToPass = 0

function turn(): void {
  isWakeful = turnsLeft-- > 0
  if (isWakeful) setImmediate(turn)
}

/** Keeps the event loop from sleeping for a moment. Waking its thread takes longer than a guest's quick step. */
export function expectEvent(): void {
  if (wakefulSince === undefined && chancesToPass-- > 0) return
  if (!(hasSpareCore ??= bridge().hasSpareCore())) return
  turnsLeft = WAKEFUL_TURNS
  wakefulSince = nowMs()
  if (!isWakeful) turn()
}

function stopExpecting(): void {
  if (wakefulSince === undefined) return
  const isHit = isWakeful && nowMs() - wakefulSince < WORTHWHILE_MS
  penalty = isHit ? Math.max(penalty - 1, 0) : Math.min(2 * penalty + 1, MAX_PENALTY)
  chancesToPass = isHit ? 0 : penalty
  wakefulSince = undefined
  turnsLeft = 0
}

function receive(events: NativeEvent[]): void {
  stopExpecting()
  for (const event of events) {
    const operation = operations.get(event.ticket)
    if (event.type !== 'done' && event.type !== 'failed') {
      operation?.onEvent?.(event)
      continue
    }
    close(event.ticket)
    if (event.type === 'done') operation?.resolve(event.response as never)
    else operation?.reject(fromHost(event))
  }
}

/** The one bridge of this thread. */
export function bridge(): NativeBridge {
  return (instance ??= new (native().Bridge)(receive))
}

/** Makes our own error of one that the addon gave. */
export function fromHost(error: unknown): SandkeepError {
  if (SandkeepError.isInstance(error)) return error
  const { code, message } = error as { code: SandkeepErrorCode; message: string }
  return new SandkeepError(code, message)
}

/**
 * Starts an operation under a new ticket, and resolves to its response. The process stays open meanwhile.
 * `onEvent` must not throw.
 */
export function perform<Response>(
  start: (bridge: NativeBridge, ticket: number) => void,
  onEvent?: (event: RunEvent) => void,
): Promise<Response> {
  return new Promise((resolve, reject) => {
    do lastTicket = (lastTicket + 1) >>> 0
    while (operations.has(lastTicket))
    const ticket = lastTicket
    if (operations.size === 0) bridge().keepAlive(true)
    operations.set(ticket, { resolve, reject, onEvent })
    try {
      start(bridge(), ticket)
      expectEvent()
    } catch (error) {
      close(ticket)
      reject(fromHost(error))
    }
  })
}
