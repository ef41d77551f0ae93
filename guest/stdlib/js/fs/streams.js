'use strict'

const { present, toData } = require('internal/bytes')
const { expectInteger } = require('internal/errors')
const { optionsOf, pathOf } = require('internal/fs/calls')
const { operations, readBytes, writeData } = require('internal/fs/descriptors')
const { Readable, Writable } = require('stream')
const { nextTick } = require('process')

/** Opens a stream's file, and returns the function that closes it. A failure becomes the stream's error. */
function open(stream, path, { fd, flags, mode, autoClose = true }, usualFlags) {
  if (fd === undefined || fd === null) stream.path = pathOf(path)
  try {
    stream.fd = fd?.fd ?? fd ?? operations.openSync(path, flags ?? usualFlags, mode)
  } catch (error) {
    stream.destroy(error)
    return () => {}
  }
  if (stream.path !== undefined) {
    nextTick(() => {
      stream.emit('open', stream.fd)
      stream.emit('ready')
    })
  }
  return () => autoClose && (typeof fd === 'object' && fd ? fd.close() : operations.closeSync(stream.fd))
}

class ReadStream extends Readable {
  bytesRead = 0
  #start
  #length
  #close

  constructor(path, optionsOrEncoding) {
    const options = optionsOf(optionsOrEncoding)
    const { start, end = Infinity, highWaterMark, encoding, signal } = options
    super({ highWaterMark, encoding, signal })
    this.#start = start === undefined ? undefined : expectInteger(start, 'start')
    this.#length = end === Infinity ? end : expectInteger(end, 'end', start) + 1 - (start ?? 0)
    this.#close = open(this, path, options, 'r')
  }

  _read(size) {
    const position = this.#start === undefined ? undefined : this.#start + this.bytesRead
    const bytes = readBytes(this.fd, Math.min(size, this.#length - this.bytesRead), position)
    this.bytesRead += bytes.length
    this.push(bytes.length > 0 ? present(bytes) : null)
  }

  _destroy(error, done) {
    this.#close?.()
    done(error)
  }

  close(callback) {
    if (callback) this.once('close', callback)
    this.destroy()
  }
}

class WriteStream extends Writable {
  bytesWritten = 0
  #start
  #close

  constructor(path, optionsOrEncoding) {
    const options = optionsOf(optionsOrEncoding)
    const { start, highWaterMark, encoding, signal } = options
    super({ highWaterMark, defaultEncoding: encoding, decodeStrings: false, signal })
    this.#start = start === undefined ? undefined : expectInteger(start, 'start')
    this.#close = open(this, path, options, 'w')
  }

  _write(chunk, encoding, done) {
    const position = this.#start === undefined ? undefined : this.#start + this.bytesWritten
    try {
      this.bytesWritten += writeData(this.fd, toData(chunk, encoding), position)
    } catch (error) {
      return done(error)
    }
    done()
  }

  _destroy(error, done) {
    this.#close?.()
    done(error)
  }

  close(callback) {
    if (callback) this.once('close', callback)
    this.end()
  }
}

module.exports = { ReadStream, WriteStream }
