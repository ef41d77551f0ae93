// The audit trail as JSON lines, each of which holds the hash of the one before it. docs/audit.md gives the format.

import { appendFileSync, closeSync, createReadStream, fstatSync, openSync, readSync } from 'node:fs'
import { resolve } from 'node:path'
import { invalidOption } from '../errors'
import { resolveKey } from '../options'
import { checkKeys, checkOptional, show } from '../validate'
import { encodeValue } from '../values'
import type { AuditEvent } from './events'

const START = '0'.repeat(64)
const ENDING = /^,"hash":"([0-9a-f]{64})"\}\n$/
const ENDING_LENGTH = `,"hash":"${START}"}\n`.length

/** How a log is written. */
export interface AuditLogOptions {
  /** Gives what to write in place of an event, which it may change. `null` leaves the event out. */
  redact?: (event: AuditEvent) => object | null
  /** A secret of 32 bytes or characters at least. With it the hashes are HMACs, which nobody else can recompute. */
  key?: string | Uint8Array
}

/** A listener for `onEvent` that appends to a file. */
export interface AuditLog {
  (event: AuditEvent): void
  /** The hash of the last line. Keep it somewhere else, and the loss of lines at the end can be found too. */
  readonly head: string
}

/** What a log is checked against. */
export interface VerifyOptions {
  /** The key that it was written with. */
  key?: string | Uint8Array
  /** A `head` that the log once had. It must still have that line. */
  head?: string
  /** For a log that was rotated: the last hash of the file before it. */
  previous?: string
}

/** Whether a log is whole. `line` counts from 1. */
export type Verification = { valid: true; lines: number; head: string } | { valid: false; line: number; reason: string }

function hasherFor(options: { key?: unknown }): (body: string | Uint8Array) => string {
  // Loaded here, since most applications never need it and it is slow to load.
  const { createHash, createHmac } = require('node:crypto') as typeof import('node:crypto')
  const key = 'key' in options ? resolveKey(options.key) : undefined
  return (body) => (key ? createHmac('sha256', key) : createHash('sha256')).update(body).digest('hex')
}

function lastHash(descriptor: number, size: number, path: string): string {
  const ending = Buffer.alloc(ENDING_LENGTH)
  readSync(descriptor, ending, 0, ENDING_LENGTH, Math.max(size - ENDING_LENGTH, 0))
  const hash = ENDING.exec(ending.toString())?.[1]
  if (!hash) throw invalidOption(`${path} does not end in a whole line of an audit log. Move it aside.`)
  return hash
}

/** What may be said of an event whose redaction failed. */
function headerOf({ type, sequence, timestamp, sandboxId, runId }: AuditEvent): object {
  return { type, sequence, timestamp, sandboxId, runId, withheld: true }
}

/** Opens a hash-chained log, or goes on with one. Each event is written before the sandbox goes further. */
export function createAuditLog(file: string, options: AuditLogOptions = {}): AuditLog {
  if (typeof file !== 'string' || file === '')
    throw invalidOption(`The log's path must be a string, not ${show(file)}.`)
  checkKeys(options, ['redact', 'key'], 'the options of createAuditLog')
  if ('redact' in options && typeof options.redact !== 'function') throw invalidOption('redact must be a function.')
  const { redact = (event): object => event } = options
  const [path, hash] = [resolve(file), hasherFor(options)]
  let head = START
  let knownSize = 0

  function append(event?: string): void {
    const descriptor = openSync(path, 'a+', 0o600)
    try {
      // Another log of this process may have added lines. A file that has shrunk is not followed, so that it shows.
      const { size } = fstatSync(descriptor)
      if (size > knownSize) head = lastHash(descriptor, size, path)
      knownSize = size
      if (event === undefined) return
      const body = `{"version":1,"previous":"${head}","event":${event}`
      const digest = hash(body)
      const line = Buffer.from(`${body},"hash":"${digest}"}\n`)
      appendFileSync(descriptor, line)
      head = digest
      knownSize += line.length
    } finally {
      closeSync(descriptor)
    }
  }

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
      append(encodeValue(header))
      throw error
    }
    append(text)
  }

  append()
  return Object.defineProperty(write, 'head', { get: () => head }) as AuditLog
}

/** The lines of a file as bytes, each with its newline if it has one. */
async function* linesOf(path: string): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = []
  for await (let chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n')) {
      yield Buffer.concat([...pieces, chunk.subarray(0, end + 1)])
      pieces = []
      chunk = chunk.subarray(end + 1)
    }
    if (chunk.length > 0) pieces.push(chunk)
  }
  if (pieces.length > 0) yield Buffer.concat(pieces)
}

/** Checks that no line of a log was changed, added, moved or taken out. Rejects if the file cannot be read. */
export async function verifyAuditLog(path: string, options: VerifyOptions = {}): Promise<Verification> {
  checkKeys(options, ['key', 'head', 'previous'], 'the options of verifyAuditLog')
  checkOptional(options.head, 'string', 'head')
  checkOptional(options.previous, 'string', 'previous')
  const hash = hasherFor(options)
  let head = options.previous ?? START
  let hasHead = options.head === undefined || options.head === head
  let line = 0
  for await (const bytes of linesOf(path)) {
    line += 1
    const written = ENDING.exec(bytes.subarray(-ENDING_LENGTH).toString())?.[1]
    const [, version, previous] = /^\{"version":(\d+),"previous":"(\w+)"/.exec(bytes.toString('utf8', 0, 120)) ?? []
    if (!written || !version) return { valid: false, line, reason: 'it is malformed or cut short' }
    if (version !== '1') return { valid: false, line, reason: `it has version ${version}, and this release reads 1` }
    if (hash(bytes.subarray(0, -ENDING_LENGTH)) !== written) {
      return { valid: false, line, reason: 'it was changed, or written with another key' }
    }
    if (previous !== head) return { valid: false, line, reason: 'it does not follow the line before it' }
    head = written
    hasHead ||= head === options.head
  }
  return hasHead
    ? { valid: true, lines: line, head }
    : { valid: false, line: line + 1, reason: 'the log ends before head' }
}
