// An instance of `crates/wasm`, with the imports that it needs on any thread.

import type { Folders } from './folders'
import { toText, Wire } from './wire'

/** What `crates/wasm` exports. Its functions take and give numbers. */
export type HostExports = { memory: WebAssembly.Memory } & Record<
  'answer' | 'turn' | 'probe',
  (...values: number[]) => number
>

type Functions = Record<string, unknown>

/** The most that `getRandomValues` fills at once. */
const MAX_RANDOM_BYTES = 65_536

const MAX_LAST_WORDS = 1000
const WALL_CLOCK = 0

/** `Date.now()` with a fraction, so that the guest's clock turns over when the application's does. */
function wallMs(): number {
  const whole = Date.now()
  return Math.min(Math.max(performance.timeOrigin + performance.now(), whole), whole + 0.999)
}

export class HostInstance {
  readonly exports: HostExports
  readonly wire = new Wire((address, length) => this.view(address, length))
  /** What the instance printed before it failed. */
  #lastWords = ''

  /** `worker` has the imports that only the worker's instance calls. */
  constructor(module: WebAssembly.Module, folders: Folders, worker: Functions = {}) {
    const ask_folders = (address: number, length: number): void =>
      this.wire.offer(folders(toText(this.view(address, length))))
    const offered: Functions = { ...this.#system(), ...this.wire.imports, ask_folders, ...worker }
    const imports = resolveImports(module, (name) => offered[name])
    this.exports = new WebAssembly.Instance(module, imports).exports as HostExports
  }

  /** Bytes of its memory, until that grows. WebAssembly's numbers arrive with a sign. */
  view(address: number, length: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.exports.memory.buffer, address >>> 0, length >>> 0)
  }

  /** Why the instance failed with this error. */
  explain(error: unknown): string {
    return `${String(error)} ${this.#lastWords}`.trim()
  }

  /** As much of WASI as Rust's standard library uses here. */
  #system(): Functions {
    const fields = (): DataView => new DataView(this.exports.memory.buffer)
    return {
      clock_time_get(clock: number, _precision: bigint, time: number): number {
        const ms = clock === WALL_CLOCK ? wallMs() : performance.now()
        const nanoseconds = BigInt(Math.floor(ms)) * 1_000_000n + BigInt(Math.floor((ms % 1) * 1e6))
        fields().setBigUint64(time >>> 0, nanoseconds, true)
        return 0
      },
      random_get: (address: number, length: number): number => {
        const bytes = this.view(address, length)
        for (let at = 0; at < length; at += MAX_RANDOM_BYTES) {
          crypto.getRandomValues(bytes.subarray(at, at + MAX_RANDOM_BYTES))
        }
        return 0
      },
      environ_sizes_get(count: number, bytes: number): number {
        for (const address of [count, bytes]) fields().setUint32(address >>> 0, 0, true)
        return 0
      },
      fd_write: (_descriptor: number, buffers: number, _count: number, written: number): number => {
        const [address, length] = [0, 4].map((at) => fields().getUint32((buffers >>> 0) + at, true)) as [number, number]
        this.#lastWords = (this.#lastWords + toText(this.view(address, length))).slice(0, MAX_LAST_WORDS)
        fields().setUint32(written >>> 0, length, true)
        return 0
      },
    }
  }
}

/** A module's imports. One that `find` lacks fails when it is called. */
export function resolveImports(module: WebAssembly.Module, find: (name: string) => unknown): WebAssembly.Imports {
  const imports: WebAssembly.Imports = {}
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    const missing = (): never => {
      throw new Error(`it called ${name}, which is not offered`)
    }
    ;(imports[group] ??= {})[name] = (find(name) ?? missing) as WebAssembly.ImportValue
  }
  return imports
}
