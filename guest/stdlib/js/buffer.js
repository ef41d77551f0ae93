'use strict'

const {
  compare,
  decode,
  encode,
  encodingOf,
  find,
  findEncoding,
  isUtf8,
  utf8Length,
  viewOf,
} = require('internal/bytes')
const { INSPECT, coded, expectInteger, expectType, invalidType, invalidValue, outOfRange } = require('internal/errors')

const MAX_LENGTH = 2 ** 31 - 1
const INSPECT_MAX_BYTES = 50

const wrap = (bytes) => new Buffer(bytes.buffer, bytes.byteOffset, bytes.length)

function expectBytes(value, name) {
  if (value instanceof Uint8Array) return value
  throw invalidType(name, 'an instance of Buffer or Uint8Array', value)
}

function search(buffer, value, offset, encoding, backwards) {
  if (typeof offset === 'string') [offset, encoding] = [undefined, offset]
  let needle
  if (typeof value === 'number') needle = Uint8Array.of(value)
  else needle = typeof value === 'string' ? encode(value, encoding) : expectBytes(value, 'value')
  let from = Math.trunc(offset)
  if (Number.isNaN(from)) from = backwards ? buffer.length : 0
  if (from < 0) from += buffer.length
  if (backwards) return from < 0 ? -1 : (find(buffer.subarray(0, from + needle.length), needle, true) ?? -1)
  from = Math.min(Math.max(from, 0), buffer.length)
  const index = find(buffer.subarray(from), needle, false)
  return index === undefined ? -1 : from + index
}

function swap(buffer, size) {
  if (buffer.length % size) {
    throw coded(RangeError, 'ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${size * 8}-bits`)
  }
  for (let start = 0; start < buffer.length; start += size) buffer.subarray(start, start + size).reverse()
  return buffer
}

class Buffer extends Uint8Array {
  constructor(value, offsetOrEncoding, length) {
    super(typeof value === 'string' ? encode(value, offsetOrEncoding) : value, offsetOrEncoding, length)
  }

  static from(value, offsetOrEncoding, length) {
    if (typeof value === 'string') return wrap(encode(value, offsetOrEncoding))
    if (value instanceof ArrayBuffer || value instanceof SharedArrayBuffer) {
      return new Buffer(value, offsetOrEncoding, length)
    }
    if (typeof value === 'object' && value !== null) {
      if (value instanceof String) return Buffer.from(value.valueOf(), offsetOrEncoding)
      if (value.length !== undefined) return new Buffer(value)
      if (value.type === 'Buffer' && Array.isArray(value.data)) return new Buffer(value.data)
    }
    const expected = 'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object'
    throw invalidType('first argument', expected, value)
  }

  static alloc(size, fill, encoding) {
    if (!(expectType(size, 'size', 'number') >= 0)) throw outOfRange('size', `>= 0 && <= ${2 ** 53 - 1}`, size)
    const buffer = new Buffer(size)
    return fill === undefined ? buffer : buffer.fill(fill, 0, buffer.length, encoding)
  }

  static allocUnsafe(size) {
    return Buffer.alloc(size)
  }

  static byteLength(value, encoding) {
    if (typeof value === 'string') {
      return (findEncoding(encoding) ?? 'utf8') === 'utf8' ? utf8Length(value) : encode(value, encoding).length
    }
    const view = viewOf(value)
    if (!view) throw invalidType('string', 'of type string or an instance of Buffer or ArrayBuffer', value)
    return view.length
  }

  static compare(left, right) {
    return compare(expectBytes(left, 'buf1'), expectBytes(right, 'buf2'))
  }

  static concat(list, length) {
    if (!Array.isArray(list)) throw invalidType('list', 'an instance of Array', list)
    const total = list.reduce((sum, part, index) => sum + expectBytes(part, `list[${index}]`).length, 0)
    const result = Buffer.alloc(length ?? total)
    let offset = 0
    for (const part of list) offset += Buffer.prototype.copy.call(part, result, offset)
    return result
  }

  static isBuffer(value) {
    return value instanceof Buffer
  }

  static isEncoding(name) {
    return typeof name === 'string' && findEncoding(name) !== undefined
  }

  toString(encoding, start = 0, end = this.length) {
    return decode(this.subarray(Math.max(start, 0), Math.max(end, 0)), encoding)
  }

  toLocaleString(...values) {
    return this.toString(...values)
  }

  toJSON() {
    return { type: 'Buffer', data: Array.from(this) }
  }

  equals(other) {
    return compare(this, expectBytes(other, 'otherBuffer')) === 0
  }

  compare(target, targetStart, targetEnd, start, end) {
    return compare(this.subarray(start, end), expectBytes(target, 'target').subarray(targetStart, targetEnd))
  }

  copy(target, targetStart = 0, start = 0, end = this.length) {
    const room = expectBytes(target, 'target').length - expectInteger(targetStart, 'targetStart')
    if (start < 0 || start > this.length) throw outOfRange('sourceStart', `>= 0 && <= ${this.length}`, start)
    if (room <= 0) return 0
    const part = this.subarray(start, Math.min(end, start + room))
    target.set(part, targetStart)
    return part.length
  }

  slice(start, end) {
    return this.subarray(start, end)
  }

  fill(value, start = 0, end = this.length, encoding = undefined) {
    if (typeof start === 'string') [start, encoding] = [0, start]
    if (typeof end === 'string') [end, encoding] = [this.length, end]
    expectInteger(start, 'offset')
    expectInteger(end, 'end', 0, this.length)
    const pattern = typeof value === 'string' && value !== '' ? encode(value, encoding) : viewOf(value)
    if (!pattern) return super.fill(value, start, end)
    if (pattern.length === 0) throw invalidValue('value', value)
    const range = this.subarray(start, end)
    range.set(pattern.subarray(0, range.length))
    for (let filled = pattern.length; filled < range.length; filled *= 2) range.copyWithin(filled, 0, filled)
    return this
  }

  write(text, offset = 0, length = this.length, encoding = undefined) {
    if (typeof offset === 'string') [offset, encoding] = [0, offset]
    if (typeof length === 'string') [length, encoding] = [this.length, length]
    const bytes = encode(expectType(text, 'string', 'string'), encoding)
    let count = Math.min(bytes.length, length, this.length - expectInteger(offset, 'offset', 0, this.length))
    // No character is written in part.
    if (encodingOf(encoding) === 'utf8') while (count > 0 && (bytes[count] & 0xc0) === 0x80) count--
    if (encodingOf(encoding) === 'utf16le') count -= count % 2
    this.set(bytes.subarray(0, count), offset)
    return count
  }

  indexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, false)
  }

  lastIndexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, true)
  }

  includes(value, offset, encoding) {
    return this.indexOf(value, offset, encoding) !== -1
  }

  swap16() {
    return swap(this, 2)
  }

  swap32() {
    return swap(this, 4)
  }

  swap64() {
    return swap(this, 8)
  }

  [INSPECT]() {
    const shown = this.toString('hex', 0, INSPECT_MAX_BYTES).replace(/..(?!$)/g, '$& ')
    const rest = this.length - INSPECT_MAX_BYTES
    return `<Buffer ${shown}${rest > 0 ? ` ... ${rest} more byte${rest > 1 ? 's' : ''}` : ''}>`
  }
}
Buffer.allocUnsafeSlow = Buffer.allocUnsafe

