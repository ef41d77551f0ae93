'use strict'

const { apply } = Reflect
const MAX_DELAY_MS = 2 ** 31 - 1

function checkCallback(callback) {
  if (typeof callback === 'function') return
  const received = require('internal/inspect').inspect(callback, { depth: 0 })
  const error = new TypeError(`The "callback" argument must be of type function. Received ${received}`)
  throw Object.assign(error, { code: 'ERR_INVALID_ARG_TYPE' })
}

let lastNumber = 0

class Timeout {
  #callback
  #values
  #delayMs
  #repeats
  #operation = 0
  #number = 0
  #keepsAlive = true

  constructor(callback, delayMs, values, repeats) {
    checkCallback(callback)
    this.#callback = callback
    this.#delayMs = delayMs
    this.#values = values
    this.#repeats = repeats
    this.#start()
  }

  #start() {
    this.#operation = native.wait(this.#delayMs, () => {
      const operation = this.#operation
      try {
        apply(this.#callback, this, this.#values)
      } finally {
        if (this.#repeats && this.#callback && this.#operation === operation) this.#start()
      }
    })
    if (!this.#keepsAlive) this.unref()
  }

  ref() {
    native.keepAlive(this.#operation, (this.#keepsAlive = true))
    return this
  }

  unref() {
    native.keepAlive(this.#operation, (this.#keepsAlive = false))
    return this
  }

  hasRef() {
    return this.#keepsAlive
  }

  refresh() {
    native.cancel(this.#operation)
    if (this.#callback) this.#start()
    return this
  }

  close() {
    native.cancel(this.#operation)
    this.#callback = undefined
    return this
  }

  [Symbol.dispose]() {
    this.close()
  }

  [Symbol.toPrimitive]() {
    this.#number ||= ++lastNumber
    ;(native.run().timers ??= new Map()).set(this.#number, this)
    return this.#number
  }
}

class Immediate extends Timeout {}

function delay(value) {
  const delayMs = Math.trunc(value)
  return delayMs >= 1 && delayMs <= MAX_DELAY_MS ? delayMs : 1
}

function clear(timer) {
  if (timer instanceof Timeout) timer.close()
  else if (typeof timer === 'number' || typeof timer === 'string') native.run().timers?.get(Number(timer))?.close()
}

module.exports = {
  setTimeout: (callback, delayMs, ...values) => new Timeout(callback, delay(delayMs), values, false),
  setInterval: (callback, delayMs, ...values) => new Timeout(callback, delay(delayMs), values, true),
  setImmediate: (callback, ...values) => new Immediate(callback, 0, values, false),
  clearTimeout: (timer) => clear(timer),
  clearInterval: (timer) => clear(timer),
  clearImmediate: (timer) => clear(timer),
  get promises() {
    return require('timers/promises')
  },
}

for (const name of ['setTimeout', 'setImmediate']) {
  const get = () => require('timers/promises')[name]
  Object.defineProperty(module.exports[name], Symbol.for('nodejs.util.promisify.custom'), { get })
}
