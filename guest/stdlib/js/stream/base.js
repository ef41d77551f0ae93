'use strict'
// What readable and writable streams share: how they fail, close, and tell that they are done.

const EventEmitter = require('events')
const { AS_STREAM, coded, onAbort, unsupported } = require('internal/errors')
const { nextTick } = require('process')

/** The keys of a stream's states. It has one for each of its sides. */
const READING = Symbol('reading')
const WRITING = Symbol('writing')

/** A promise while a stream's `_construct` is at work, during which it neither reads nor writes. */
const PREPARING = Symbol('preparing')

const prematureClose = () => coded(Error, 'ERR_STREAM_PREMATURE_CLOSE', 'Premature close')

class Stream extends EventEmitter {
  destroyed = false
  closed = false
  errored = null

  constructor(options) {
    super()
    for (const name of ['construct', 'read', 'write', 'final', 'destroy', 'transform', 'flush']) {
      if (typeof options?.[name] === 'function') this[`_${name}`] = options[name]
    }
    for (const name of ['autoDestroy', 'emitClose', 'allowHalfOpen', 'readable', 'writable']) {
      if (options?.[name] === false) throw unsupported(`The stream option ${name}: false`)
    }
    if (this._construct) {
      const { promise, resolve } = Promise.withResolvers()
      this[PREPARING] = promise
      const done = (error) => {
        this[PREPARING] = undefined
        if (error) this.destroy(error)
        resolve()
      }
      nextTick(() => this._construct(done))
    }
    if (options?.signal)
      nextTick(() =>
        this.once(
          'close',
          onAbort(options.signal, (error) => this.destroy(error)),
        ),
      )
  }

  _destroy(error, done) {
    done(error)
  }

  destroy(error) {
    if (this.destroyed) return this
    this.destroyed = true
    this.errored = error ?? null
    this._destroy(this.errored, (failure) => {
      this.errored ??= failure ?? null
      nextTick(() => {
        this.closed = true
        if (failure) this.emit('error', failure)
        this.emit('close')
      })
    })
    return this
  }

  async [Symbol.asyncDispose]() {
    this.destroy()
  }
}

const isComplete = (stream, reads = true, writes = true) =>
  (!reads || stream[READING]?.done !== false) && (!writes || stream[WRITING]?.done !== false)

function closeIfComplete(stream) {
  if (isComplete(stream)) stream.destroy()
}

/** Calls back once, when the chosen sides of a stream are done or it has failed. Returns a function that stops waiting. */
function finished(source, options, callback) {
  const stream = source[AS_STREAM] ?? source
  if (typeof options === 'function') [options, callback] = [undefined, options]
  let isSettled = false
  const settle = (error) => {
    if (isSettled) return
    isSettled = true
    callback(error ?? undefined)
  }
  const check = () => {
    const complete = isComplete(stream, options?.readable, options?.writable)
    if (stream.closed) settle(stream.errored ?? (complete ? undefined : prematureClose()))
    // A stream that is complete on both sides is about to close, which may still fail.
    else if (complete && !isComplete(stream)) settle()
  }
  const listeners = Object.entries({ end: check, finish: check, close: check, error: settle })
  for (const [name, listener] of listeners) stream.on(name, listener)
  const stopWaiting = onAbort(options?.signal, settle)
  nextTick(check)
  return () => {
    stopWaiting()
    for (const [name, listener] of listeners) stream.off(name, listener)
  }
}

const limitOf = (options, objectMode) => options?.highWaterMark ?? (objectMode ? 16 : 65536)

module.exports = { PREPARING, READING, Stream, WRITING, closeIfComplete, finished, limitOf, prematureClose }
