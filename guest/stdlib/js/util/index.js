'use strict'

const { expectType, invalidValue } = require('internal/errors')
const { format, formatWithOptions, inspect } = require('internal/inspect')
const { isDeepStrictEqual } = require('internal/util/equality')
const { TextDecoder, TextEncoder } = require('internal/web/encoding')

function promisify(original) {
  if (expectType(original, 'original', 'function')[promisify.custom]) return original[promisify.custom]
  return function (...values) {
    return new Promise((resolve, reject) => {
      original.call(this, ...values, (error, result) => (error ? reject(error) : resolve(result)))
    })
  }
}
promisify.custom = Symbol.for('nodejs.util.promisify.custom')

function callbackify(original) {
  expectType(original, 'original', 'function')
  return function (...values) {
    const { nextTick } = require('process')
    const callback = expectType(values.pop(), 'last argument', 'function')
    original.apply(this, values).then(
      (result) => nextTick(callback, null, result),
      (error) => nextTick(callback, error || new Error('Promise was rejected with falsy value')),
    )
  }
}

function inherits(Child, Parent) {
  Object.defineProperty(Child, 'super_', { value: Parent, writable: true, configurable: true })
  Object.setPrototypeOf(Child.prototype, Parent.prototype)
}

/** Output here is never a terminal, for which Node too leaves text unstyled. */
function styleText(_format, text, options) {
  if (options?.validateStream === false) throw invalidValue('options.validateStream', false, 'is not supported')
  return expectType(text, 'text', 'string')
}

// oxlint-disable-next-line no-control-regex -- control sequences are what it finds
const CONTROL_SEQUENCES = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g

module.exports = {
  TextDecoder,
  TextEncoder,
  callbackify,
  debuglog: () => Object.assign(() => {}, { enabled: false }),
  deprecate: (original) => original,
  format,
  formatWithOptions,
  inherits,
  inspect,
  isArray: Array.isArray,
  isDeepStrictEqual,
  parseArgs: (config) => require('internal/util/parse-args').parseArgs(config),
  promisify,
  stripVTControlCharacters: (text) => expectType(text, 'str', 'string').replace(CONTROL_SEQUENCES, ''),
  styleText,
  toUSVString: (text) => `${text}`.toWellFormed(),
  types: require('util/types'),
}
