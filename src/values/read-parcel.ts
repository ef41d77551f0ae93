// From a parcel to its value, in pieces.

import { ESCAPE, PIECE_BYTES, type Parcel } from './packet'
import { define, readText, unescape } from './read'
import type { Steps } from './steps'

type Container = unknown[] | Record<string, unknown>

const [QUOTE, BACKSLASH, COMMA, COLON, LETTER_U] = [0x22, 0x5c, 0x2c, 0x3a, 0x75]
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d]

/** An array or object whose end has not been reached. */
interface Level {
  /** Where its opening bracket is. */
  readonly start: number
  /** Where its members that have not been parsed begin. */
  unread: number
  /** Where its latest comma is. */
  comma: number
  /** What has been made of it. One that ends within a piece is parsed with its parent's members instead. */
  made: Container | undefined
}

/** Cuts long, valid JSON at commas and within strings, and has `JSON.parse` read the pieces. */
class Reader {
  readonly #json: Buffer
  readonly #bytes: Buffer
  /** The outermost stands for an array around the whole value. */
  readonly #levels: Level[]
  readonly #whole: unknown[] = []

  constructor(json: Buffer, bytes: Buffer) {
    this.#json = json
    this.#bytes = bytes
    this.#levels = [{ start: -1, unread: 0, comma: -1, made: this.#whole }]
  }

  *read(): Steps<unknown> {
    const { length } = this.#json
    for (let position = 0; position < length;) {
      const limit = Math.min(position + PIECE_BYTES, length)
      position = this.#scan(position, limit)
      this.#catchUp()
      yield
      if (position < limit) position = yield* this.#readLongString(position)
    }
    this.#addMembers(this.#innermost, length)
    return this.#whole[0]
  }

  get #innermost(): Level {
    return this.#levels[this.#levels.length - 1] as Level
  }

  /** Follows the brackets and commas up to `limit`, or just past it. Stops short of it before a long string. */
  #scan(from: number, limit: number): number {
    const json = this.#json
    let position = from
    for (; position < limit; position++) {
      const byte = json[position]
      if (byte === QUOTE) {
        const end = this.#stringEnd(position + 1)
        if (json[end] !== QUOTE) break
        position = end
      } else if (byte === COMMA) {
        this.#innermost.comma = position
      } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
        this.#levels.push({ start: position, unread: position + 1, comma: -1, made: undefined })
      } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) {
        const level = this.#levels.pop() as Level
        if (!level.made) continue
        this.#addMembers(level, position)
        this.#innermost.unread = position + 1
      }
    }
    return position
  }

  /** Where a string's closing quote is or, if that is more than a piece away, a place between two characters. */
  #stringEnd(from: number): number {
    const json = this.#json
    const limit = Math.min(from + PIECE_BYTES, json.length)
    let position = from
    while (position < limit) {
      const byte = json[position]
      if (byte === QUOTE) return position
      position += byte !== BACKSLASH ? 1 : json[position + 1] === LETTER_U ? 6 : 2
    }
    // The later bytes of a character in UTF-8 all begin with these bits.
    while (((json[position] ?? 0) & 0xc0) === 0x80) position++
    return position
  }

  /** Makes every open array and object, with all its members up to the latest comma. */
  #catchUp(): void {
    this.#levels.forEach((level, depth) => {
      if (!level.made) {
        level.made = this.#json[level.start] === OPEN_ARRAY ? [] : {}
        this.#addMember(this.#levels[depth - 1] as Level, level.start, level.made)
      }
      if (level.comma < level.unread) return
      this.#addMembers(level, level.comma)
      level.unread = level.comma + 1
    })
  }

  #addMembers({ unread, made }: Level, end: number): void {
    const text = this.#json.toString('utf8', unread, end).replace(/^\s*,/, '')
    if (Array.isArray(made)) {
      for (const item of readText(`[${text}]`, this.#bytes) as unknown[]) made.push(item)
    } else if (made) {
      const members = readText(`{${text}}`, this.#bytes) as Record<string, unknown>
      for (const key of Object.keys(members)) define(made, key, members[key])
    }
  }

  /** Adds the member whose value begins at `start`. All that is unread before it is its key. */
  #addMember({ unread, made }: Level, start: number, value: unknown): void {
    if (Array.isArray(made)) made.push(value)
    else if (made) {
      const key = this.#json.toString('utf8', unread, this.#json.lastIndexOf(COLON, start))
      define(made, JSON.parse(key) as string, value)
    }
  }

  /** Reads the string whose opening quote is at `start`, and gives the position after it. */
  *#readLongString(start: number): Steps<number> {
    const json = this.#json
    let [text, position] = ['', start + 1]
    while (position < json.length && json[position] !== QUOTE) {
      const end = this.#stringEnd(position)
      const piece = JSON.parse(`"${json.toString('utf8', position, end)}"`) as string
      text += piece
      position = end
      yield
    }
    const isKey = json[position + 1] === COLON
    if (!isKey) {
      const isEscape = json.toString('latin1', start, start + ESCAPE.length) === ESCAPE
      this.#addMember(this.#innermost, start, isEscape ? unescape(text, this.#bytes) : text)
      this.#innermost.unread = position + 1
    }
    return position + 1
  }
}

/** Reads a parcel. */
export function* readParcel(parcel: Parcel): Steps<unknown> {
  if (parcel.size <= PIECE_BYTES) return readText(parcel.json().toString(), parcel.bytes())
  yield
  const json = parcel.json()
  yield
  const bytes = parcel.bytes()
  yield
  return yield* new Reader(json, bytes).read()
}
