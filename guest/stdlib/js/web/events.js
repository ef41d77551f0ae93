'use strict'
// `EventTarget` and what is built on it. Targets form no tree, so events neither capture nor bubble.

const { INSPECT, invalidType, outOfRange } = require('internal/errors')

const STOPPED = Symbol('stopped')

class Event {
  target = null
  currentTarget = null
  defaultPrevented = false

  constructor(type, options) {
    this.type = `${type}`
    this.cancelable = Boolean(options?.cancelable)
    this.bubbles = Boolean(options?.bubbles)
    this.timeStamp = require('perf_hooks').performance.now()
  }

  preventDefault() {
    this.defaultPrevented = this.cancelable
  }

  stopPropagation() {}

  stopImmediatePropagation() {
    this[STOPPED] = true
  }
}

class CustomEvent extends Event {
  constructor(type, options) {
    super(type, options)
    this.detail = options?.detail ?? null
  }
}

class EventTarget {
  /** For each type of event, its listeners and whether each is to be called only once. */
  #listeners = new Map()

  addEventListener(type, listener, options) {
    if (!listener || options?.signal?.aborted) return
    this.#listeners.getOrInsertComputed(`${type}`, () => new Map()).getOrInsert(listener, Boolean(options?.once))
    options?.signal?.addEventListener('abort', () => this.removeEventListener(type, listener))
  }

  removeEventListener(type, listener) {
    this.#listeners.get(`${type}`)?.delete(listener)
  }

  dispatchEvent(event) {
    if (!(event instanceof Event)) throw invalidType('event', 'an instance of Event', event)
    const listeners = this.#listeners.get(event.type)
    event.target = event.currentTarget = this
    for (const [listener, once] of new Map(listeners)) {
      if (event[STOPPED] || !listeners.has(listener)) continue
      if (once) listeners.delete(listener)
      try {
        if (typeof listener === 'function') listener.call(this, event)
        else listener.handleEvent(event)
      } catch (error) {
        require('process').nextTick(() => {
          throw error
        })
      }
    }
    event.currentTarget = null
    return !event.defaultPrevented
  }
}

let abort

class AbortSignal extends EventTarget {
  #aborted = false
  #reason
  #handler = null
  #callHandler = (event) => this.#handler?.(event)

  static {
    abort = (signal, reason = new DOMException('This operation was aborted', 'AbortError')) => {
      if (signal.#aborted) return signal
      signal.#aborted = true
      signal.#reason = reason
      signal.dispatchEvent(new Event('abort'))
      return signal
    }
  }

  static abort(reason) {
    return abort(new AbortSignal(), reason)
  }

  static timeout(delay) {
    if (!Number.isInteger(delay) || delay < 0) throw outOfRange('delay', 'an integer', delay)
    const signal = new AbortSignal()
    const expire = () => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError'))
    require('timers').setTimeout(expire, delay).unref()
    return signal
  }

  static any(sources) {
    const signal = new AbortSignal()
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason)
      source.addEventListener('abort', () => abort(signal, source.reason))
    }
    return signal
  }

  get aborted() {
    return this.#aborted
  }

  get reason() {
    return this.#reason
  }

  get onabort() {
    return this.#handler
  }

  set onabort(handler) {
    this.#handler = handler
    this.addEventListener('abort', this.#callHandler)
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason
  }

  [INSPECT]() {
    return `AbortSignal { aborted: ${this.#aborted} }`
  }
}

class AbortController {
  signal = new AbortSignal()

  abort(reason) {
    abort(this.signal, reason)
  }
}

module.exports = { AbortController, AbortSignal, CustomEvent, Event, EventTarget }
