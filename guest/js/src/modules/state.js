'use strict'
// What `state/export.rs` needs from JavaScript. Scripts may have replaced any built-in, so none is looked up late.

const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf, keys, setPrototypeOf } = Object
const { apply } = Reflect
const { keyFor } = Symbol
const Bytes = Uint8Array
const { getFrames } = require('internal/language')
const scope = require('internal/scope')
const { at, pathOf } = require('internal/tools')

const method = (owner, name) => {
  const { get, value = get } = getOwnPropertyDescriptor(owner, name)
  return (object, ...values) => apply(value, object, values)
}
const methods = (owner, ...names) => names.map((name) => method(owner, name))

const sourceOf = method(Function.prototype, 'toString')
const forEachOf = { __proto__: null, Map: method(Map.prototype, 'forEach'), Set: method(Set.prototype, 'forEach') }
const viewParts = methods(getPrototypeOf(Bytes.prototype), 'buffer', 'byteOffset', 'length')

const FLAGS = {
  d: 'hasIndices',
  g: 'global',
  i: 'ignoreCase',
  m: 'multiline',
  s: 'dotAll',
  u: 'unicode',
  v: 'unicodeSets',
  y: 'sticky',
}
const letters = keys(FLAGS)
const flagGetters = methods(RegExp.prototype, ...Object.values(FLAGS))

function flagsOf(pattern) {
  let flags = ''
  for (let index = 0; index < letters.length; index++) if (flagGetters[index](pattern)) flags += letters[index]
  return flags
}

const partGetters = {
  __proto__: null,
  Date: methods(Date.prototype, 'getTime'),
  DataView: methods(DataView.prototype, 'buffer', 'byteOffset', 'byteLength'),
  Error: [(error) => apply(getFrames, error, [])],
  RegExp: [method(RegExp.prototype, 'source'), flagsOf],
}

const wellKnown = { __proto__: null }
for (const name of Object.getOwnPropertyNames(Symbol))
  if (typeof Symbol[name] === 'symbol') wellKnown[Symbol[name]] = name

function addVariables(variables, owner) {
  const names = keys(owner)
  for (let index = 0; index < names.length; index++) {
    const name = names[index]
    const descriptor = setPrototypeOf(getOwnPropertyDescriptor(owner, name), null)
    if (descriptor.get && descriptor.get === scope.getters[name]) variables[name] = descriptor.get()
    else if (pathOf(descriptor.value) === undefined || at(name) !== descriptor.value) {
      defineProperty(variables, name, descriptor)
    }
  }
}

module.exports = {
  sourceOf: (value) => sourceOf(value),
  toolPath: pathOf,
  viewBytes: (buffer) => new Bytes(buffer),

  /** An object with a property for each top-level name. */
  variables() {
    scope.settle()
    const variables = { __proto__: null }
    addVariables(variables, globalThis)
    addVariables(variables, scope.shadows)
    return variables
  },

  /** The exports of the built-in modules that scripts can have reached. */
  loadedModules() {
    const modules = { __proto__: null }
    for (const name in require.loaded) modules[name] = require.loaded[name].exports
    return modules
  },

  /** The `items` of a node. */
  partsOf(object, kind) {
    const parts = setPrototypeOf([], null)
    const add = (part) => (parts[parts.length] = part)
    if (kind === 'Map') forEachOf.Map(object, (value, key) => [add(key), add(value)])
    else if (kind === 'Set') forEachOf.Set(object, add)
    else {
      const getters = partGetters[kind] ?? viewParts
      for (let index = 0; index < getters.length; index++) add(getters[index](object))
    }
    return parts
  },

  nameSymbol(symbol) {
    if (symbol in wellKnown) return ['wellKnown', wellKnown[symbol]]
    return keyFor(symbol) === undefined ? undefined : ['symbol', keyFor(symbol)]
  },
}
