'use strict'

const types = require('util/types')

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]

function refuse(value) {
  const name = typeof value === 'object' ? `#<${value.constructor?.name ?? 'Object'}>` : String(value)
  throw new DOMException(`${name} could not be cloned.`, 'DataCloneError')
}

function cloneError(error, clone) {
  const Kind = ERRORS.find(({ name }) => name === error.name) ?? Error
  const copy = new Kind(error.message, 'cause' in error ? { cause: undefined } : undefined)
  Object.defineProperty(copy, 'stack', { value: error.stack, writable: true, configurable: true })
  return [copy, () => 'cause' in error && (copy.cause = clone(error.cause))]
}

function copyProperties(source, copy, clone) {
  for (const key of Object.keys(source)) {
    const value = clone(source[key])
    if (key !== '__proto__') copy[key] = value
    else Object.defineProperty(copy, key, { value, writable: true, enumerable: true, configurable: true })
  }
}

/** An object's copy, and the function that fills it, if it holds other values. */
function start(value, clone) {
  const withProperties = (copy) => [copy, () => copyProperties(value, copy, clone)]
  if (Object.getPrototypeOf(value) === Object.prototype) return withProperties({})
  if (Array.isArray(value)) return withProperties(Object.assign([], { length: value.length }))
  if (types.isDate(value)) return [new Date(value.getTime())]
  if (types.isRegExp(value)) return [new RegExp(value.source, value.flags)]
  if (types.isBoxedPrimitive(value)) return [Object(clone(value.valueOf()))]
  if (types.isArrayBuffer(value)) return [value.slice(0)]
  if (types.isSharedArrayBuffer(value)) return [value]
  if (ArrayBuffer.isView(value)) {
    const View = globalThis[value[Symbol.toStringTag]]
    return [new View(clone(value.buffer), value.byteOffset, value.length ?? value.byteLength)]
  }
  if (value instanceof DOMException) return [new DOMException(value.message, value.name)]
  if (types.isNativeError(value)) return cloneError(value, clone)
  if (types.isMap(value)) {
    const copy = new Map()
    return [copy, () => value.forEach((item, key) => copy.set(clone(key), clone(item)))]
  }
  if (types.isSet(value)) {
    const copy = new Set()
    return [copy, () => value.forEach((item) => copy.add(clone(item)))]
  }
  if (value[Symbol.toStringTag] === 'Blob') return [value.slice(0, value.size, value.type)]
  const opaque = ['Promise', 'WeakMap', 'WeakSet', 'WeakRef', 'Generator', 'URL', 'URLSearchParams']
  return opaque.includes(value[Symbol.toStringTag]) ? refuse(value) : withProperties({})
}

function structuredClone(root, options) {
  const copies = new Map()
  // A queue in place of recursion, so that depth costs no stack.
  const unfilled = []
  const clone = (value) => {
    if (typeof value === 'function' || typeof value === 'symbol') refuse(value)
    if (typeof value !== 'object' || value === null) return value
    if (copies.has(value)) return copies.get(value)
    const [copy, fill] = start(value, clone)
    copies.set(value, copy)
    if (fill) unfilled.push(fill)
    return copy
  }
  const result = clone(root)
  while (unfilled.length > 0) unfilled.pop()()
  for (const buffer of options?.transfer ?? []) buffer.transfer(0)
  return result
}

module.exports = { structuredClone }
