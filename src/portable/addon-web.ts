// The portable host in a browser.

import type { Addon } from '../native'
import { createAddon, type Modules } from './addon'
import { canSuspend } from './calling'
import type { WorkerPort } from './connection'
import { noFolders } from './folders'
import { hostError } from './host-error'
import { buffersOf } from './wire'
import type { FromWorker } from './worker'

function connect(worker: Worker, listen: (message: FromWorker) => void): WorkerPort {
  worker.addEventListener('message', ({ data }: MessageEvent<FromWorker>) => listen(data))
  worker.addEventListener('messageerror', () => listen({ failure: 'a message could not be read' }))
  worker.addEventListener('error', ({ message }) => listen({ failure: message || 'its script could not be loaded' }))
  return {
    post: (message) => worker.postMessage(message, Array.isArray(message) ? buffersOf(message) : []),
    keepAlive() {},
    terminate: () => worker.terminate(),
  }
}

/** `startWorker` starts the bundle of `worker-web.ts`. */
export function webAddon(modules: Modules, startWorker: () => Worker): Addon {
  return createAddon(modules, {
    startWorker: (listen) => connect(startWorker(), listen),
    folders: noFolders,
    whyNoFolders: () => 'a browser has none. Pass files, or mount a source',
    hasSpareCore: false,
    canWait: canSuspend,
    tryLockFile(path) {
      throw hostError('UNSUPPORTED_PLATFORM', `Cannot lock ${path}: a browser has no host folders.`)
    },
    bind: (listener) => listener,
  })
}
