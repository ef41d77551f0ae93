// Appends to an audit log that other writers share, and that a crash may have left with half a line.

import {
  appendFileSync,
  closeSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  realpathSync,
  statSync,
  truncateSync,
} from 'node:fs'
import { invalidOption } from '../errors'
import { ENDING_LENGTH, gapEvent, hashAtEnd, lineFor, OPENING, START, type Hasher } from './chain'
import { Lock } from './lock'

/** Enough of a log's start to tell it from the file that replaces it: the first event's time and sandbox are in it. */
const IDENTITY_LENGTH = 256

const SEARCH_CHUNK_BYTES = 65_536
const NEWLINE = 0x0a

/** How a file ends. */
interface Tail {
  /** The hash of its last whole line, if it has one. */
  hash: string | undefined
  /** How many unfinished lines come after that one. */
  tornLines: number
}

function readRange(descriptor: number, start: number, end: number): Buffer {
  const bytes = Buffer.alloc(end - Math.max(start, 0))
  return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, Math.max(start, 0)))
}

function hashBefore(descriptor: number, end: number): string | undefined {
  return hashAtEnd(readRange(descriptor, end - ENDING_LENGTH, end))
}

/** Where the line starts whose last byte is just before `end`. */
function startOfLine(descriptor: number, end: number): number {
  for (let chunkEnd = end - 1; chunkEnd > 0; chunkEnd -= SEARCH_CHUNK_BYTES) {
    const chunkStart = Math.max(chunkEnd - SEARCH_CHUNK_BYTES, 0)
    const at = readRange(descriptor, chunkStart, chunkEnd).lastIndexOf(NEWLINE)
    if (at >= 0) return chunkStart + at + 1
  }
  return 0
}

function readTail(descriptor: number, size: number, path: string): Tail {
  let tornLines = 0
  for (let end = size; end > 0; tornLines += 1) {
    const hash = hashBefore(descriptor, end)
    if (hash) return { hash, tornLines }
    // A line that lacks only its newline is whole once that is added.
    const ending = readRange(descriptor, end - ENDING_LENGTH + 1, end)
    const hashWithNewline = end === size ? hashAtEnd(Buffer.concat([ending, Buffer.of(NEWLINE)])) : undefined
    if (hashWithNewline) return { hash: hashWithNewline, tornLines }

    const start = startOfLine(descriptor, end)
    // After a power cut, a file may end in zeros.
    const [opening = ''] = readRange(descriptor, start, start + OPENING.length)
      .toString()
      .replaceAll('\0', '\n')
      .split('\n')
    if (!OPENING.startsWith(opening)) throw invalidOption(`${path} is not an audit log. Choose another path.`)
    end = start
  }
  return { hash: undefined, tornLines }
}

/** One writer's end of a log. */
export class LogFile {
  /** With links resolved, so that all writers of a file take the same lock. */
  readonly path: string
  /** The hash of the last line that this writer has written or seen. */
  head = START
  readonly #hasher: Hasher
  /** A pipe or a terminal cannot be read back, and so has no lock and no tail. */
  readonly #lock: Lock | undefined
  /** How the file started, and where it ended, when this writer last left it. */
  #known: { identity: Buffer; size: number } | undefined

  /** Creates the file if there is none. Throws if it cannot be written, or is not a log. */
  constructor(path: string, hasher: Hasher) {
    closeSync(openSync(path, 'a+', 0o600))
    const isFile = statSync(path).isFile()
    this.path = isFile ? realpathSync(path) : path
    this.#lock = isFile ? new Lock(`${this.path}.lock`) : undefined
    this.#hasher = hasher
    this.append([])
  }

  /** Adds a line for each event, which is JSON. If it throws, it has added none. */
  append(events: readonly string[]): void {
    if (!this.#lock) {
      const { text, head } = this.#linesFor(events, this.head)
      appendFileSync(this.path, text)
      this.head = head
      return
    }
    this.#lock.hold(() => this.#appendLocked(events))
  }

  #appendLocked(events: readonly string[]): void {
    // Opened anew each time, so that a file that was rotated away is let go.
    const descriptor = openSync(this.path, 'a+', 0o600)
    try {
      const { size } = fstatSync(descriptor)
      const { hash = this.head, tornLines } = readTail(descriptor, size, this.path)
      const previous = this.#hasLostLines(descriptor) ? this.head : hash
      const { text, head } = this.#linesFor(tornLines > 0 ? [gapEvent({ tornLines }), ...events] : events, previous)
      const isMidLine = size > 0 && readRange(descriptor, size - 1, size)[0] !== NEWLINE
      const bytes = Buffer.from(isMidLine ? `\n${text}` : text)
      try {
        appendFileSync(descriptor, bytes)
      } catch (error) {
        // A full disk takes a part. If that cannot be taken back, the next writer notes it as a gap.
        // Windows does not shorten a file through a handle that appends.
        if (process.platform === 'win32') truncateSync(this.path, size)
        else ftruncateSync(descriptor, size)
        throw error
      }
      this.head = head
      const end = size + bytes.length
      if (end >= IDENTITY_LENGTH) this.#known = { identity: readRange(descriptor, 0, IDENTITY_LENGTH), size: end }
    } finally {
      closeSync(descriptor)
    }
  }

  /** Whether this is still the same log, but without our last line. Then we go on from that line, so that the loss shows. */
  #hasLostLines(descriptor: number): boolean {
    if (!this.#known) return false
    const { identity, size } = this.#known
    return hashBefore(descriptor, size) !== this.head && readRange(descriptor, 0, IDENTITY_LENGTH).equals(identity)
  }

  #linesFor(events: readonly string[], previous: string): { text: string; head: string } {
    let [text, head] = ['', previous]
    for (const event of events) {
      const line = lineFor(event, head, this.#hasher)
      text += line.text
      head = line.hash
    }
    return { text, head }
  }
}
