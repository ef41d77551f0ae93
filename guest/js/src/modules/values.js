'use strict'
// The rarer half of `values/`: what is not a plain object or array. It holds on to the built-ins that it needs.

const { classOf } = native
const { apply } = Reflect
const { parse } = JSON
const { isArray } = Array
const { isView } = ArrayBuffer
const Bytes = Uint8Array
const BaseError = Error
const { getPrototypeOf, keys, prototype: plainPrototype } = Object
const { asyncIterator, iterator } = Symbol
const slice = String.prototype.slice
const forEachOf = { __proto__: null, Map: Map.prototype.forEach, Set: Set.prototype.forEach }
const valueOf = { __proto__: null }
for (const box of [Number, String, Boolean, BigInt]) valueOf[box.name] = box.prototype.valueOf

function listOf(object) {
  const list = []
  for (let index = 0; index < object.length; index++) list[index] = object[index]
  return list
}

const finding = (value, pull) => ({ __proto__: null, value, pull })
const refusal = (what) => ({ __proto__: null, refusal: what })
const isObject = (value) => (typeof value === 'object' && value !== null) || typeof value === 'function'

function examineMap(map, isStrict) {
  const entries = { __proto__: null }
  let problem
  const add = (value, key) => {
    if (isStrict && (isObject(key) || typeof key === 'symbol')) problem ??= 'a key that is no text or number'
    else if (isStrict && key in entries) problem ??= `two keys that read as ${key}`
    else entries[key] = value
  }
  apply(forEachOf.Map, map, [add])
  return problem ? refusal(`a Map with ${problem}. Use [...map]`.toWellFormed()) : finding(entries)
}

/** An error as data, without its stack. */
function errorFields(error) {
  const { name, message, code, cause, errors } = error
  return { __proto__: null, name, message, code, ...error, cause, errors, stack: undefined }
}

/** For an object whose content is not, or not only, in its properties. */
function examineOther(object, kind) {
  if (kind === 'Error' || object instanceof BaseError) return finding(errorFields(object))
  const bytes = require.loaded['internal/web/blob']?.exports.bytesOfBlob(object)
  if (bytes) return finding(bytes)
  const isEmpty = keys(object).length === 0
  if (isEmpty || typeof object.next === 'function') {
    if (typeof object[iterator] === 'function') {
      const items = object[iterator]()
      return finding(items, () => items.next())
    }
    if (typeof object[asyncIterator] === 'function') return refusal('an async iterator. Use await Array.fromAsync(…)')
  }
  const prototype = getPrototypeOf(object)
  if (!isEmpty || prototype === null || prototype === plainPrototype) return finding(object)
  if (kind === 'RegExp') return refusal('a RegExp. Use String(…)')
  return refusal(`an instance of ${object.constructor?.name || kind} that has no fields`.toWellFormed())
}

/**
 * What stands for an object that is no plain record: a `value`, the items that `pull` gives, or a `refusal` that says
 * what it is. Unless `isStrict`, what JSON would lose is lost.
 */
exports.examine = (object, isStrict) => {
  const kind = classOf(object)
  if (kind in valueOf) return finding(apply(valueOf[kind], object, []))
  if (kind === 'Map') return examineMap(object, isStrict)
  if (kind === 'Set') {
    const items = []
    apply(forEachOf.Set, object, [(value) => (items[items.length] = value)])
    return finding(items)
  }
  if (kind === 'ArrayBuffer' || kind === 'SharedArrayBuffer') return finding(new Bytes(object))
  if (kind === 'DataView') return finding(new Bytes(object.buffer, object.byteOffset, object.byteLength))
  if (isView(object) || isArray(object)) return finding(listOf(object))
  return isStrict ? examineOther(object, kind) : finding(object)
}

/** Reads JSON that the fast reader has given up on. `unescape` gets an escape's text after its U+0000. */
exports.parse = (text, unescape) =>
  parse(text, (_key, value) => {
    if (typeof value !== 'string' || value[0] !== '\0') return value
    return value[1] === '\0' ? apply(slice, value, [1]) : unescape(apply(slice, value, [1]))
  })

exports.toBigInt = BigInt

/** Whether a last expression's value is only what its effect left behind: a timer, a stream, a list of nothing. */
exports.isByproduct = (object) => {
  if (isArray(object)) return object.length > 0 && object.every((item) => item === undefined)
  return typeof object.unref === 'function' || (typeof object.on === 'function' && typeof object.emit === 'function')
}

/** Says on standard error why a last expression gives no value. One with a cycle is a structure being linked up. */
exports.warn = (error) => {
  const reason = `${error?.message ?? error}`
  if (!reason.endsWith('it has a circular reference')) require('internal/stdio').write(2, `${reason}\n`)
}

function summarize(value, depth) {
  const { inspect } = require('internal/inspect')
  if (!(value instanceof Error)) return typeof value === 'string' ? value : inspect(value, { breakLength: Infinity })
  const name = value.name === 'Error' ? value.constructor?.name || 'Error' : value.name
  let text = value.message === '' ? `${name}` : `${name}: ${value.message}`
  if (depth === 3) return text
  if (value instanceof AggregateError) {
    for (const error of value.errors.slice(0, 5)) text += `\n  - ${summarize(error, depth + 1)}`
  }
  return value.cause === undefined ? text : `${text}\n  caused by ${summarize(value.cause, depth + 1)}`
}

/** The code, message and stack with which a run fails. */
exports.describeUncaught = (value) => {
  const call = require('internal/tools').failedCall(value)
  let message = value instanceof Error ? summarize(value, 0) : `Uncaught ${summarize(value, 0)}`
  if (call) message = `${value.message}`.includes(call.tool) ? `${value.message}` : `${call.tool}: ${value.message}`
  // A message can hold anything, so only the lines after it are frames.
  let stack = typeof value?.stack === 'string' ? value.stack : ''
  if (value?.message && stack.includes(value.message))
    stack = stack.slice(stack.indexOf(value.message) + value.message.length)
  return { code: call?.code ?? 'SCRIPT_ERROR', message: message.toWellFormed(), stack: stack.toWellFormed() }
}
