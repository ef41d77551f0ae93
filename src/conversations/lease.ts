// Lets one turn at a time have a conversation, across processes.
//
// A conversation has a record while a turn is on, or after one that was not saved. The record names its holder and
// carries the notes. Every write is conditional on the record, so a turn that has lost its lease can change nothing.

import { nodeCrypto } from '../digest'
import { SandkeepError } from '../errors'
import { newId } from '../ids'
import type { Changes, Records } from '../stores/records'
import { Turns } from '../turns'
import type { Notes } from './notes'

/** How long a holder that shows no sign of life keeps its lease. */
const LEASE_MS = 15_000
const RENEWAL_MS = LEASE_MS / 3

/** How long a turn waits for the one before it. */
const PATIENCE_MS = 60_000
const MAX_POLL_MS = 250

/** When to look again at a lease that could not be cleared. A write that failed may also land late. */
const CLEARING_DELAYS_MS = [100, 400, 1500, 5000]

const NONCE_BYTES = 12
const TAG_BYTES = 16

interface Holder {
  id: string
  host: string
  pid: number
  /** In epoch milliseconds. */
  until: number
}

interface Content {
  holder?: Holder | undefined
  notes?: Notes | undefined
}

/** The leases that this thread has given up but could not clear, by their holders' ids. */
const abandoned = new Set<string>()

const hostname = (): string => (require('node:os') as typeof import('node:os')).hostname()

/** A wrong guess here costs the holder its turn, and never repeats or loses what has been reported as done. */
function isGone({ id, host, pid, until }: Holder): boolean {
  if (until < Date.now() || abandoned.has(id)) return true
  if (host !== hostname()) return false
  try {
    process.kill(pid, 0)
    return false
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH'
  }
}

/** One turn's hold on a conversation. */
export class Lease {
  /** The notes that the record carries. */
  notes: Notes | undefined
  readonly #records: Records
  readonly #key: string
  readonly #secret: Uint8Array
  readonly #id = newId()
  readonly #writes = new Turns<string>()
  /** The record that the next write expects. Once the lease is taken, that is always one which this turn wrote. */
  #sealed: Uint8Array | undefined
  #nextRenewal: Promise<void> | undefined
  #timer: NodeJS.Timeout | undefined
  #isOver = false

  /** `secret` has 32 bytes. It seals the record, whose notes quote the inputs of calls. */
  constructor(records: Records, key: string, secret: Uint8Array) {
    this.#records = records
    this.#key = key
    this.#secret = secret
  }

  /** Waits until no other turn has the conversation, and takes it. */
  async acquire(): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS
    try {
      for (let waitMs = 5; !(await this.#tryToAcquire()); waitMs = Math.min(waitMs * 2, MAX_POLL_MS)) {
        if (Date.now() > deadline) {
          throw new SandkeepError(
            'CONVERSATION_BUSY',
            'Another turn of this conversation is going on. Nothing was run.',
          )
        }
        await new Promise((wake) => setTimeout(wake, Math.random() * waitMs))
      }
    } catch (error) {
      await this.giveUp()
      throw error
    }
    this.#timer = setInterval(() => this.renew().catch(() => {}), RENEWAL_MS).unref()
  }

  /** Extends the lease, and stores {@link notes} as they are by then. Callers that wait together share one write. */
  renew(): Promise<void> {
    return (this.#nextRenewal ??= this.#writes.take(this.#key, async () => {
      this.#nextRenewal = undefined
      if (this.#isOver || !(await this.#write({ holder: this.#holder(), notes: this.notes }, new Map()))) {
        throw new Error('another turn has taken the conversation over')
      }
    }))
  }

  /**
   * Ends the lease, and makes the changes in the same step. The record stays only if there are `notes` to leave in it.
   * Gives `false` if the record was no longer this turn's.
   */
  release(notes: Notes | undefined, changes: Changes = new Map()): Promise<boolean> {
    clearInterval(this.#timer)
    this.#isOver = true
    return this.#writes.take(this.#key, () => this.#write(notes && { notes }, changes))
  }

  /** Ends the lease after a failure, and leaves {@link notes} in the record. It keeps trying, and never rejects. */
  async giveUp(): Promise<void> {
    clearInterval(this.#timer)
    this.#isOver = true
    abandoned.add(this.#id)
    setTimeout(() => abandoned.delete(this.#id), LEASE_MS).unref()
    const content = this.notes && { notes: structuredClone(this.notes) }
    const clear = (): Promise<boolean> =>
      this.#writes.take(this.#key, () => this.#replaceIfOwn(content, new Map())).catch(() => false)
    if (await clear()) return
    for (const delayMs of CLEARING_DELAYS_MS) setTimeout(clear, delayMs).unref()
  }

  #holder(): Holder {
    return { id: this.#id, host: hostname(), pid: process.pid, until: Date.now() + LEASE_MS }
  }

  async #tryToAcquire(): Promise<boolean> {
    const { sealed, holder, notes } = await this.#read()
    this.#sealed = sealed
    this.notes = notes
    if (holder?.id === this.#id) return true
    if (holder && !isGone(holder)) return false
    return this.#replace({ holder: this.#holder(), notes }, new Map())
  }

  /** An earlier write of this turn may have landed unseen, so a mismatch alone does not mean that the lease is lost. */
  async #write(content: Content | undefined, changes: Changes): Promise<boolean> {
    return (await this.#replace(content, changes)) || this.#replaceIfOwn(content, changes)
  }

  async #replaceIfOwn(content: Content | undefined, changes: Changes): Promise<boolean> {
    const { sealed, holder } = await this.#read()
    if (holder?.id !== this.#id) return false
    this.#sealed = sealed
    return this.#replace(content, changes)
  }

  async #replace(content: Content | undefined, changes: Changes): Promise<boolean> {
    const sealed = content && this.#seal(content)
    const condition = { key: this.#key, value: this.#sealed }
    const isMade = await this.#records.write(new Map([...changes, [this.#key, sealed]]), condition)
    if (isMade) this.#sealed = sealed
    return isMade
  }

  async #read(): Promise<Content & { sealed: Uint8Array | undefined }> {
    const [sealed] = await this.#records.read([this.#key])
    return { ...(sealed && this.#unseal(sealed)), sealed }
  }

  #seal(content: Content): Uint8Array {
    const nonce = nodeCrypto().randomBytes(NONCE_BYTES)
    const cipher = nodeCrypto().createCipheriv('aes-256-gcm', this.#secret, nonce)
    const body = Buffer.concat([cipher.update(JSON.stringify(content)), cipher.final()])
    return Buffer.concat([nonce, cipher.getAuthTag(), body])
  }

  #unseal(sealed: Uint8Array): Content {
    const decipher = nodeCrypto().createDecipheriv('aes-256-gcm', this.#secret, sealed.subarray(0, NONCE_BYTES))
    decipher.setAuthTag(sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES))
    const body = Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()])
    return JSON.parse(body.toString()) as Content
  }
}
