// The way into the portable host. It starts a worker when one is needed, and another if that has failed.

import type { NativeBridge, NativeSandbox, NativeSourceLine } from '../native'
import type { HostConfig } from '../native-types'
import type { Modules, Platform } from './addon'
import type { Kept } from './batch'
import { Connection, type Listeners } from './connection'
import type { Handle } from './handle'
import { hostError } from './host-error'
import type { LocalHost } from './local-host'
import type { SourceLine } from './source-lines'

export class Bridge implements NativeBridge {
  readonly #modules: Modules
  readonly #platform: Platform
  readonly #local: LocalHost
  readonly #listeners: Listeners
  #connection: Connection | undefined
  #isWanted = false

  constructor(modules: Modules, platform: Platform, local: LocalHost, listeners: Listeners) {
    this.#modules = modules
    this.#platform = platform
    this.#local = local
    this.#listeners = listeners
  }

  /** The connection to a worker that has not failed. */
  connection(): Connection {
    if (this.#connection && this.#connection.failure === undefined) return this.#connection
    const { host } = this.#modules
    const modules = this.#modules.guest().then((guest) => ({ host, guest }))
    try {
      this.#connection = new Connection(this.#platform.startWorker, modules, this.#listeners)
    } catch (error) {
      modules.catch(() => {})
      throw hostError('UNSUPPORTED_PLATFORM', `The portable host cannot start its worker: ${(error as Error).message}`)
    }
    this.#connection.keepAlive(this.#isWanted)
    return this.#connection
  }

  keepAlive(wanted: boolean): void {
    this.#isWanted = wanted
    this.#connection?.keepAlive(wanted)
  }

  hasSpareCore(): boolean {
    return this.#platform.hasSpareCore
  }

  guestBuild(): string {
    return this.#modules.guestBuild()
  }

  createSandbox(
    config: string,
    paths: string[],
    contents: Uint8Array[],
    line?: NativeSourceLine,
    parent?: NativeSandbox,
  ): NativeSandbox {
    this.#checkFolders(config)
    const origin = { line: this.#numberOf(line), parent: (parent as Handle | undefined)?.id }
    const bytes = this.#listeners.memory.admit(contents, 'INVALID_OPTION')
    this.#local.checkSandbox(config, paths, contents, Boolean(line ?? parent))
    const connection = (parent as Handle | undefined)?.connection ?? this.connection()
    const id = connection.newId()
    connection.send({ create: { id, paths, ...origin } }, [config, ...contents])
    return connection.adopt(id, bytes)
  }

  openSnapshot(ticket: number, pieces: Uint8Array[], key: Uint8Array, isLast: boolean, opening?: object): void {
    const { connection = this.connection(), id } = (opening ?? {}) as Partial<Kept>
    connection.start(ticket, { openSnapshot: { ticket, isLast, opening: id } }, [key, ...pieces])
  }

  restore(ticket: number, opened: object, config: string, line?: NativeSourceLine): void {
    this.#checkFolders(config)
    const { connection, id } = opened as Kept
    connection.start(ticket, { restore: { ticket, opened: id, line: this.#numberOf(line) } }, [config])
  }

  replay(ticket: number, bytes: Uint8Array): void {
    this.connection().start(ticket, { replay: ticket }, [bytes])
  }

  timeline(ticket: number, bytes: Uint8Array): void {
    this.connection().start(ticket, { timeline: ticket }, [bytes])
  }

  #checkFolders(config: string): void {
    const [mount] = (JSON.parse(config) as HostConfig).mounts
    const reason = mount && this.#platform.whyNoFolders()
    if (!reason) return
    throw hostError('UNSUPPORTED_PLATFORM', `The portable host cannot mount a host folder at ${mount[0]}: ${reason}.`)
  }

  #numberOf(line: NativeSourceLine | undefined): number | undefined {
    if (line && !this.#platform.canWait) {
      const reason = 'which needs JavaScript Promise Integration for WebAssembly. Pass files instead'
      throw hostError('UNSUPPORTED_PLATFORM', `This browser cannot mount a source, ${reason}.`)
    }
    return (line as SourceLine | undefined)?.number
  }
}
