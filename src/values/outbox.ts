// The results of one run on their way to the guest, which may take them more slowly than tools make them.

import { isLarge, type Pieces, type Written } from './packet'
import type { Scale } from './plain'
import { watchSources } from './sources'
import { endOfTurn, giveWay, isOverdue } from './steps'
import { addTransit, discard, isCongested, takeLead } from './transit'
import { Writer } from './write'

/** While a run's results hold more than this, only the oldest is written further. */
const WINDOW_BYTES = 16 * 1024 * 1024

/** How many members are searched for promises and streams before any wait, and once one of those has been met. */
const FIRST_WATCHED_MEMBERS = 1000
const WATCHED_MEMBERS = 100_000

/** Writes large and late results, and holds them back while the guest has yet to take earlier ones. */
export class Outbox {
  /** With the size that each had after its last step, the oldest first. */
  readonly #writers = new Map<Writer, number>()
  #writtenBytes = 0
  #untakenBytes = 0
  #isClosed = false
  /** Wakes the writers that wait for room. */
  #waiters: (() => void)[] = []
  /** Fails the writers that wait for a promise or a stream. */
  readonly #interrupts = new Map<Writer, (error: Error) => void>()
  /** Lets the next result lead, for each that was written in the lead and has not been sent yet. */
  readonly #leads = new WeakMap<Pieces, () => void>()

  /** Writes a result. A small one is written before this returns, so no later change to it is seen. */
  async write(value: unknown, scale: Scale, maxBytes: number): Promise<Written> {
    const writer = new Writer(scale, { kind: 'script', maxBytes })
    const steps = writer.write(value)
    let closeUnread: (() => void) | undefined
    let passLead: (() => void) | undefined
    try {
      let step = steps.next()
      if (!step.done && !step.value) watchSources(value, FIRST_WATCHED_MEMBERS, scale)
      while (!step.done) {
        this.#note(writer)
        let answer: unknown
        try {
          if (step.value) {
            closeUnread ??= watchSources(value, WATCHED_MEMBERS, scale)
            answer = await this.#unlessClosed(writer, step.value)
          }
          // Others go on during each wait, so the step must follow at once on the checks.
          for (;;) {
            if (isOverdue()) await giveWay()
            while (isOverdue()) await endOfTurn()
            if (!this.#hasRoom(writer)) {
              passLead = void passLead?.()
              await new Promise<void>((wake) => this.#waiters.push(wake))
            } else if (passLead || this.#isClosed || writer.output.size === 0 || !isCongested()) break
            else passLead = await takeLead()
          }
          if (this.#isClosed) throw new Error('the run has ended')
        } catch (error) {
          step = steps.throw(error)
          continue
        }
        step = steps.next(answer)
      }
      if (typeof step.value === 'string') passLead?.()
      else if (passLead) this.#leads.set(step.value, passLead)
      return step.value
    } catch (error) {
      passLead?.()
      ;(closeUnread ?? watchSources(value, WATCHED_MEMBERS, scale))()
      throw error
    } finally {
      this.#addWritten(-(this.#writers.get(writer) ?? 0))
      this.#interrupts.delete(writer)
      if (this.#writers.delete(writer)) this.#wake()
    }
  }

  /** Counts a result that has been sent, until the guest has `taken` it. */
  hold(pieces: Pieces, taken: Promise<unknown>): void {
    const release = (): void => {
      this.#untakenBytes -= pieces.size
      addTransit(-pieces.size)
      if (isLarge(pieces)) discard(pieces)
      this.#leads.get(pieces)?.()
      this.#wake()
    }
    this.#untakenBytes += pieces.size
    addTransit(pieces.size)
    taken.then(release, release)
  }

  /** Gives up all results, and closes their streams. */
  close(): void {
    this.#isClosed = true
    this.#interrupts.forEach((interrupt) => interrupt(new Error('the run has ended')))
    this.#wake()
  }

  #addWritten(bytes: number): void {
    this.#writtenBytes += bytes
    addTransit(bytes)
  }

  #note(writer: Writer): void {
    this.#addWritten(writer.output.size - (this.#writers.get(writer) ?? 0))
    this.#writers.set(writer, writer.output.size)
  }

  #hasRoom(writer: Writer): boolean {
    if (this.#isClosed || writer.output.size === 0) return true
    if (this.#writtenBytes + this.#untakenBytes <= WINDOW_BYTES) return true
    if (this.#untakenBytes > WINDOW_BYTES) return false
    // One that has nothing yet may be waiting for a slow promise, and must not hold up the rest.
    for (const [oldest, size] of this.#writers) if (size > 0) return oldest === writer
    return true
  }

  #wake(): void {
    for (const wake of this.#waiters.splice(0)) wake()
  }

  #unlessClosed(writer: Writer, waiting: PromiseLike<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#interrupts.set(writer, reject)
      waiting.then(resolve, reject)
      if (this.#isClosed) reject(new Error('the run has ended'))
    })
  }
}
