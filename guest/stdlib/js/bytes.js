'use strict'
// Text to bytes and back, in Node's encodings.

const { coded, invalidType } = require('internal/errors')

const ALIASES = { 'utf-8': 'utf8', binary: 'latin1', ucs2: 'utf16le', 'ucs-2': 'utf16le', 'utf-16le': 'utf16le' }
const ENCODINGS = ['utf8', 'latin1', 'ascii', 'hex', 'base64', 'base64url', 'utf16le']
const { toHex, toBase64 } = Uint8Array.prototype

/** The encoding's main name, or `undefined` if there is no such encoding. */
function findEncoding(name) {
  const lower = `${name}`.toLowerCase()
  return ENCODINGS.includes(lower) ? lower : Object.hasOwn(ALIASES, lower) ? ALIASES[lower] : undefined
}

function encodingOf(name) {
  const encoding = name === undefined || name === null || name === '' ? 'utf8' : findEncoding(name)
  if (!encoding) throw coded(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`)
  return encoding
}

/** Node takes either alphabet, skips what belongs to neither, and stops at the padding. */
function fromBase64(text) {
  try {
    return Uint8Array.fromBase64(text)
  } catch {
    const [body] = text.split('=', 1)
    const digits = body
      .replaceAll('-', '+')
      .replaceAll('_', '/')
      .replace(/[^A-Za-z0-9+/]+/g, '')
    return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits)
  }
}

/** Node stops at the first pair that is not hexadecimal. */
function fromHex(text) {
  try {
    return Uint8Array.fromHex(text)
  } catch {
    const end = text.search(/[^0-9a-fA-F]|$/)
    return Uint8Array.fromHex(text.slice(0, end - (end % 2)))
  }
}

function codeUnits(text, Units) {
  const units = new Units(text.length)
  for (let index = 0; index < text.length; index++) units[index] = text.charCodeAt(index)
  return new Uint8Array(units.buffer)
}

function decodeUtf16(bytes) {
  const units = new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1)
  const pieces = []
  for (let start = 0; start < units.length; start += 8192) {
    pieces.push(String.fromCharCode.apply(null, units.subarray(start, start + 8192)))
  }
  return pieces.join('')
}

function encode(text, name) {
  switch (encodingOf(name)) {
    case 'utf8':
      return native.encodeUtf8(text)
    case 'hex':
      return fromHex(text)
    case 'base64':
    case 'base64url':
      return fromBase64(text)
    case 'utf16le':
      return codeUnits(text, Uint16Array)
    default:
      return codeUnits(text, Uint8Array)
  }
}

function decode(bytes, name) {
  switch (encodingOf(name)) {
    case 'utf8':
      return native.decodeUtf8(bytes)
    case 'hex':
      return toHex.call(bytes)
    case 'base64':
      return toBase64.call(bytes)
    case 'base64url':
      return toBase64.call(bytes, { alphabet: 'base64url', omitPadding: true })
    case 'utf16le':
      return decodeUtf16(bytes)
    case 'ascii':
      return native.decodeLatin1(bytes.map((byte) => byte & 127))
    default:
      return native.decodeLatin1(bytes)
  }
}

/** A plain `Uint8Array` over the memory of a buffer or of any view, or `undefined` for any other value. */
function viewOf(value) {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  return value instanceof ArrayBuffer || value instanceof SharedArrayBuffer ? new Uint8Array(value) : undefined
}

function bytesOf(value, name = 'data') {
  const bytes = viewOf(value)
  if (!bytes) throw invalidType(name, 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value)
  return bytes
}

/** What natives take as data: a `Uint8Array`, or a string that stands for its UTF-8. */
function toData(value, encoding, name = 'data') {
  if (typeof value === 'string') return encodingOf(encoding) === 'utf8' ? value : encode(value, encoding)
  const view = viewOf(value)
  if (!view) throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', value)
  return view
}

/** A `Buffer` over the same memory, or text if an encoding is named. */
function present(bytes, encoding) {
  if (encoding && encoding !== 'buffer') return decode(bytes, encoding)
  return new (require('buffer').Buffer)(bytes.buffer, bytes.byteOffset, bytes.length)
}

module.exports = { ...native, bytesOf, decode, encode, encodingOf, findEncoding, present, toData, viewOf }
