// The listener that keeps the audit trail in a file.

import { rmSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { invalidOption } from '../errors'
import { newId } from '../ids'
import { checkKeys, show } from '../validate'
import { encodeValue } from '../values'
import { gapEvent, hasherFor, unwrittenPrefix } from './chain'
import type { AuditEvent } from './events'
import { LogFile } from './log-file'
import { veto } from './veto'

/** How much text may wait in memory for a log that cannot be written. */
const MAX_WAITING_CHARACTERS = 4 * 1024 * 1024

const RETRY_MS = 1000

/** How a log is written. */
export interface AuditLogOptions {
  /** Gives what to write in place of an event, which it may change. `null` leaves the event out. */
  redact?: (event: AuditEvent) => object | null
  /** A secret of 32 bytes or characters at least. With it the hashes are HMACs, which nobody else can recompute. */
  key?: string | Uint8Array
  /** What becomes of a call whose decision cannot be written. Default `'deny'`. */
  onFailure?: 'deny' | 'allow'
}

/** A listener for `onEvent` that appends to a file. */
export interface AuditLog {
  (event: AuditEvent): void
  /** The hash of the last line. Keep it somewhere else, and the loss of lines at the end can be found too. */
  readonly head: string
}

/** Writes events in order, and keeps those that it cannot write until it can. */
class Writer {
  readonly #file: LogFile
  readonly #deniesCalls: boolean
  /** Stands beside the log while events wait, so that their loss shows even if this process ends first. */
  readonly #markerPath: string
  #waiting: string[] = []
  #waitingCharacters = 0
  /** How many events came after those that wait, and found no room. */
  #lostEvents = 0
  #retry: NodeJS.Timeout | undefined

  constructor(file: LogFile, deniesCalls: boolean) {
    this.#file = file
    this.#deniesCalls = deniesCalls
    this.#markerPath = unwrittenPrefix(file.path) + newId()
  }

  /** Throws if the event is not in the file yet. */
  write(event: string): void {
    try {
      this.#catchUp()
      this.#file.append([event])
    } catch (error) {
      // A call that is stopped was not allowed after all, and its denial comes next.
      const isStopped = this.#deniesCalls && veto(error)
      if (!isStopped) this.#keep(event)
      throw error
    }
  }

  #keep(event: string): void {
    if (this.#lostEvents > 0 || this.#waitingCharacters + event.length > MAX_WAITING_CHARACTERS) {
      this.#lostEvents += 1
    } else {
      this.#waiting.push(event)
      this.#waitingCharacters += event.length
    }
    if (this.#retry) return
    this.#retry = setInterval(this.#tryCatchUp, RETRY_MS).unref()
    process.once('exit', this.#tryCatchUp)
    this.#tryMark()
  }

  /** Line by line, so that each attempt on a disk that is still full costs little. */
  #catchUp(): void {
    if (!this.#retry) return
    for (let event = this.#waiting[0]; event !== undefined; event = this.#waiting[0]) {
      this.#file.append([event])
      this.#waiting.shift()
      this.#waitingCharacters -= event.length
    }
    if (this.#lostEvents > 0) this.#file.append([gapEvent({ lostEvents: this.#lostEvents })])
    this.#lostEvents = 0
    rmSync(this.#markerPath, { force: true })
    clearInterval(this.#retry)
    process.off('exit', this.#tryCatchUp)
    this.#retry = undefined
  }

  readonly #tryCatchUp = (): void => {
    try {
      this.#catchUp()
    } catch {
      this.#tryMark()
    }
  }

  #tryMark(): void {
    try {
      writeFileSync(this.#markerPath, '', { mode: 0o600 })
    } catch {
      // A full disk usually has room for an empty file. If not, the next retry tries again.
    }
  }
}

/** What may be said of an event whose redaction failed. */
function headerOf({ type, sequence, timestamp, sandboxId, runId }: AuditEvent): object {
  return { type, sequence, timestamp, sandboxId, runId, withheld: true }
}

/**
 * Opens a hash-chained log, or goes on with one, which other processes may share. Each event is written before the
 * sandbox goes further. While the log cannot be written, calls are denied.
 */
export function createAuditLog(path: string, options: AuditLogOptions = {}): AuditLog {
  if (typeof path !== 'string' || path === '')
    throw invalidOption(`The log's path must be a string, not ${show(path)}.`)
  checkKeys(options, ['redact', 'key', 'onFailure'], 'the options of createAuditLog')
  if ('redact' in options && typeof options.redact !== 'function') throw invalidOption('redact must be a function.')
  const { redact = (event): object => event, onFailure = 'deny' } = options
  if (onFailure !== 'deny' && onFailure !== 'allow') {
    throw invalidOption(`onFailure must be 'deny' or 'allow', not ${show(onFailure)}.`)
  }
  const file = new LogFile(resolve(path), hasherFor(options))
  const writer = new Writer(file, onFailure === 'deny')

  function write(event: AuditEvent): void {
    const header = headerOf(event)
    let text: string
    try {
      const redacted: unknown = redact(event)
      if (redacted === null) return
      if (typeof redacted !== 'object' || 'then' in redacted)
        throw new TypeError('redact must return an object or null')
      text = encodeValue(redacted)
    } catch (error) {
      writer.write(encodeValue(header))
      throw error
    }
    writer.write(text)
  }

  return Object.defineProperty(write, 'head', { get: () => file.head }) as AuditLog
}
