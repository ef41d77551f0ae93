'use strict'

const { decode, encode, isUtf8, viewOf } = require('internal/bytes')
const { coded, invalidType } = require('internal/errors')
const { WholeCharacters } = require('string_decoder')

const LABELS = {
  'utf-8': ['utf8', 'unicode-1-1-utf-8'],
  'utf-16le': ['utf-16', 'ucs-2', 'unicode'],
  'utf-16be': [],
  'windows-1252': ['latin1', 'l1', 'ascii', 'us-ascii', 'iso-8859-1', 'iso8859-1', 'iso_8859-1', 'cp1252'],
}

/** Bytes 0x80 to 0x9F, the only ones in which Windows-1252 and Latin-1 differ. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ'

class TextEncoder {
  get encoding() {
    return 'utf-8'
  }

  encode(text = '') {
    return encode(`${text}`)
  }

  encodeInto(text, target) {
    const bytes = encode(text)
    let written = Math.min(bytes.length, target.length)
    while (written > 0 && (bytes[written] & 0xc0) === 0x80) written--
    target.set(bytes.subarray(0, written))
    return { read: decode(bytes.subarray(0, written)).length, written }
  }
}

class TextDecoder {
  #characters = new WholeCharacters()
  #started = false
  /** For big-endian text, a byte that waits for the other half of its code unit. */
  #half = []

  constructor(label = 'utf-8', options = {}) {
    const lower = `${label}`.trim().toLowerCase()
    const encoding = Object.keys(LABELS).find((name) => name === lower || LABELS[name].includes(lower))
    if (!encoding) throw coded(RangeError, 'ERR_ENCODING_NOT_SUPPORTED', `The "${label}" encoding is not supported`)
    this.encoding = encoding
    this.fatal = Boolean(options?.fatal)
    this.ignoreBOM = Boolean(options?.ignoreBOM)
  }

  #check(valid) {
    if (valid) return
    const message = `The encoded data was not valid for encoding ${this.encoding}`
    throw coded(TypeError, 'ERR_ENCODING_INVALID_ENCODED_DATA', message)
  }

  #toLittleEndian(bytes, last) {
    const swapped = new Uint8Array(this.#half.length + bytes.length)
    swapped.set(this.#half)
    swapped.set(bytes, this.#half.length)
    const end = swapped.length - (swapped.length % 2)
    this.#half = last ? [] : swapped.slice(end)
    require('buffer').Buffer.from(swapped.buffer, 0, end).swap16()
    return last ? swapped : swapped.subarray(0, end)
  }

  #decodeUnicode(bytes, last) {
    if (this.encoding === 'utf-8') {
      const whole = this.#characters.take(bytes, 'utf8', last)
      if (this.fatal) this.#check(isUtf8(whole))
      return decode(whole)
    }
    const ordered = this.encoding === 'utf-16be' ? this.#toLittleEndian(bytes, last) : bytes
    const whole = this.#characters.take(ordered, 'utf16le', last)
    const text = decode(whole, 'utf16le') + (whole.length % 2 ? '\ud800' : '')
    if (this.fatal) this.#check(text.isWellFormed())
    return text.toWellFormed()
  }

  decode(input = new Uint8Array(0), options = {}) {
    const bytes = viewOf(input)
    if (!bytes) throw invalidType('input', 'an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView', input)
    if (this.encoding === 'windows-1252') {
      return decode(bytes, 'latin1').replace(/[\x80-\x9f]/g, (control) => WINDOWS_1252[control.charCodeAt(0) - 0x80])
    }
    const text = this.#decodeUnicode(bytes, !options?.stream)
    const dropsMark = !this.#started && !this.ignoreBOM && text[0] === '\ufeff'
    this.#started = Boolean(options?.stream) && (this.#started || text !== '')
    return dropsMark ? text.slice(1) : text
  }
}

module.exports = { TextDecoder, TextEncoder }
