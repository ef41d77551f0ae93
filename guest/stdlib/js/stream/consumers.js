'use strict'

const { Buffer } = require('buffer')

async function buffer(stream) {
  return Buffer.concat(
    await Array.fromAsync(stream, (chunk) => (chunk instanceof Uint8Array ? chunk : Buffer.from(chunk))),
  )
}

const text = async (stream) => new (require('internal/web/encoding').TextDecoder)().decode(await buffer(stream))

module.exports = {
  arrayBuffer: async (stream) => (await buffer(stream)).buffer,
  buffer,
  json: async (stream) => JSON.parse(await text(stream)),
  text,
}
