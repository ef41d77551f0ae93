'use strict'

const { decode, encodingOf, toData } = require('internal/bytes')

const NOTHING = new Uint8Array(0)

/** How many bytes at the end belong to a character that the next chunk may complete. */
function unfinished(bytes, encoding) {
  const { length } = bytes
  if (encoding.startsWith('base64')) return length % 3
  if (encoding === 'utf16le') return (length % 2) + ((bytes[length - (length % 2) - 1] & 0xfc) === 0xd8 ? 2 : 0)
  if (encoding !== 'utf8') return 0
  for (let count = 1; count <= Math.min(3, length); count++) {
    const byte = bytes[length - count]
    if ((byte & 0xc0) === 0x80) continue
    const needed = byte >= 0xf8 ? 1 : byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1
    return count < needed ? count : 0
  }
  return 0
}

/** Regroups chunks so that none ends inside a character. */
class WholeCharacters {
  #held = NOTHING

  take(chunk, encoding, last) {
    let bytes = chunk
    if (this.#held.length > 0) {
      bytes = new Uint8Array(this.#held.length + chunk.length)
      bytes.set(this.#held)
      bytes.set(chunk, this.#held.length)
    }
    const end = bytes.length - (last ? 0 : unfinished(bytes, encoding))
    this.#held = bytes.slice(end)
    return bytes.subarray(0, end)
  }
}

class StringDecoder {
  #characters = new WholeCharacters()

  constructor(encoding) {
    this.encoding = encodingOf(encoding)
  }

  #decode(chunk, last) {
    if (typeof chunk === 'string') return last ? chunk + this.end() : chunk
    return decode(this.#characters.take(toData(chunk, undefined, 'buf'), this.encoding, last), this.encoding)
  }

  write(chunk) {
    return this.#decode(chunk, false)
  }

  end(chunk = NOTHING) {
    return this.#decode(chunk, true)
  }
}

module.exports = Object.defineProperty({ StringDecoder }, 'WholeCharacters', { value: WholeCharacters })
