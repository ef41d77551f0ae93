// The cap on memory, and what this thread knows of the sandboxes under it.

import type { SandboxStats } from '../process-limits'
import { hostError } from './host-error'

/** The files of all sandboxes lie in one WebAssembly memory, which ends at 4 GiB and needs room for copies. */
const MAX_CAP_BYTES = 2 ** 31

/** The application's own bytes are not held to the cap. They and their copy must fit in this. */
const MAX_HELD_BYTES = 3 * 2 ** 30

/** What the worker last said of a sandbox. It has an id once it is registered. */
export type Standing = Omit<SandboxStats, 'id'> & { id?: string }

export class ProcessMemory {
  /** Those of the present worker, by id, the oldest first. */
  standings = new Map<number, Standing>()
  /** What the worker last said that all of them hold. */
  heldBytes = 0
  #capBytes: number | undefined
  #transitBytes = 0
  #resultBytes = 0
  #isChangeQueued = false
  readonly #collected = new FinalizationRegistry<number>((bytes) => this.#addResultBytes(-bytes))
  /** Is called when the worker needs `terms` again. */
  onChange: (() => void) | undefined

  /** The cap, and what this thread holds against it. */
  get terms(): { capBytes: number; lentBytes: number } {
    return { capBytes: this.#capBytes ?? MAX_CAP_BYTES, lentBytes: this.#transitBytes + this.#resultBytes }
  }

  limit(bytes: number): void {
    this.#capBytes = Math.floor(Math.min(bytes, MAX_CAP_BYTES))
    this.onChange?.()
  }

  limitByDefault(bytes: number): void {
    if (this.#capBytes === undefined) this.limit(bytes)
  }

  countTransit(bytes: number): void {
    this.#transitBytes = bytes
    this.onChange?.()
  }

  /** Gives the size of what the application is about to hand to the worker, or throws `code` if that could overfill it. */
  admit(contents: readonly Uint8Array[], code: string): number {
    const bytes = contents.reduce((sum, { length }) => sum + length, 0)
    if (bytes > 0 && this.heldBytes + 2 * bytes > MAX_HELD_BYTES) {
      throw hostError(
        code,
        `The portable host has no room for ${bytes} more bytes. Mount large files, or use the addon.`,
      )
    }
    return bytes
  }

  /** Counts what a result holds, until `holder` is collected. */
  countUntilCollected(holder: object, bytes: number): void {
    this.#collected.register(holder, bytes)
    this.#addResultBytes(bytes)
  }

  #addResultBytes(bytes: number): void {
    this.#resultBytes += bytes
    // One result can have thousands of parcels.
    if (this.#isChangeQueued) return
    this.#isChangeQueued = true
    queueMicrotask(() => {
      this.#isChangeQueued = false
      this.onChange?.()
    })
  }

  /** As `processStats` gives it. */
  toJson(): string {
    const { capBytes, lentBytes } = this.terms
    const sandboxes = [...this.standings.values()].filter(({ id }) => id !== undefined)
    return JSON.stringify({ maxMemoryBytes: capBytes, memoryBytes: this.heldBytes + lentBytes, sandboxes })
  }
}
