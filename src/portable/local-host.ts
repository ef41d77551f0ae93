// The host's module on the application's own thread, for what must be answered at once. It runs no script.

import type { Folders } from './folders'
import { hostError } from './host-error'
import { HostInstance } from './host-instance'
import { compose, toText } from './wire'

/** An instance's memory never shrinks, so more files than this are checked in one that is thrown away. */
const MAX_KEPT_BYTES = 4 << 20

type Answer<Result> = { Ok: Result } | { Err: [code: string, message: string] }

export class LocalHost {
  readonly #module: WebAssembly.Module
  readonly #folders: Folders
  #instance: HostInstance | undefined
  /** Changes when all that was kept in the instance is lost. */
  generation = 0

  constructor(module: WebAssembly.Module, folders: Folders) {
    this.#module = module
    this.#folders = folders
  }

  /** Asks one of the questions of `crates/wasm/src/questions.rs`, and throws what the addon would. */
  ask<Result>(question: unknown, parts?: readonly (string | Uint8Array)[]): Result {
    const instance = (this.#instance ??= new HostInstance(this.#module, this.#folders))
    instance.wire.offer(compose(question, parts))
    try {
      instance.exports.answer()
    } catch (error) {
      this.#instance = undefined
      this.generation++
      throw hostError('INTERNAL', `The portable host failed: ${instance.explain(error)}`)
    }
    const answer = JSON.parse(toText(instance.wire.take()[0])) as Answer<Result>
    if ('Err' in answer) throw hostError(...answer.Err)
    return answer.Ok
  }

  /** Throws if a sandbox cannot start with these rules and files. If they are `deferred`, the worker checks the files. */
  checkSandbox(config: string, paths: string[], contents: Uint8Array[], deferred: boolean): void {
    const isSmall = contents.reduce((sum, { length }) => sum + length, 0) <= MAX_KEPT_BYTES
    const host = isSmall || deferred ? this : new LocalHost(this.#module, this.#folders)
    host.ask({ check: deferred ? null : paths }, [config, ...(deferred ? [] : contents)])
  }
}
