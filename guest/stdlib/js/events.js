'use strict'

const { coded, expectType, onAbort } = require('internal/errors')

const LISTENERS = Symbol('listeners')
const LIMIT = Symbol('limit')

/** A function, not a class, so that `EventEmitter.call(this)` works. */
function EventEmitter() {}

/** Each list is replaced, never changed, so that an `emit` in progress keeps the one that it started with. */
function tableOf(emitter) {
  if (!Object.hasOwn(emitter, LISTENERS)) Object.defineProperty(emitter, LISTENERS, { value: new Map() })
  return emitter[LISTENERS]
}

const entriesOf = (emitter, name) => emitter[LISTENERS]?.get(name) ?? []

function add(emitter, name, listener, once, first) {
  expectType(listener, 'listener', 'function')
  emitter.emit('newListener', name, listener)
  const [entry, others] = [{ listener, once }, entriesOf(emitter, name)]
  tableOf(emitter).set(name, first ? [entry, ...others] : [...others, entry])
  return emitter
}

function remove(emitter, name, entry) {
  const others = entriesOf(emitter, name).filter((other) => other !== entry)
  if (others.length > 0) tableOf(emitter).set(name, others)
  else tableOf(emitter).delete(name)
  emitter.emit('removeListener', name, entry.listener)
}

Object.assign(EventEmitter.prototype, {
  on(name, listener) {
    return add(this, name, listener, false, false)
  },
  once(name, listener) {
    return add(this, name, listener, true, false)
  },
  prependListener(name, listener) {
    return add(this, name, listener, false, true)
  },
  prependOnceListener(name, listener) {
    return add(this, name, listener, true, true)
  },
  off(name, listener) {
    expectType(listener, 'listener', 'function')
    const entry = entriesOf(this, name).findLast((candidate) => candidate.listener === listener)
    if (entry) remove(this, name, entry)
    return this
  },
  removeAllListeners(...names) {
    for (const name of names.length > 0 ? names : this.eventNames()) {
      for (const entry of entriesOf(this, name).toReversed()) remove(this, name, entry)
    }
    return this
  },
  emit(name, ...values) {
    const entries = this[LISTENERS]?.get(name)
    if (entries === undefined) {
      if (name !== 'error') return false
      if (values[0] instanceof Error) throw values[0]
      throw coded(Error, 'ERR_UNHANDLED_ERROR', `Unhandled error. (${require('internal/inspect').inspect(values[0])})`)
    }
    for (let index = 0; index < entries.length; index++) {
      const entry = entries[index]
      if (entry.once) {
        if (entry.fired) continue
        entry.fired = true
        remove(this, name, entry)
      }
      entry.listener.apply(this, values)
    }
    return true
  },
  listeners(name) {
    return entriesOf(this, name).map((entry) => entry.listener)
  },
  listenerCount(name, listener) {
    return entriesOf(this, name).filter((entry) => !listener || entry.listener === listener).length
  },
  eventNames() {
    return [...tableOf(this).keys()]
  },
  setMaxListeners(count) {
    return Object.defineProperty(this, LIMIT, { value: count, configurable: true })
  },
  getMaxListeners() {
    return this[LIMIT] ?? EventEmitter.defaultMaxListeners
  },
})
const { on: addListener, off: removeListener, listeners: rawListeners } = EventEmitter.prototype
Object.assign(EventEmitter.prototype, { addListener, removeListener, rawListeners })

/** Listens on an emitter or an `EventTarget`, and returns the function that stops it. */
function listen(source, name, onValues, onError, signal) {
  const listener = (...values) => onValues(values)
  const stops = []
  if (typeof source.on === 'function') {
    source.on(name, listener)
    if (name !== 'error') source.on('error', onError)
    stops.push(() => source.off(name, listener).off('error', onError))
  } else {
    source.addEventListener(name, listener)
    stops.push(() => source.removeEventListener(name, listener))
  }
  stops.push(onAbort(signal, onError))
  return () => stops.forEach((stop) => stop())
}

async function once(source, name, options) {
  const { promise, resolve, reject } = Promise.withResolvers()
  const stop = listen(source, name, resolve, reject, options?.signal)
  try {
    return await promise
  } finally {
    stop()
  }
}

function on(source, name, options) {
  let [queue, failure, closed, wake] = [[]]
  const fail = (error) => {
    failure ??= { error }
    wake?.()
  }
  const take = (values) => {
    queue.push(values)
    wake?.()
  }
  const close = () => {
    closed = true
    wake?.()
  }
  const stops = (options?.close ?? []).map((ending) => listen(source, ending, close, fail))
  stops.push(listen(source, name, take, fail, options?.signal))
  return (async function* () {
    try {
      for (;;) {
        if (queue.length > 0) yield* queue.splice(0)
        else if (failure) throw failure.error
        else if (closed) return
        else await new Promise((resolve) => (wake = resolve))
      }
    } finally {
      stops.forEach((stop) => stop())
    }
  })()
}

module.exports = Object.assign(EventEmitter, {
  EventEmitter,
  defaultMaxListeners: 10,
  getEventListeners: (emitter, name) => emitter.listeners(name),
  on,
  once,
  setMaxListeners: (count, ...emitters) => emitters.forEach((emitter) => emitter.setMaxListeners?.(count)),
})
