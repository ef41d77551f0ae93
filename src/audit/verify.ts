// Reads an audit log, and checks its chain.

import { createReadStream } from 'node:fs'
import { readdir, realpath } from 'node:fs/promises'
import { basename, dirname } from 'node:path'
import { checkKeys, checkOptional } from '../validate'
import { ENDING_LENGTH, hashAtEnd, hasherFor, START, unwrittenPrefix, type GapEvent } from './chain'

/** What a log is checked against. */
export interface VerifyOptions {
  /** The key that it was written with. */
  key?: string | Uint8Array
  /** A `head` that the log once had. It must still have that line. */
  head?: string
  /** For a log that was rotated: the last hash of the file before it. */
  previous?: string
}

/** A place where a writer could not write all that happened. `line` counts from 1. */
export interface Gap {
  line: number
  reason: string
}

/** Whether a log is whole. `line` counts from 1. It has `gaps` if those are all that is wrong with it. */
export type Verification =
  { valid: true; lines: number; head: string } | { valid: false; line: number; reason: string; gaps?: Gap[] }

const BEGINNING = /^\{"version":(\d+),"previous":"(\w+)","event":/
const MALFORMED = 'it is malformed or cut short'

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

function asGap(event: Buffer): Partial<GapEvent> | undefined {
  if (!event.toString('utf8', 0, 20).startsWith('{"type":"log.gap"')) return undefined
  try {
    return JSON.parse(event.toString()) as GapEvent
  } catch {
    return {}
  }
}

/** The gaps that are not in the file yet, and never will be if their writers have ended. */
async function unwrittenGaps(path: string, line: number): Promise<Gap[]> {
  const prefix = unwrittenPrefix(await realpath(path).catch(() => path))
  // Someone who may read the log need not be allowed to list its folder.
  const names = await readdir(dirname(prefix)).catch(() => [])
  return names
    .filter((name) => name.startsWith(basename(prefix)))
    .map((name) => ({ line, reason: `a writer has events that it could not write, as ${name} shows` }))
}

/** Does what {@link verifyAuditLog} does, and hands `visit` the JSON of each event up to the first fault. */
export async function readAuditLog(
  path: string,
  options: VerifyOptions,
  visit?: (event: string, line: number) => Promise<void>,
): Promise<Verification> {
  checkKeys(options, ['key', 'head', 'previous'], 'the options of verifyAuditLog')
  checkOptional(options.head, 'string', 'head')
  checkOptional(options.previous, 'string', 'previous')
  const hasher = hasherFor(options)
  const gaps: Gap[] = []
  let head = options.previous ?? START
  let hasHead = options.head === undefined || options.head === head
  let line = 0
  /** How many lines just before this one are not whole. Only a gap that counts them may follow. */
  let tornLines = 0

  for await (const bytes of linesOf(path)) {
    line += 1
    const written = hashAtEnd(bytes)
    const [beginning = '', version, previous] = BEGINNING.exec(bytes.toString('utf8', 0, 120)) ?? []
    if (!written || !version) {
      tornLines += 1
      continue
    }
    const event = bytes.subarray(beginning.length, -ENDING_LENGTH)
    const gap = asGap(event)
    if (tornLines > 0 && gap?.tornLines !== tornLines)
      return { valid: false, line: line - tornLines, reason: MALFORMED }
    if (version !== '1') return { valid: false, line, reason: `it has version ${version}, and this release reads 1` }
    if (hasher(bytes.subarray(0, -ENDING_LENGTH)) !== written) {
      return { valid: false, line, reason: 'it was changed, or written with another key' }
    }
    if (previous !== head) return { valid: false, line, reason: 'it does not follow the line before it' }

    if (gap?.lostEvents) gaps.push({ line, reason: `${gap.lostEvents} events could not be written` })
    else if (gap) gaps.push({ line: line - tornLines, reason: 'a writer stopped in the middle of it' })
    tornLines = 0
    head = written
    hasHead ||= head === options.head
    if (visit) await visit(event.toString(), line)
  }

  if (tornLines > 0) return { valid: false, line: line - tornLines + 1, reason: MALFORMED }
  if (!hasHead) return { valid: false, line: line + 1, reason: 'the log ends before head' }
  gaps.push(...(await unwrittenGaps(path, line + 1)))
  const [firstGap] = gaps
  return firstGap ? { valid: false, ...firstGap, gaps } : { valid: true, lines: line, head }
}

/** Checks that no line of a log was changed, added, moved, taken out or lost. Rejects if the file cannot be read. */
export function verifyAuditLog(path: string, options: VerifyOptions = {}): Promise<Verification> {
  return readAuditLog(path, options)
}
