// The worker's entry on Node.

import { openSync, readSync } from 'node:fs'
import { parentPort, receiveMessageOnPort, workerData, type MessagePort } from 'node:worker_threads'
import { direct } from './calling'
import { nodeFolders } from './folders-node'
import { buffersOf } from './wire'
import { startWorker, type ToWorker } from './worker'

const port = parentPort as MessagePort

/** The application's thread sets it to 1 after each message. */
const bell = workerData as Int32Array

/** Linux tells how long a thread has waited for a core. Elsewhere that counts as computing. */
function queueClock(): () => number {
  try {
    const descriptor = openSync('/proc/thread-self/schedstat', 'r')
    const line = Buffer.alloc(100)
    return () => Number(line.toString('latin1', 0, readSync(descriptor, line, 0, line.length, 0)).split(' ')[1]) / 1e6
  } catch {
    return () => 0
  }
}

const queuedMs = queueClock()

const deliver = startWorker({
  calling: direct,
  folders: nodeFolders,
  post: (message) => port.postMessage(message, Array.isArray(message) ? buffersOf(message) : []),
  takeMessage: () => receiveMessageOnPort(port)?.message as ToWorker | undefined,
  wait(ms) {
    if (ms > 0) Atomics.wait(bell, 0, 0, ms)
    Atomics.store(bell, 0, 0)
  },
  soon: setImmediate,
  workMs: () => performance.now() - queuedMs(),
})
port.on('message', deliver)
