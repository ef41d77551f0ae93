'use strict'
// The rarer half of `values.rs`: what is not a plain object or array. It holds on to the built-ins that it needs.

const { classOf, fromBase64 } = native
const { apply } = Reflect
const { parse } = JSON
const { isArray } = Array
const { isView } = ArrayBuffer
const Bytes = Uint8Array
const toBigInt = BigInt
const slice = String.prototype.slice
const forEachOf = { __proto__: null, Map: Map.prototype.forEach, Set: Set.prototype.forEach }
const valueOf = { __proto__: null }
for (const box of [Number, String, Boolean, BigInt]) valueOf[box.name] = box.prototype.valueOf

function listOf(object) {
  const list = []
  for (let index = 0; index < object.length; index++) list[index] = object[index]
  return list
}

/** The primitive, bytes, array or object that stands for an object of a built-in class. */
exports.simplify = (object) => {
  const kind = classOf(object)
  if (kind in valueOf) return apply(valueOf[kind], object, [])
  if (kind === 'Map') {
    const entries = { __proto__: null }
    apply(forEachOf.Map, object, [(value, key) => (entries[key] = value)])
    return entries
  }
  if (kind === 'Set') {
    const items = []
    apply(forEachOf.Set, object, [(value) => (items[items.length] = value)])
    return items
  }
  if (kind === 'ArrayBuffer' || kind === 'SharedArrayBuffer') return new Bytes(object)
  if (kind === 'DataView') return new Bytes(object.buffer, object.byteOffset, object.byteLength)
  return kind !== 'Uint8Array' && (isView(object) || isArray(object)) ? listOf(object) : object
}

function revive(_key, value) {
  if (typeof value !== 'string' || value[0] !== '\0') return value
  if (value[1] === 'b') return fromBase64(apply(slice, value, [2]))
  return value[1] === 'n' ? toBigInt(apply(slice, value, [2])) : apply(slice, value, [1])
}

exports.parse = (text) => parse(text, revive)

/** Whether a last expression's value is only what its effect left behind: a timer, a stream, a list of nothing. */
exports.isByproduct = (object) => {
  if (isArray(object)) return object.length > 0 && object.every((item) => item === undefined)
  return typeof object.unref === 'function' || (typeof object.on === 'function' && typeof object.emit === 'function')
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
