'use strict'
// `crypto`. The global is this module too, since models call `crypto.createHash` as readily as `crypto.subtle`.

const { bytesOf, present, toData } = require('internal/bytes')
const { HASHES, createHasher, digest, fillRandom, isSame, randomUUID } = require('internal/crypto/primitives')
const { AS_STREAM, coded, expectInteger, expectType, invalidType, outOfRange, unsupported } = require('internal/errors')

class Hash {
  #hasher
  #stream

  constructor(algorithm, key) {
    this.#hasher = createHasher(expectType(algorithm, 'algorithm', 'string'), key)
  }

  #unfinished() {
    if (!this.#hasher) throw coded(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called')
    return this.#hasher
  }

  update(data, encoding) {
    this.#unfinished().update(toData(data, encoding))
    return this
  }

  digest(encoding) {
    const result = this.#unfinished().digest()
    this.#hasher = undefined
    return present(result, encoding)
  }

  /** A hash is also a stream, whose only output is the digest. Few are used so, and it is made only for those. */
  get [AS_STREAM]() {
    return (this.#stream ??= new (require('stream').Transform)({
      transform: (chunk, _encoding, done) => done(null, void this.update(chunk)),
      flush: (done) => done(null, this.#unfinished().digest()),
    }))
  }
}

for (const name of ['write', 'end', 'read', 'on', 'once', 'off', 'pipe', 'setEncoding', Symbol.asyncIterator]) {
  Hash.prototype[name] = function (...values) {
    const result = this[AS_STREAM][name](...values)
    return result === this[AS_STREAM] ? this : result
  }
}

/** Gives a function an optional callback, through which it then answers. */
const withCallback =
  (operation) =>
  (...values) => {
    if (typeof values.at(-1) !== 'function') return operation(...values)
    require('timers').setImmediate(values.pop(), null, operation(...values))
  }

function randomInt(...bounds) {
  const [least, beyond] = bounds.length > 1 ? bounds : [0, bounds[0]]
  if (!Number.isSafeInteger(least)) throw invalidType('min', 'a safe integer', least)
  if (!Number.isSafeInteger(beyond)) throw invalidType('max', 'a safe integer', beyond)
  if (beyond <= least) throw outOfRange('max', `greater than the value of "min" (${least})`, beyond)
  const range = expectInteger(beyond - least, 'max - min', 1, 2 ** 48 - 1)
  for (;;) {
    const value = fillRandom(new Uint8Array(6)).reduce((sum, byte) => sum * 256 + byte)
    // Values in the last, partial round would favour low results.
    if (value < 2 ** 48 - (2 ** 48 % range)) return least + (value % range)
  }
}

function randomFillSync(target, offset = 0, size = undefined) {
  const unit = target?.BYTES_PER_ELEMENT ?? 1
  const bytes = bytesOf(target, 'buf')
  const rest = bytes.subarray(expectInteger(offset * unit, 'offset', 0, bytes.length))
  fillRandom(size === undefined ? rest : rest.subarray(0, expectInteger(size * unit, 'size', 0, rest.length)))
  return target
}

function getRandomValues(target) {
  if (!/^(Big)?(Int|Uint)/.test(target?.[Symbol.toStringTag])) {
    throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError')
  }
  if (target.byteLength > 65536)
    throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError')
  return randomFillSync(target)
}

function timingSafeEqual(left, right) {
  const [first, second] = [bytesOf(left, 'buf1'), bytesOf(right, 'buf2')]
  if (first.length === second.length) return isSame(first, second)
  throw coded(RangeError, 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length')
}

const crypto = {
  Hash,
  createHash: (algorithm) => new Hash(algorithm, undefined),
  createHmac: (algorithm, key, options) => new Hash(algorithm, toData(key, options?.encoding, 'key')),
  getHashes: () => [...HASHES],
  getRandomValues,
  hash: (algorithm, data, encoding = 'hex') =>
    present(digest(algorithm, toData(data)), encoding.outputEncoding ?? encoding),
  randomBytes: withCallback((size) => present(fillRandom(new Uint8Array(expectInteger(size, 'size', 0, 2 ** 31 - 1))))),
  randomFill: withCallback(randomFillSync),
  randomFillSync,
  randomInt: withCallback(randomInt),
  randomUUID,
  subtle: require('internal/crypto/subtle'),
  timingSafeEqual,
}

const MISSING =
  'createCipheriv createDecipheriv createSign createVerify generateKeyPairSync pbkdf2 pbkdf2Sync scrypt scryptSync'
for (const name of MISSING.split(' ')) {
  crypto[name] = () => {
    throw unsupported(`crypto.${name}`, 'it has hashes, HMAC and random values')
  }
}

module.exports = Object.defineProperty(Object.assign(crypto, { webcrypto: crypto }), 'crypto', { value: crypto })
