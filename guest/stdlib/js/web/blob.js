'use strict'

const { Buffer } = require('buffer')
const { encode, viewOf } = require('internal/bytes')
const { INSPECT } = require('internal/errors')
const { TextDecoder } = require('internal/web/encoding')

/** The content of a `Blob`, or `undefined` for any other object. */
let bytesOfBlob

class Blob {
  #bytes
  #type

  static {
    bytesOfBlob = (object) => (#bytes in object ? object.#bytes : undefined)
  }

  constructor(parts = [], options = undefined) {
    const bytesOf = (part) => (part instanceof Blob ? part.#bytes : (viewOf(part) ?? encode(`${part}`)))
    this.#bytes = Buffer.concat(Array.from(parts, bytesOf))
    this.#type = `${options?.type ?? ''}`.toLowerCase()
  }

  get size() {
    return this.#bytes.length
  }

  get type() {
    return this.#type
  }

  slice(start, end, type) {
    return new Blob([this.#bytes.subarray(start, end)], { type })
  }

  async bytes() {
    return new Uint8Array(this.#bytes)
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer
  }

  async text() {
    return new TextDecoder().decode(this.#bytes)
  }

  get [Symbol.toStringTag]() {
    return 'Blob'
  }

  [INSPECT]() {
    return `Blob { size: ${this.size}, type: '${this.type}' }`
  }
}

module.exports = { Blob, bytesOfBlob }
