// The application's side of one worker, from its start to its failure.

import type { NativeEvent } from '../native'
import { Handle } from './handle'
import { Kept, readBatch, type Batch } from './batch'
import type { ProcessMemory, Standing } from './process-memory'
import type { SourceLines } from './source-lines'
import { compose, type Message } from './wire'
import type { FromWorker, ToWorker } from './worker'

/** A platform's worker. */
export interface WorkerPort {
  post(message: ToWorker): void
  /** Holds the process open, or lets it go. */
  keepAlive(wanted: boolean): void
  terminate(): void
}

/** Starts a worker, which hands `listen` what it sends, and its own failure or end as a failure. */
export type StartWorker = (listen: (message: FromWorker) => void) => WorkerPort

/** What a connection reports to. */
export interface Listeners {
  receive(events: NativeEvent[]): void
  memory: ProcessMemory
  lines: SourceLines
}

export class Connection {
  /** Why the worker is gone, and with it all that it held. */
  failure: string | undefined
  readonly standings = new Map<number, Standing>()
  readonly memory: ProcessMemory
  readonly #listeners: Listeners
  readonly #worker: WorkerPort
  readonly #tickets = new Set<number>()
  /** Has the worker drop what no object here stands for any more. */
  readonly #collected = new FinalizationRegistry<number>((id) => this.drop(id))
  /** The ids that this side gives are odd, and the worker's are even. */
  #lastId = -1

  constructor(startWorker: StartWorker, modules: Promise<ToWorker>, listeners: Listeners) {
    this.memory = listeners.memory
    this.#listeners = listeners
    this.#worker = startWorker((message) =>
      Array.isArray(message) ? this.#take(message) : this.#fail(message.failure),
    )
    modules.then((both) => this.#worker.post(both)).catch((error: unknown) => this.#fail(String(error)))
    this.memory.standings = this.standings
    this.memory.onChange = () => this.send({ terms: this.memory.terms })
    this.memory.onChange()
  }

  keepAlive(wanted: boolean): void {
    this.#worker.keepAlive(wanted)
  }

  /** Sends one of the commands of `crates/wasm/src/commands.rs`. */
  send(command: unknown, parts?: readonly (string | Uint8Array)[]): void {
    if (this.failure === undefined) this.#worker.post(compose(command, parts))
  }

  /** Sends a command that is answered under `ticket`, whatever becomes of the worker. */
  start(ticket: number, command: unknown, parts?: readonly (string | Uint8Array)[]): void {
    this.send(command, parts)
    this.#tickets.add(ticket)
    if (this.failure !== undefined) queueMicrotask(() => this.#failOperations())
  }

  /** An id for a sandbox that the worker is about to make. */
  newId(): number {
    return (this.#lastId += 2)
  }

  /** Stands for the worker's sandbox with this id. `memoryBytes` are those that the worker has not counted yet. */
  adopt(id: number, memoryBytes = 0): Handle {
    this.memory.heldBytes += memoryBytes
    this.standings.set(id, { state: 'idle', memoryBytes })
    return this.#watch(new Handle(this, id))
  }

  /** Frees a sandbox, or a snapshot that is being opened. */
  drop(id: number): void {
    this.standings.delete(id)
    this.send({ drop: id })
  }

  #watch<Holder extends { id: number }>(holder: Holder): Holder {
    this.#collected.register(holder, holder.id)
    return holder
  }

  #take(message: Message): void {
    if (this.failure !== undefined) return
    let batch: Batch
    try {
      batch = readBatch(message, {
        sandbox: (id) => this.adopt(id),
        kept: (id) => this.#watch(new Kept(this, id)),
        lasting: (parcel) => this.memory.countUntilCollected(parcel, parcel.size),
      })
    } catch (error) {
      return this.#fail(String(error))
    }
    this.memory.heldBytes = batch.heldBytes
    for (const [id, state, memoryBytes] of batch.standings) {
      Object.assign(this.standings.get(id) ?? {}, { state, memoryBytes })
    }
    for (const { type, ticket } of batch.events) if (type === 'done' || type === 'failed') this.#tickets.delete(ticket)
    if (batch.events.length > 0) this.#listeners.receive(batch.events)
    for (const question of batch.questions) this.#listeners.lines.ask(this, ...question)
  }

  #fail(reason: string): void {
    if (this.failure !== undefined) return
    this.failure = `The portable host's worker has failed, and its sandboxes are lost: ${reason}`
    this.#worker.terminate()
    this.standings.clear()
    this.memory.heldBytes = 0
    this.#failOperations()
  }

  #failOperations(): void {
    const tickets = [...this.#tickets]
    this.#tickets.clear()
    const message = this.failure as string
    this.#listeners.receive(tickets.map((ticket) => ({ ticket, type: 'failed', code: 'INTERNAL', message })))
  }
}
