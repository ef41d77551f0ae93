'use strict'
// `crypto.subtle`: digests, and HMAC with raw keys.

const { bytesOf } = require('internal/bytes')
const { digest, fillRandom, isSame } = require('internal/crypto/primitives')
const { invalidType } = require('internal/errors')

const secrets = new WeakMap()

const nameOf = (algorithm) => `${algorithm?.name ?? algorithm}`.toUpperCase()

function refuse(what) {
  const offer = 'crypto.subtle here has SHA-1, SHA-256, SHA-384, SHA-512, and HMAC with raw keys'
  throw new DOMException(`${what} is not supported: ${offer}`, 'NotSupportedError')
}

function hashOf(algorithm) {
  const name = nameOf(algorithm)
  return /^SHA-(1|256|384|512)$/.test(name) ? name : refuse(name)
}

class CryptoKey {
  constructor(secret, algorithm, extractable, usages) {
    if (nameOf(algorithm) !== 'HMAC') refuse(nameOf(algorithm))
    if (secret.length === 0) throw new DOMException('Zero-length key is not supported', 'DataError')
    this.type = 'secret'
    this.extractable = extractable
    this.algorithm = { name: 'HMAC', hash: { name: hashOf(algorithm.hash) }, length: secret.length * 8 }
    this.usages = [...usages]
    secrets.set(this, secret.slice())
  }
}

function authenticate(usage, algorithm, key, data) {
  if (nameOf(algorithm) !== 'HMAC') refuse(nameOf(algorithm))
  if (!secrets.has(key)) throw invalidType('key', 'an instance of CryptoKey', key)
  if (!key.usages.includes(usage)) throw new DOMException(`Unable to use this key to ${usage}`, 'InvalidAccessError')
  return digest(key.algorithm.hash.name, bytesOf(data), secrets.get(key))
}

module.exports = {
  digest: async (algorithm, data) => digest(hashOf(algorithm), bytesOf(data)).buffer,
  sign: async (algorithm, key, data) => authenticate('sign', algorithm, key, data).buffer,
  verify: async (algorithm, key, signature, data) =>
    isSame(authenticate('verify', algorithm, key, data), bytesOf(signature, 'signature')),
  async importKey(format, data, ...rest) {
    return format === 'raw' ? new CryptoKey(bytesOf(data, 'keyData'), ...rest) : refuse(`The key format ${format}`)
  },
  async exportKey(format, key) {
    if (!key.extractable) throw new DOMException('key is not extractable', 'InvalidAccessError')
    return format === 'raw' ? secrets.get(key).slice().buffer : refuse(`The key format ${format}`)
  },
  async generateKey(algorithm, ...rest) {
    const bits = algorithm.length ?? (/384|512/.test(nameOf(algorithm.hash)) ? 1024 : 512)
    return new CryptoKey(fillRandom(new Uint8Array(bits / 8)), algorithm, ...rest)
  },
}
for (const name of ['encrypt', 'decrypt', 'deriveBits', 'deriveKey', 'wrapKey', 'unwrapKey']) {
  module.exports[name] = async () => refuse(name)
}
