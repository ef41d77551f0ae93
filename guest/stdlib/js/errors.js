'use strict'
// Errors with Node's codes and wording.

function toString() {
  return `${this.name} [${this.code}]: ${this.message}`
}

function coded(Kind, code, message) {
  const error = new Kind(message)
  error.code = code
  return Object.defineProperty(error, 'toString', { value: toString, writable: true, configurable: true })
}

const show = (value) => require('internal/inspect').inspect(value)

function received(value) {
  if (value == null) return `${value}`
  if (typeof value === 'function') return `function ${value.name}`
  if (typeof value === 'object')
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : show(value)
  return `type ${typeof value} (${show(typeof value === 'string' && value.length > 28 ? `${value.slice(0, 25)}...` : value)})`
}

/** `expected` goes on from "must be", as in "of type string". */
function invalidType(name, expected, value) {
  const subject = name.endsWith(' argument') ? name : `"${name}" ${name.includes('.') ? 'property' : 'argument'}`
  return coded(TypeError, 'ERR_INVALID_ARG_TYPE', `The ${subject} must be ${expected}. Received ${received(value)}`)
}

function invalidValue(name, value, reason = 'is invalid') {
  const kind = name.includes('.') ? 'property' : 'argument'
  return coded(TypeError, 'ERR_INVALID_ARG_VALUE', `The ${kind} '${name}' ${reason}. Received ${show(value)}`)
}

function outOfRange(name, range, value) {
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${show(value)}`
  return coded(RangeError, 'ERR_OUT_OF_RANGE', message)
}

function unsupported(what, instead) {
  const message = `${what} is not available in this sandbox${instead ? `; ${instead}` : ''}`
  return coded(Error, 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM', message)
}

function expectType(value, name, type) {
  if (typeof value !== type) throw invalidType(name, `of type ${type}`, value)
  return value
}

function expectInteger(value, name, least = 0, most = Number.MAX_SAFE_INTEGER) {
  expectType(value, name, 'number')
  if (!Number.isInteger(value)) throw outOfRange(name, 'an integer', value)
  if (value < least || value > most) throw outOfRange(name, `>= ${least} && <= ${most}`, value)
  return value
}

class AbortError extends Error {
  constructor(signal) {
    super('The operation was aborted', signal && { cause: signal.reason })
    this.code = 'ABORT_ERR'
    this.name = 'AbortError'
  }
}

/** Calls `handle` with an AbortError when `signal`, if there is one, aborts. Returns a function that stops waiting. */
function onAbort(signal, handle) {
  const listener = () => handle(new AbortError(signal))
  if (signal?.aborted) listener()
  else signal?.addEventListener('abort', listener, { once: true })
  return () => signal?.removeEventListener('abort', listener)
}

module.exports = {
  AbortError,
  /** The key under which an object that is no stream keeps the stream that it can act as. */
  AS_STREAM: Symbol('stream'),
  INSPECT: Symbol.for('nodejs.util.inspect.custom'),
  coded,
  expectInteger,
  expectType,
  invalidType,
  invalidValue,
  onAbort,
  outOfRange,
  unsupported,
}
