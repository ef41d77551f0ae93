// The portable host, behind the interface of the addon. `docs/architecture.md` describes it.

import type { Addon, NativeEvent } from '../native'
import { Bridge } from './bridge'
import type { StartWorker } from './connection'
import type { Folders } from './folders'
import { LocalHost } from './local-host'
import { policyAddon } from './policy'
import { ProcessMemory } from './process-memory'
import { SourceLine, SourceLines } from './source-lines'

/** The compiled WebAssembly. */
export interface Modules {
  /** `crates/wasm`. */
  host: WebAssembly.Module
  /** The metered guest. It is asked for whenever a worker starts. */
  guest(): Promise<WebAssembly.Module>
  guestBuild(): string
}

/** What differs between Node and browsers, on the application's thread. */
export interface Platform {
  startWorker: StartWorker
  folders: Folders
  /** Why no host folder can be mounted here, as the end of a sentence. Nothing if one can. */
  whyNoFolders(): string | undefined
  hasSpareCore: boolean
  /** Whether the worker can wait for a message in the middle of a step. */
  canWait: boolean
  tryLockFile: Addon['tryLockFile']
  /** Has a function called in the async context of the present code. */
  bind(listener: (question: string) => void): (question: string) => void
}

/** Makes the host for one copy of the package, which makes one bridge. */
export function createAddon(modules: Modules, platform: Platform): Addon {
  const local = new LocalHost(modules.host, platform.folders)
  const lines = new SourceLines()
  const memory = new ProcessMemory()
  return {
    ...policyAddon(local),
    Bridge: class extends Bridge {
      constructor(receive: (events: NativeEvent[]) => void) {
        super(modules, platform, local, { receive, memory, lines })
      }
    },
    SourceLine: class extends SourceLine {
      constructor(ask: (question: string) => void) {
        super(lines, platform.bind(ask))
      }
    },
    tryLockFile: platform.tryLockFile,
    randomId: () => Buffer.from(crypto.getRandomValues(new Uint8Array(12))).toString('hex'),
    limitMemory: (bytes) => memory.limit(bytes),
    limitMemoryByDefault: (bytes) => memory.limitByDefault(bytes),
    countTransit: (bytes) => memory.countTransit(bytes),
    processStats: () => memory.toJson(),
  }
}
