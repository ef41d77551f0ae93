// The worker's entry in a browser.

import { canSuspend, direct, suspending } from './calling'
import { noFolders } from './folders'
import { buffersOf } from './wire'
import { startWorker, type ToWorker } from './worker'

/** A message to oneself gives the event loop a turn, without a timer's delay. */
const { port1, port2 } = new MessageChannel()
const callbacks: (() => void)[] = []
port1.addEventListener('message', () => callbacks.shift()?.())
port1.start()

function soon(callback: () => void): void {
  callbacks.push(callback)
  port2.postMessage(null)
}

let wake: (() => void) | undefined

function waitForMessage(ms: number): Promise<void> {
  return new Promise((resolve) => {
    if (ms === 0) return soon(resolve)
    const timer = setTimeout(resolve, ms)
    wake = () => {
      clearTimeout(timer)
      resolve()
    }
  })
}

const deliver = startWorker({
  calling: canSuspend ? suspending : direct,
  folders: noFolders,
  post: (message) => postMessage(message, { transfer: Array.isArray(message) ? buffersOf(message) : [] }),
  takeMessage: () => undefined,
  // Without suspension no message can come, and the host waits only for the moments in which it makes room.
  wait: canSuspend ? waitForMessage : () => {},
  soon,
  workMs: () => performance.now(),
})

addEventListener('message', ({ data }: MessageEvent<ToWorker>) => {
  deliver(data)
  wake?.()
  wake = undefined
})
addEventListener('messageerror', () => postMessage({ failure: 'a message could not be read' }))
