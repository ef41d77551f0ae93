// Where a conversation is between its turns, and how a turn takes it out and puts it back.

import { createSandboxFor } from '../create'
import { restoreSandboxFor } from '../restore'
import { digestOf } from '../digest'
import { SandkeepError } from '../errors'
import { messageOf } from '../failure'
import type { ConversationIdentity } from '../gate/gate'
import type { SandboxOptions } from '../options'
import type { Sandbox } from '../sandbox'
import { isSameValue, type Records } from '../stores/records'
import { readHead, readPieces, replaceSnapshot, type StoredHead } from '../stores/snapshots'
import { recordsOf, type SnapshotStore } from '../stores/store'
import { Lease } from './lease'
import { describeEffects, type Notes } from './notes'
import { Turn } from './turn'

/** What is fixed for one conversation. */
export interface Arrangement {
  readonly identity: ConversationIdentity
  readonly options: SandboxOptions
  /** Seals its snapshots. */
  readonly key: Uint8Array | undefined
  readonly store: SnapshotStore | undefined
  /** Where its lease is kept, if another process or another `createConversations` could serve it too. */
  readonly records: Records | undefined
}

/** A sandbox that has stayed in memory since its last turn. */
export interface Resident {
  readonly sandbox: Sandbox
  /** With a store, the snapshot that it was saved as. It is out of date once the store has another. */
  readonly head: Uint8Array | undefined
}

/** Keeps one conversation for the length of one turn. */
export class Keeper {
  readonly #arrangement: Arrangement
  readonly #lease: Lease | undefined
  /** The store's own records, if it is one of ours. A save then also ends the lease, in one step. */
  readonly #ownRecords: Records | undefined
  #stored: StoredHead | undefined
  /** What the notes said of approvals when the turn began, which is what still holds if it is not saved. */
  #approvals: Pick<Notes, 'revision' | 'waiting' | 'decisions'> | undefined

  constructor(arrangement: Arrangement) {
    const { key, store, records } = arrangement
    this.#arrangement = arrangement
    this.#ownRecords = recordsOf(store)
    if (!records || !key) return
    const derive = (purpose: string): string => digestOf(purpose, Buffer.from(key).toString('hex'))
    this.#lease = new Lease(records, `turn:${derive('record')}`, Buffer.from(derive('secret'), 'hex'))
  }

  /** Waits for the conversation, and opens its sandbox. A `resident` that is out of date is disposed of. */
  async open(resident: Resident | undefined): Promise<Turn> {
    const lease = this.#lease
    await this.#guard(() => lease?.acquire())
    try {
      const sandbox = await this.#load(resident)
      if (sandbox !== resident?.sandbox) await resident?.sandbox.dispose()
      const saved = sandbox.notes as Notes | undefined
      const notes = lease?.notes && lease.notes.revision >= (saved?.revision ?? 0) ? lease.notes : saved
      const turn = new Turn(sandbox, notes, lease && (() => lease.renew()))
      const { revision, waiting, decisions } = turn.notes
      this.#approvals = { revision, waiting, decisions }
      if (lease) lease.notes = turn.notes
      return turn
    } catch (error) {
      await lease?.giveUp()
      throw error
    }
  }

  /** Saves the turn, and lets the next begin. If that fails, the error lists the calls that took effect. */
  async save(turn: Turn): Promise<Resident> {
    try {
      return { sandbox: turn.sandbox, head: await this.#store(turn) }
    } catch (cause) {
      Object.assign(turn.notes, this.#approvals, { scripts: turn.scriptsIfUnsaved })
      for (const script of turn.touched) script.isSaved = false
      if (this.#lease) this.#lease.notes = turn.notes
      await this.#lease?.giveUp()
      const message = `The conversation could not be saved: ${messageOf(cause)}\n${describeEffects(turn.touched)}`
      throw new SandkeepError('STORE_FAILED', message.trimEnd(), { cause })
    }
  }

  /** Removes all that is stored of the conversation. */
  erase(): Promise<void> {
    const { identity, store } = this.#arrangement
    return this.#guard(async () => {
      await this.#lease?.acquire()
      try {
        await store?.delete(identity.id)
        await this.#lease?.release(undefined)
      } catch (error) {
        await this.#lease?.giveUp()
        throw error
      }
    })
  }

  /** Opens a snapshot of this conversation. */
  restore(pieces: readonly Uint8Array[]): Promise<Sandbox> {
    const { identity, options, key } = this.#arrangement
    const { files: _files, ...rest } = options
    return restoreSandboxFor(identity, pieces, { ...rest, key: key as Uint8Array })
  }

  async #load(resident: Resident | undefined): Promise<Sandbox> {
    const { identity, options, store } = this.#arrangement
    if (!store) return resident?.sandbox ?? createSandboxFor(identity, options)
    const records = this.#ownRecords
    const stored = (this.#stored = await this.#guard(() => this.#readHead(store)))
    if (!stored) return createSandboxFor(identity, options)
    if (resident && isSameValue(resident.head, stored.head)) return resident.sandbox
    return this.restore(records ? await this.#guard(() => readPieces(records, identity.id, stored)) : [stored.head])
  }

  async #readHead(store: SnapshotStore): Promise<StoredHead | undefined> {
    const { id } = this.#arrangement.identity
    if (this.#ownRecords) return readHead(this.#ownRecords, id)
    const head = await store.get(id)
    return head ? { head, ids: [] } : undefined
  }

  /** Gives the head of the snapshot that it stored, if there is a store. */
  async #store(turn: Turn): Promise<Uint8Array | undefined> {
    const { sandbox, notes } = turn
    const { identity, key, store } = this.#arrangement
    const lease = this.#lease
    if (!store || !key || !lease) {
      // The record is all that another process can know of a conversation that has no store.
      await lease?.release(notes)
      return undefined
    }
    // Until the snapshot is stored, the record must not say that the turn was saved.
    lease.notes = { ...notes, ...this.#approvals, scripts: turn.scriptsIfUnsaved }

    if (!this.#ownRecords) {
      const snapshot = await sandbox.snapshot({ key })
      await lease.renew()
      await store.set(identity.id, snapshot)
      // The turn is saved. A record that is left over has a lower revision, and is ignored.
      await lease.release(undefined).catch(() => lease.giveUp())
      return snapshot
    }
    const snapshot = await sandbox.snapshotInParts(key, this.#stored?.ids ?? [])
    if (await lease.release(undefined, replaceSnapshot(identity.id, this.#stored, snapshot))) return snapshot.head
    // A client that lost the reply has sent the write again, and the second time its condition did not hold.
    if (isSameValue((await this.#readHead(store))?.head, snapshot.head)) return snapshot.head
    throw new Error('another turn has taken the conversation over')
  }

  /** Gives a failure of the store, before anything has run, its code. */
  async #guard<Result>(step: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await step()
    } catch (cause) {
      if (SandkeepError.isInstance(cause)) throw cause
      const message = `The conversation's store failed, so nothing was run: ${messageOf(cause)}`
      throw new SandkeepError('STORE_FAILED', message, { cause })
    }
  }
}
