'use strict'

const { Buffer } = require('buffer')
const { encodingOf, toData, present } = require('internal/bytes')
const { coded, invalidType, onAbort } = require('internal/errors')
const { PREPARING, READING, Stream, closeIfComplete, finished, limitOf } = require('internal/stream/base')
const { nextTick } = require('process')
const { StringDecoder } = require('string_decoder')

const sizeOf = (state, chunk) => (state.objectMode ? 1 : chunk.length)

function enqueue(state, chunk) {
  if (sizeOf(state, chunk) === 0) return
  state.chunks.push(chunk)
  state.length += sizeOf(state, chunk)
}

function dequeue(state) {
  const chunk = state.chunks[state.head++]
  if (state.head * 2 >= state.chunks.length) [state.chunks, state.head] = [state.chunks.slice(state.head), 0]
  state.length -= sizeOf(state, chunk)
  return chunk
}

/** Asks the source for more, unless it has been asked already or enough is waiting. */
function refill(stream, state, wanted = state.limit) {
  if (stream[PREPARING]) return false
  if (state.isAsking || state.hasEnded || stream.destroyed || (state.length > 0 && state.length >= wanted)) return false
  state.isAsking = true
  try {
    stream._read(state.limit)
  } catch (error) {
    stream.destroy(error)
  }
  return !state.isAsking
}

/** Hands out all that can be, in the way that the stream's consumer has chosen. */
function advance(stream, state) {
  state.isScheduled = false
  if (state.flowing) {
    while (state.flowing && !stream.destroyed && (state.length > 0 || refill(stream, state))) {
      if (state.length > 0) stream.emit('data', dequeue(state))
    }
  } else if (stream.listenerCount('readable') > 0) {
    while (state.length === 0 && refill(stream, state));
    if (state.hasNews && !stream.destroyed && (state.length > 0 || state.hasEnded)) {
      state.hasNews = false
      stream.emit('readable')
    }
  }
  if (state.hasEnded && state.length === 0 && state.isConsumed && !state.done && !stream.destroyed) {
    state.done = true
    stream.emit('end')
    closeIfComplete(stream)
  }
}

function schedule(stream) {
  const state = stream[READING]
  if (state.isScheduled) return
  state.isScheduled = true
  nextTick(advance, stream, state)
}

const isStandardOutput = (target) => target === require('process').stdout || target === require('process').stderr

class Readable extends Stream {
  constructor(options) {
    super(options)
    const objectMode = Boolean(options?.objectMode || options?.readableObjectMode)
    const limit = options?.readableHighWaterMark ?? limitOf(options, objectMode)
    this[READING] = { objectMode, limit, chunks: [], head: 0, length: 0, flowing: null, done: false, pipes: new Map() }
    this[PREPARING]?.then(() => schedule(this))
    if (options?.encoding) this.setEncoding(options.encoding)
    Stream.prototype.on.call(this, 'newListener', (name) => {
      if (name === 'data' && this[READING].flowing === null) this.resume()
      if (name === 'readable') {
        Object.assign(this[READING], { flowing: false, hasNews: true })
        schedule(this)
      }
    })
  }

  static from(source, options) {
    const iterable = typeof source === 'string' || source instanceof Uint8Array ? [source] : source
    const iterator = iterable?.[Symbol.asyncIterator]?.() ?? iterable?.[Symbol.iterator]?.()
    if (!iterator) throw invalidType('iterable', 'an instance of Iterable', source)
    const pull = async (stream) => {
      const { done, value } = await iterator.next()
      if (value === null && !done)
        throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream')
      stream.push(done ? null : await value)
      // As in Node, a consumer that throws fails this stream, and so its pipeline.
      if (!done && stream.readableFlowing) advance(stream, stream[READING])
    }
    return new Readable({
      objectMode: true,
      highWaterMark: 1,
      ...options,
      read() {
        pull(this).catch((error) => this.destroy(error))
      },
      destroy(error, done) {
        // A source that is busy may be waiting for what never comes, and would answer `return` only afterwards.
        const closing = Promise.try(() => iterator.return?.()).catch((failure) => (error ??= failure))
        if (this[READING].isAsking) done(error)
        else closing.then(() => done(error))
      },
    })
  }

  get readable() {
    return !this.destroyed && !this[READING].done
  }
  get readableEnded() {
    return this[READING].done
  }
  get readableFlowing() {
    return this[READING].flowing
  }
  get readableLength() {
    return this[READING].length
  }
  get readableObjectMode() {
    return this[READING].objectMode
  }
  get readableHighWaterMark() {
    return this[READING].limit
  }

  _read() {
    throw coded(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'The _read() method is not implemented')
  }

  setEncoding(encoding) {
    const state = this[READING]
    const waiting = state.chunks.slice(state.head)
    Object.assign(state, { decoder: new StringDecoder(encoding), chunks: [], head: 0, length: 0 })
    for (const chunk of waiting) enqueue(state, state.decoder.write(chunk))
    return this
  }

  push(chunk, encoding) {
    const state = this[READING]
    state.isAsking = false
    state.hasNews = true
    if (chunk === null) {
      const rest = state.decoder?.end()
      if (rest) enqueue(state, rest)
      state.hasEnded = true
    } else if (state.hasEnded) {
      this.destroy(coded(Error, 'ERR_STREAM_PUSH_AFTER_EOF', 'stream.push() after EOF'))
    } else if (state.objectMode) enqueue(state, chunk)
    else if (typeof chunk === 'string' && state.decoder?.encoding === encodingOf(encoding)) enqueue(state, chunk)
    else if (chunk !== undefined) {
      const bytes = typeof chunk === 'string' ? Buffer.from(chunk, encoding) : present(toData(chunk, encoding, 'chunk'))
      enqueue(state, state.decoder?.write(bytes) ?? bytes)
    }
    schedule(this)
    return !state.hasEnded && state.length < state.limit
  }

