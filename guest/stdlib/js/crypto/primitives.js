'use strict'
// What Node's `crypto` and the web's have in common.

const { decode } = require('internal/bytes')

const HASHES = ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']

/** `update` takes a `Uint8Array` or a string, and `digest` gives a `Uint8Array`. With a key, it is an HMAC. */
function createHasher(algorithm, key) {
  const feed = native.createHasher(algorithm.toLowerCase().replace(/^(rsa-)?sha-?/, 'sha'), key)
  if (!feed) throw new Error(`Digest method not supported: ${algorithm}. This sandbox has ${HASHES.join(', ')}`)
  return { update: feed, digest: () => feed(undefined) }
}

function digest(algorithm, data, key) {
  const hasher = createHasher(algorithm, key)
  hasher.update(data)
  return hasher.digest()
}

function fillRandom(bytes) {
  for (let offset = 0; offset < bytes.length;) {
    const part = native.randomBytes(bytes.length - offset)
    bytes.set(part, offset)
    offset += part.length
  }
  return bytes
}

function randomUUID() {
  const bytes = native.randomBytes(16)
  bytes[6] = (bytes[6] & 0x0f) | 0x40
  bytes[8] = (bytes[8] & 0x3f) | 0x80
  const hex = decode(bytes, 'hex')
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`
}

/** Takes as long wherever the first difference is. */
function isSame(left, right) {
  return left.length === right.length && left.reduce((bits, byte, index) => bits | (byte ^ right[index]), 0) === 0
}

module.exports = { HASHES, createHasher, digest, fillRandom, isSame, randomUUID }