function define(name, value) {
  for (const spelling of [name, name.replace('UInt', 'Uint')]) {
    Object.defineProperty(Buffer.prototype, spelling, { value, writable: true, configurable: true })
  }
}

function viewAt(buffer, offset, size) {
  if (size > buffer.length) {
    throw coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', 'Attempt to access memory outside buffer bounds')
  }
  if (!(Number.isInteger(offset) && offset >= 0 && offset + size <= buffer.length)) {
    throw outOfRange('offset', `>= 0 and <= ${buffer.length - size}`, offset)
  }
  return new DataView(buffer.buffer, buffer.byteOffset + offset, size)
}

function expectFit(value, size, signed) {
  const half = typeof value === 'bigint' ? 1n << BigInt(size * 8 - 1) : 2 ** (size * 8 - 1)
  const [least, beyond] = signed ? [-half, half] : [0, half + half]
  if (value < least || value >= beyond) throw outOfRange('value', `>= ${least} and <= ${BigInt(beyond) - 1n}`, value)
}

function defineNumber(name, type, size, little) {
  const [get, set] = [DataView.prototype[`get${type}`], DataView.prototype[`set${type}`]]
  define(`read${name}`, function (offset = 0) {
    return get.call(viewAt(this, offset, size), 0, little)
  })
  define(`write${name}`, function (value, offset = 0) {
    if (!type.startsWith('Float')) expectFit(value, size, type.includes('Int'))
    set.call(viewAt(this, offset, size), 0, value, little)
    return offset + size
  })
}

/** Integers of one to six bytes. */
function defineInteger(name, signed, little) {
  define(`read${name}`, function (offset, size) {
    const view = viewAt(this, offset, expectInteger(size, 'byteLength', 1, 6))
    let value = 0
    for (let index = 0; index < size; index++) value = value * 256 + view.getUint8(little ? size - 1 - index : index)
    return signed && value >= 256 ** size / 2 ? value - 256 ** size : value
  })
  define(`write${name}`, function (value, offset, size) {
    const view = viewAt(this, offset, expectInteger(size, 'byteLength', 1, 6))
    expectFit(value, size, signed)
    for (let index = 0; index < size; index++) {
      view.setUint8(little ? index : size - 1 - index, Math.floor(value / 256 ** index))
    }
    return offset + size
  })
}

defineNumber('UInt8', 'Uint8', 1)
defineNumber('Int8', 'Int8', 1)
for (const order of ['LE', 'BE']) {
  const little = order === 'LE'
  for (const type of ['Uint16', 'Int16', 'Uint32', 'Int32', 'BigUint64', 'BigInt64']) {
    defineNumber(type.replace('Uint', 'UInt') + order, type, type.slice(-2) / 8, little)
  }
  defineNumber(`Float${order}`, 'Float32', 4, little)
  defineNumber(`Double${order}`, 'Float64', 8, little)
  defineInteger(`UInt${order}`, false, little)
  defineInteger(`Int${order}`, true, little)
}

module.exports = {
  Buffer,
  get Blob() {
    return require('internal/web/blob').Blob
  },
  INSPECT_MAX_BYTES,
  atob,
  btoa,
  constants: { MAX_LENGTH, MAX_STRING_LENGTH: 2 ** 30 - 1 },
  isAscii: (value) => viewOf(value).every((byte) => byte < 128),
  isUtf8: (value) => isUtf8(viewOf(value)),
  kMaxLength: MAX_LENGTH,
}