  unshift(given, encoding) {
    const state = this[READING]
    let chunk = given
    if (!state.objectMode && typeof given === 'string' && !state.decoder) chunk = Buffer.from(given, encoding)
    else if (!state.objectMode && typeof given !== 'string')
      chunk = present(toData(given, encoding, 'chunk'), state.decoder?.encoding)
    state.chunks.splice(state.head, 0, chunk)
    state.length += sizeOf(state, chunk)
    schedule(this)
  }

  read(size) {
    const state = this[READING]
    const wanted = state.objectMode ? 1 : size
    state.isConsumed = true
    while (state.length < (wanted || 1) && refill(this, state, wanted));
    schedule(this)
    if (state.length === 0 || size === 0 || this.destroyed || (state.length < wanted && !state.hasEnded)) return null
    let result = dequeue(state)
    if (!state.objectMode) {
      const parts = [result]
      for (let length = result.length; state.length > 0 && !(length >= size); length += parts.at(-1).length) {
        parts.push(dequeue(state))
      }
      if (parts.length > 1) result = state.decoder ? parts.join('') : Buffer.concat(parts)
      if (result.length > size) {
        this.unshift(result.slice(size))
        result = result.slice(0, size)
      }
    }
    this.emit('data', result)
    return result
  }

  pause() {
    if (this[READING].flowing !== false) this.emit('pause')
    this[READING].flowing = false
    return this
  }

  resume() {
    if (!this[READING].flowing) nextTick(() => this.emit('resume'))
    Object.assign(this[READING], { flowing: true, isConsumed: true })
    schedule(this)
    return this
  }

  isPaused() {
    return this[READING].flowing === false
  }

  pipe(target, options) {
    const onData = (chunk) => {
      if (target.write(chunk) !== false) return
      this.pause()
      target.once('drain', () => this.resume())
    }
    const onEnd = () => options?.end === false || isStandardOutput(target) || target.end()
    this[READING].pipes.set(target, () => this.off('data', onData).off('end', onEnd))
    if (this[READING].done) nextTick(onEnd)
    if (target instanceof Stream) target.once('close', () => this.unpipe(target)).emit('pipe', this)
    this.on('data', onData).once('end', onEnd).resume()
    return target
  }

  unpipe(target) {
    const { pipes } = this[READING]
    for (const piped of target ? [target] : [...pipes.keys()]) {
      pipes.get(piped)?.()
      pipes.delete(piped)
    }
    return pipes.size === 0 ? this.pause() : this
  }

  async *iterator(options) {
    let [wake, outcome] = []
    const onReadable = () => wake?.()
    this.on('readable', onReadable)
    finished(this, { writable: false }, (error) => {
      outcome = { error }
      wake?.()
    })
    try {
      for (;;) {
        const chunk = this.read()
        if (chunk !== null) yield chunk
        else if (outcome?.error) throw outcome.error
        else if (outcome) return
        else await new Promise((resolve) => (wake = resolve))
      }
    } finally {
      this.off('readable', onReadable)
      if (!outcome && options?.destroyOnReturn !== false) this.destroy()
    }
  }

  [Symbol.asyncIterator]() {
    return this.iterator()
  }

  toArray(options) {
    return Array.fromAsync(chunksOf(this, options))
  }

  async forEach(action, options) {
    for await (const _result of operators.map(chunksOf(this, options), action, options));
  }

  async reduce(combine, ...rest) {
    const total = rest.slice(0, 1)
    for await (const chunk of chunksOf(this, rest[1]))
      total[0] = total.length > 0 ? await combine(total[0], chunk) : chunk
    if (total.length > 0) return total[0]
    throw coded(TypeError, 'ERR_MISSING_ARGS', 'Reduce of an empty stream requires an initial value')
  }

  async find(test, options) {
    for await (const chunk of chunksOf(this, options)) if (await test(chunk)) return chunk
  }

  async some(test, options) {
    for await (const chunk of chunksOf(this, options)) if (await test(chunk)) return true
    return false
  }

  async every(test, options) {
    return !(await this.some(async (chunk) => !(await test(chunk)), options))
  }
}

/** A stream that fails once the signal among an operator's options aborts. */
function chunksOf(stream, options) {
  if (options?.signal)
    finished(
      stream,
      onAbort(options.signal, (error) => stream.destroy(error)),
    )
  return stream
}

/** The methods that make one stream from another. */
const operators = {
  async *map(source, change, { concurrency = 1 } = {}) {
    const running = []
    for await (const chunk of source) {
      running.push(Promise.try(change, chunk))
      // A failure is reported when its turn comes.
      running.at(-1).catch(() => {})
      if (running.length >= concurrency) yield running.shift()
    }
    yield* running
  },
  async *filter(source, test, options) {
    yield* operators.flatMap(source, async (chunk) => ((await test(chunk)) ? [chunk] : []), options)
  },
  async *flatMap(source, change, options) {
    for await (const chunks of operators.map(source, change, options)) yield* chunks
  },
  async *drop(source, count) {
    for await (const chunk of source) if (count-- <= 0) yield chunk
  },
  async *take(source, count) {
    if (count <= 0) return
    for await (const chunk of source) {
      yield chunk
      if (--count <= 0) return
    }
  },
}
for (const [name, operator] of Object.entries(operators)) {
  Readable.prototype[name] = function (...values) {
    return Readable.from(operator(chunksOf(this, values[1]), ...values))
  }
}

module.exports = { Readable, isStandardOutput }
