// The portable host on Node.

import { AsyncResource } from 'node:async_hooks'
import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'
import type { Addon } from '../native'
import { createAddon, type Modules } from './addon'
import type { WorkerPort } from './connection'
import { canHoldFolders, nodeFolders } from './folders-node'
import { tryLockFile } from './lock-node'
import { buffersOf } from './wire'
import type { FromWorker } from './worker'

/** Far more than the guest's own stack, so that its interpreters, which watch that one, see a recursion first. */
const STACK_MIB = 64

const NO_FOLDERS = 'only Linux with /proc lets it keep a script inside one. Mount a source, or use the addon'

function startWorker(path: string, listen: (message: FromWorker) => void): WorkerPort {
  const bell = new Int32Array(new SharedArrayBuffer(4))
  // The application's flags and preloaded modules are not meant for this thread.
  const worker = new Worker(path, {
    workerData: bell,
    execArgv: [],
    env: {},
    resourceLimits: { stackSizeMb: STACK_MIB },
  })
  worker.on('message', listen)
  for (const name of ['error', 'messageerror']) worker.on(name, (error) => listen({ failure: String(error) }))
  worker.on('exit', (code) => listen({ failure: `it exited with code ${code}` }))
  return {
    post(message) {
      worker.postMessage(message, Array.isArray(message) ? buffersOf(message) : [])
      Atomics.store(bell, 0, 1)
      Atomics.notify(bell, 0)
    },
    keepAlive: (wanted) => (wanted ? worker.ref() : worker.unref()),
    terminate: () => void worker.terminate(),
  }
}

/** `workerPath` is the bundle of `worker-node.ts`. */
export function nodeAddon(modules: Modules, workerPath: string): Addon {
  return createAddon(modules, {
    startWorker: (listen) => startWorker(workerPath, listen),
    folders: nodeFolders,
    whyNoFolders: () => (canHoldFolders() ? undefined : NO_FOLDERS),
    hasSpareCore: availableParallelism() > 1,
    canWait: true,
    tryLockFile,
    bind: (listener) => AsyncResource.bind(listener),
  })
}
