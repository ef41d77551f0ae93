import { invalidOption } from './errors'
import type { Tools } from './gate/options'
import { resolveKey, type SandboxOptions } from './options'
import type { Language } from './run'
import { createSandbox, restoreSandbox, type Sandbox } from './sandbox'
import { Turns } from './turns'
import { checkKeys, show } from './validate'

/** Where snapshots are kept between turns. A `Map` will do for one process. */
export interface SnapshotStore {
  get(id: string): Uint8Array | null | undefined | PromiseLike<Uint8Array | null | undefined>
  set(id: string, snapshot: Uint8Array): unknown
  delete(id: string): unknown
}

/** How conversations outlive their process. */
export interface Persistence {
  /** Seals the snapshots. With a key alone, a paused run is kept in LangGraph's checkpoint. */
  key: string | Uint8Array
  /** With a store, nothing stays in memory: each use restores its sandbox, and stores it again. */
  store?: SnapshotStore
}

/** One sandbox for each conversation, made on first use. Make it with {@link createConversations}. */
export class Conversations<T extends Tools = Tools> {
  readonly #options: SandboxOptions<T>
  readonly #key: Uint8Array | undefined
  readonly #store: SnapshotStore | undefined
  readonly #live = new Map<string, Sandbox<T>>()
  readonly #turns = new Turns<string>()
  /** Checks the options at once, and describes the sandboxes. */
  readonly #template: Sandbox<T>

  /** @internal */
  constructor(options: SandboxOptions<T>, persistence: Persistence | undefined) {
    this.#template = createSandbox(options)
    this.#options = options
    if (persistence === undefined) return
    checkKeys(persistence, ['key', 'store'], 'the persistence options')
    const { key, store } = persistence
    if (
      'store' in persistence &&
      ![store?.get, store?.set, store?.delete].every((method) => typeof method === 'function')
    ) {
      throw invalidOption(`store must have the methods get, set and delete, and is ${show(store)}.`)
    }
    this.#key = resolveKey(key)
    this.#store = store
  }

  /** The text that tells a model what it can do in any of the sandboxes. */
  describe(options?: { languages?: Language[] }): string {
    return this.#template.describe(options)
  }

  /** Lends `work` the sandbox of a conversation, when no other work in this process has it. Do not keep it. */
  use<Result>(id: string, work: (sandbox: Sandbox<T>) => Result | Promise<Result>): Promise<Result> {
    return this.#turns.take(id, async () => {
      const sandbox = await this.#open(id)
      try {
        return await work(sandbox)
      } finally {
        await this.#keep(id, sandbox)
      }
    })
  }

  /** Forgets a conversation, and frees its sandbox. */
  end(id: string): Promise<void> {
    return this.#turns.take(id, async () => {
      await this.#live.get(id)?.dispose()
      this.#live.delete(id)
      await this.#store?.delete(id)
    })
  }

  /**
   * A snapshot for a framework's checkpoint, if there is a key and no store to keep it.
   * @internal
   */
  async checkpoint(id: string, sandbox: Sandbox<T>): Promise<Uint8Array | undefined> {
    return this.#key && !this.#store ? sandbox.snapshot({ key: this.#keyOf(id) }) : undefined
  }

  /**
   * Replaces a conversation's sandbox with what {@link checkpoint} gave.
   * @internal
   */
  recover(id: string, snapshot: Uint8Array): Promise<void> {
    return this.#turns.take(id, async () => {
      const sandbox = await this.#restore(id, snapshot)
      await this.#live.get(id)?.dispose()
      await this.#keep(id, sandbox)
    })
  }

  /** The id is part of the key, so one conversation's snapshot never opens as another's. */
  #keyOf(id: string): Uint8Array {
    return Buffer.concat([resolveKey(this.#key), Buffer.from(JSON.stringify(id))])
  }

  #restore(id: string, snapshot: Uint8Array): Promise<Sandbox<T>> {
    const { files: _files, ...options } = this.#options
    return restoreSandbox(snapshot, { ...options, key: this.#keyOf(id) })
  }

  async #open(id: string): Promise<Sandbox<T>> {
    if (typeof id !== 'string' || id === '')
      throw invalidOption(`A conversation's id must be a string, not ${show(id)}.`)
    const stored = await this.#store?.get(id)
    return stored ? this.#restore(id, stored) : (this.#live.get(id) ?? createSandbox(this.#options))
  }

  async #keep(id: string, sandbox: Sandbox<T>): Promise<void> {
    if (!this.#store) return void this.#live.set(id, sandbox)
    const snapshot = await sandbox.snapshot({ key: this.#keyOf(id) }).finally(() => sandbox.dispose())
    await this.#store.set(id, snapshot)
  }
}

/**
 * Gives each conversation a sandbox of its own, with its own files, variables and budgets. `options` are those of
 * `createSandbox`. Without a store, a sandbox stays in memory until `end`.
 */
export function createConversations<const T extends Tools = Tools>(
  options: SandboxOptions<T>,
  persistence?: Persistence,
): Conversations<T> {
  return new Conversations(options, persistence)
}
