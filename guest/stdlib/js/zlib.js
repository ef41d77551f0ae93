'use strict'
// `zlib`: gzip and deflate. A stream holds its input until that ends, and then converts it as a whole.

const { Buffer } = require('buffer')
const { present, toData, viewOf } = require('internal/bytes')
const { coded, expectInteger, unsupported } = require('internal/errors')

const CHUNK_BYTES = 65536

function convert(method, input, options) {
  const { level = -1, maxOutputLength = Infinity, chunkSize: _chunkSize, ...others } = options ?? {}
  const unknown = Object.keys(others).find((name) => others[name] !== undefined)
  if (unknown) throw unsupported(`The zlib option ${unknown}`, 'it has level and maxOutputLength')
  expectInteger(level, 'options.level', -1, 9)
  const data = toData(input, undefined, 'buffer')
  const chosen = method === 'unzip' ? (viewOf(data)?.[0] === 0x1f ? 'gunzip' : 'inflate') : method
  let output
  try {
    output = native.convert(chosen, data, level < 0 ? 6 : level, maxOutputLength + 1)
  } catch (error) {
    throw coded(Error, /end of file|incomplete/.test(error.message) ? 'Z_BUF_ERROR' : 'Z_DATA_ERROR', error.message)
  }
  if (output.length <= maxOutputLength) return present(output)
  throw coded(RangeError, 'ERR_BUFFER_TOO_LARGE', `Cannot create a Buffer larger than ${maxOutputLength} bytes`)
}

function createStream(method, options) {
  const chunks = []
  return new (require('stream').Transform)({
    transform(chunk, _encoding, done) {
      chunks.push(chunk)
      done()
    },
    flush(done) {
      const output = convert(method, Buffer.concat(chunks.splice(0)), options)
      for (let start = 0; start < output.length; start += CHUNK_BYTES)
        this.push(output.subarray(start, start + CHUNK_BYTES))
      done()
    },
  })
}

for (const method of ['gzip', 'gunzip', 'deflate', 'inflate', 'deflateRaw', 'inflateRaw', 'unzip']) {
  exports[`${method}Sync`] = (input, options) => convert(method, input, options)
  exports[method] = require('util').callbackify(async (input, options) => convert(method, input, options))
  exports[`create${method[0].toUpperCase()}${method.slice(1)}`] = (options) => createStream(method, options)
}

exports.constants = { Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1 }
exports.crc32 = (data, start) => {
  if (start) throw unsupported('The second argument of zlib.crc32')
  return native.crc32(toData(data))
}
