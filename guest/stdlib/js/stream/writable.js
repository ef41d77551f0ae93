'use strict'

const { Buffer } = require('buffer')
const { present, toData } = require('internal/bytes')
const { coded } = require('internal/errors')
const { PREPARING, READING, Stream, WRITING, closeIfComplete, finished, limitOf } = require('internal/stream/base')
const { Readable } = require('internal/stream/readable')
const { nextTick } = require('process')

const destroyedError = () => coded(Error, 'ERR_STREAM_DESTROYED', 'Cannot call write after a stream was destroyed')

/** Writes what waits, a chunk at a time. A loop, not a recursion, since most writes complete at once. */
function advance(stream, state) {
  if (state.isAdvancing || stream[PREPARING]) return
  state.isAdvancing = true
  try {
    while (!state.isBusy && !state.corks && !stream.destroyed && state.head < state.queue.length) {
      const { chunk, encoding, size, callback } = state.queue[state.head]
      state.queue[state.head++] = undefined
      if (state.head === state.queue.length) state.queue.length = state.head = 0
      state.isBusy = true
      stream._write(chunk, encoding, (error) => {
        state.isBusy = false
        state.length -= size
        if (callback) nextTick(callback, error ?? null)
        if (error) stream.destroy(error)
        else advance(stream, state)
      })
    }
  } finally {
    state.isAdvancing = false
  }
  if (state.isBusy || state.queue.length > 0 || stream.destroyed) return
  if (state.hasEnded) finish(stream, state)
  else if (state.needsDrain) {
    state.needsDrain = false
    nextTick(() => stream.emit('drain'))
  }
}

function finish(stream, state) {
  state.isBusy = true
  const complete = (error) => {
    if (error || stream.destroyed) return stream.destroy(error)
    state.done = true
    stream.emit('finish')
    closeIfComplete(stream)
  }
  try {
    stream._final((error) => nextTick(complete, error))
  } catch (error) {
    stream.destroy(error)
  }
}

/** Gives a class the writable side, which `Writable` and `Duplex` both have. */
const withWriting = (Base) =>
  class extends Base {
    constructor(options) {
      super(options)
      const objectMode = Boolean(options?.objectMode || options?.writableObjectMode)
      const limit = options?.writableHighWaterMark ?? limitOf(options, objectMode)
      const [encoding, decodes] = [options?.defaultEncoding ?? 'utf8', options?.decodeStrings !== false]
      this[WRITING] = { objectMode, limit, encoding, decodes, queue: [], head: 0, length: 0, corks: 0, done: false }
      this[PREPARING]?.then(() => advance(this, this[WRITING]))
    }

    destroy(error) {
      const state = this[WRITING]
      for (const { callback } of state.queue.splice(state.head))
        if (callback) nextTick(callback, error ?? destroyedError())
      return super.destroy(error)
    }

    get writable() {
      return !this.destroyed && !this[WRITING].hasEnded
    }
    get writableEnded() {
      return this[WRITING].hasEnded === true
    }
    get writableFinished() {
      return this[WRITING].done
    }
    get writableLength() {
      return this[WRITING].length
    }
    get writableNeedDrain() {
      return this[WRITING].needsDrain === true
    }

    _write() {
      throw coded(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'The _write() method is not implemented')
    }

    _final(done) {
      done()
    }

    write(chunk, encoding, callback) {
      const state = this[WRITING]
      if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding]
      encoding ??= state.encoding
      if (chunk === null) throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream')
      if (!state.objectMode && (state.decodes || typeof chunk !== 'string')) {
        chunk = typeof chunk === 'string' ? Buffer.from(chunk, encoding) : present(toData(chunk, encoding, 'chunk'))
        encoding = 'buffer'
      }
      if (!this.writable) {
        const error = state.hasEnded ? coded(Error, 'ERR_STREAM_WRITE_AFTER_END', 'write after end') : destroyedError()
        if (callback) nextTick(callback, error)
        this.destroy(error)
        return false
      }
      const size = state.objectMode ? 1 : chunk.length
      state.length += size
      state.queue.push({ chunk, encoding, size, callback })
      advance(this, state)
      state.needsDrain ||= state.length > 0 && state.length >= state.limit
      return !state.needsDrain && !this.destroyed
    }

    end(...values) {
      const state = this[WRITING]
      const callback = typeof values.at(-1) === 'function' ? values.pop() : undefined
      if (values[0] !== undefined && values[0] !== null) this.write(...values)
      if (callback) {
        const stop = finished(this, { readable: false }, (error) => {
          stop()
          callback(error ?? null)
        })
      }
      Object.assign(state, { hasEnded: true, corks: 0 })
      advance(this, state)
      return this
    }

    cork() {
      this[WRITING].corks++
    }

    uncork() {
      this[WRITING].corks = Math.max(0, this[WRITING].corks - 1)
      advance(this, this[WRITING])
    }

    setDefaultEncoding(encoding) {
      this[WRITING].encoding = encoding
      return this
    }
  }

class Writable extends withWriting(Stream) {
  static [Symbol.hasInstance](value) {
    return this === Writable ? Boolean(value?.[WRITING]) : this.prototype.isPrototypeOf(value)
  }
}

class Duplex extends withWriting(Readable) {}

class Transform extends Duplex {
  /** Lets the next chunk in, once the readable side has room. */
  #resume

  _transform() {
    throw coded(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'The _transform() method is not implemented')
  }

  _flush(done) {
    done()
  }

  _write(chunk, encoding, done) {
    this._transform(chunk, encoding, (error, result) => {
      if (error) return done(error)
      if (result !== undefined && result !== null) this.push(result)
      const { length, limit } = this[READING]
      if (length === 0 || length < limit || this.writableEnded) done()
      else this.#resume = done
    })
  }

  _read() {
    const resume = this.#resume
    this.#resume = undefined
    resume?.()
  }

  _final(done) {
    this._flush((error, result) => {
      if (error) return done(error)
      if (result !== undefined && result !== null) this.push(result)
      this.push(null)
      done()
    })
  }
}

class PassThrough extends Transform {
  _transform(chunk, _encoding, done) {
    done(null, chunk)
  }
}

module.exports = { Duplex, PassThrough, Transform, Writable }
