// A sandbox in the worker, as the application's thread holds it. Collecting it closes it.

import type { NativeBridge, NativeSandbox } from '../native'
import type { FileOperation } from '../native-types'
import type { Connection } from './connection'

type Parts = readonly (string | Uint8Array)[]

const NO_BYTES = new Uint8Array()

export class Handle implements NativeSandbox {
  readonly connection: Connection
  readonly id: number

  constructor(connection: Connection, id: number) {
    this.connection = connection
    this.id = id
  }

  #tell(ticket: number, order: unknown, parts?: Parts): void {
    this.connection.send({ tell: [this.id, ticket, order] }, parts)
  }

  #start(ticket: number, order: unknown, parts?: Parts): void {
    this.connection.start(ticket, { start: [this.id, ticket, order] }, parts)
  }

  run(
    _: NativeBridge,
    ticket: number,
    { isShell, source, cwd, limits, streams }: Parameters<NativeSandbox['run']>[2],
    stdin: Uint8Array | undefined,
  ): void {
    if (stdin) this.connection.memory.admit([stdin], 'INVALID_OPTION')
    this.#start(ticket, { run: { isShell, cwd, limits, streams } }, [source, stdin ?? NO_BYTES])
  }

  resume(_: NativeBridge, ticket: number, resumption: string, streams: boolean): void {
    this.#start(ticket, { resume: { resumption, streams } })
  }

  note(ticket: number, text: string): void {
    this.#tell(ticket, { note: text })
  }

  settle(ticket: number, request: number, kind: string, text: string, details?: string): void {
    this.#tell(ticket, { settle: { request, kind, text, details } })
  }

  settleLarge(
    _: NativeBridge,
    ticket: number,
    { runTicket, request, asks, json, bytes }: Parameters<NativeSandbox['settleLarge']>[2],
  ): void {
    this.#start(ticket, { settleLarge: { runTicket, request, asks, jsonParts: json.length } }, [...json, ...bytes])
  }

  hold(ticket: number, held: boolean): void {
    this.#tell(ticket, { hold: held })
  }

  abort(ticket: number): void {
    this.#tell(ticket, 'abort')
  }

  file(
    _: NativeBridge,
    ticket: number,
    operation: FileOperation,
    path: string,
    content?: Uint8Array,
    mode?: number,
  ): void {
    if (content) this.connection.memory.admit([content], 'ENOSPC')
    this.#start(ticket, { file: { operation, path, mode } }, content && [content])
  }

  snapshot(_: NativeBridge, ticket: number, key: Uint8Array, state: string, knownIds?: Uint8Array): void {
    this.#start(ticket, 'snapshot', knownIds ? [key, state, knownIds] : [key, state])
  }

  fork(_: NativeBridge, ticket: number): void {
    this.#start(ticket, 'fork')
  }

  recording(_: NativeBridge, ticket: number): void {
    this.#start(ticket, 'recording')
  }

  register(id: string): void {
    Object.assign(this.connection.standings.get(this.id) ?? {}, { id })
  }

  heldBytes(): number {
    return this.connection.standings.get(this.id)?.memoryBytes ?? 0
  }

  close(): void {
    this.connection.drop(this.id)
  }

  release(_: NativeBridge, ticket: number): void {
    this.#start(ticket, 'close')
    this.close()
  }
}
