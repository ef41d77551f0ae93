'use strict'
// `readline` and `readline/promises`, for input that is not a terminal.

const EventEmitter = require('events')
const { coded, invalidType, onAbort } = require('internal/errors')
const { nextTick } = require('process')
const { StringDecoder } = require('string_decoder')

/** How many lines may wait for a `for await` loop before the input is paused. */
const MOST_WAITING = 1024

class Interface extends EventEmitter {
  terminal = false
  closed = false
  #decoder = new StringDecoder()
  /** The pieces of the line that has not ended yet. */
  #partial = []
  #endedInReturn = false
  #questions = []
  #prompt
  #stopReading
  /** Takes many lines at once for a `for await` loop, which spares an event for each. */
  #takeLines

  constructor(inputOrOptions, output) {
    super()
    const options = inputOrOptions?.input ? inputOrOptions : { input: inputOrOptions, output }
    if (typeof options.input?.on !== 'function') throw invalidType('input', 'a readable stream', options.input)
    this.input = options.input
    this.output = options.output
    this.#prompt = options.prompt ?? '> '
    this.input.on('error', (error) => this.emit('error', error))
    // Reading starts with the first listener, so that no line is lost to an `await` before it.
    this.on('newListener', (name) => name === 'line' && this.#start())
    nextTick(() => this.listenerCount('close') > 0 && this.#start())
    if (options.signal) nextTick(() => onAbort(options.signal, () => this.close()))
  }

  #start() {
    if (this.#stopReading || this.closed) return
    const onData = (chunk) => this.write(chunk)
    const onEnd = () => {
      const rest = this.#partial.join('') + this.#decoder.end()
      if (rest !== '') this.#deliver(rest)
      this.close()
    }
    this.#stopReading = () => this.input.off('data', onData).off('end', onEnd).pause()
    this.input.on('data', onData).on('end', onEnd).resume()
    if (this.input.errored && this.input.closed) nextTick(() => this.emit('error', this.input.errored))
    else if (this.input.readableEnded) nextTick(onEnd)
  }

  #deliver(line) {
    if (this.#questions.length > 0) this.#questions.shift()(line)
    else this.emit('line', line)
  }

  write(chunk) {
    let text = this.#decoder.write(chunk)
    if (text === '') return
    if (this.#endedInReturn && text[0] === '\n') text = text.slice(1)
    this.#endedInReturn = text.endsWith('\r')
    const lines = (text.includes('\r') ? text.replaceAll('\r\n', '\n').replaceAll('\r', '\n') : text).split('\n')
    const rest = lines.pop()
    if (lines.length > 0) lines[0] = this.#partial.splice(0).join('') + lines[0]
    this.#partial.push(rest)
    if (this.#takeLines && this.#questions.length === 0 && this.listenerCount('line') === 1) this.#takeLines(lines)
    else for (let index = 0; index < lines.length; index++) this.#deliver(lines[index])
  }

  question(query, ...rest) {
    if (this.closed) throw coded(Error, 'ERR_USE_AFTER_CLOSE', 'readline was closed')
    this.output?.write(query)
    this.#start()
    if (typeof rest.at(-1) !== 'function') return new Promise((resolve) => this.#questions.push(resolve))
    this.#questions.push(rest.at(-1))
  }

  setPrompt(prompt) {
    this.#prompt = prompt
  }

  prompt() {
    this.output?.write(this.#prompt)
  }

  pause() {
    this.input.pause()
    return this
  }

  resume() {
    this.input.resume()
    return this
  }

  close() {
    if (this.closed) return
    this.closed = true
    this.#stopReading?.()
    this.emit('close')
  }

  [Symbol.dispose]() {
    this.close()
  }

  /** Not a generator, which would cost several promises a line. */
  [Symbol.asyncIterator]() {
    let [lines, index, failure, change] = [[], 0]
    const wake = () => {
      change?.resolve()
      change = undefined
    }
    this.#takeLines = (more) => {
      if (lines.length === 0) lines = more
      else for (const line of more) lines.push(line)
      if (lines.length >= MOST_WAITING) this.pause()
      wake()
    }
    const onLine = (line) => this.#takeLines([line])
    const onError = (error) => {
      failure = error
      wake()
    }
    this.on('line', onLine).on('error', onError).on('close', wake)
    const next = () => {
      if (index < lines.length) return Promise.resolve({ value: lines[index++], done: false })
      if (failure) return Promise.reject(failure)
      if (this.closed) return Promise.resolve({ value: undefined, done: true })
      lines.length = index = 0
      this.resume()
      return (change ??= Promise.withResolvers()).promise.then(next)
    }
    const stop = async () => {
      this.close()
      return { value: undefined, done: true }
    }
    const iterator = { next, return: stop, [Symbol.asyncIterator]: () => iterator }
    return iterator
  }
}

module.exports = { Interface, createInterface: (input, output) => new Interface(input, output) }
module.exports.promises = module.exports
