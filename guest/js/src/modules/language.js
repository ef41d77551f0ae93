'use strict'
// Brings QuickJS's built-ins into line with V8's, where a script would notice.

const { defineProperty, getOwnPropertyDescriptor } = Object
const { apply } = Reflect
const { define } = require

// There are no threads, and the WebAssembly build of QuickJS lacks it.
delete globalThis.Atomics

define(Math, 'random', native.random)

define(String.prototype, 'localeCompare', native.localeCompareOr(String.prototype.localeCompare))

// V8 scales by the largest value and sums with Kahan's correction, where QuickJS rounds after each value.
define(Math, 'hypot', function hypot(_first, _second) {
  const sizes = Array.from(arguments, (value) => Math.abs(value))
  if (sizes.includes(Infinity)) return Infinity
  const largest = sizes.reduce((most, size) => Math.max(most, size), 0)
  let [sum, excess] = [0, 0]
  for (const size of sizes) {
    const term = (size / largest) * (size / largest) - excess
    excess = sum + term - sum - term
    sum += term
  }
  return largest === 0 ? 0 : Math.sqrt(sum) * largest
})

function zoneNameAt(date) {
  if (!require('internal/process').localZoneName()) return 'Coordinated Universal Time'
  const { localZone, zoneName } = require('internal/intl/zones')
  return zoneName('en', localZone(), date.getTime(), 'long')
}

for (const name of ['toString', 'toTimeString']) {
  const original = Date.prototype[name]
  const named = {
    [name]() {
      const text = apply(original, this, [])
      return text === 'Invalid Date' ? text : `${text} (${zoneNameAt(this)})`
    },
  }
  define(Date.prototype, name, named[name])
}

// The engine's hook and limit are hidden behind ordinary properties, so that no script can spoil an error's position.
// The limit leaves room for the frames of built-in modules, which are left out.
getOwnPropertyDescriptor(Error, 'prepareStackTrace').set.call(Error, native.prepareStack)
getOwnPropertyDescriptor(Error, 'stackTraceLimit').set.call(Error, 24)
define(Error, 'prepareStackTrace', undefined)
define(Error, 'stackTraceLimit', 10)

// As in V8, a stack's heading is made when it is read, by which time a subclass has set its name.
const { get: getFrames, set: setStack } = getOwnPropertyDescriptor(Error.prototype, 'stack')
const { captureStackTrace, isError } = Error
const heading = Error.prototype.toString
function getStack() {
  const frames = apply(getFrames, this, [])
  return isError(this) ? apply(heading, this, []) + (frames ?? '') : frames
}
defineProperty(Error.prototype, 'stack', { get: getStack, set: setStack })
define(Error, 'captureStackTrace', (target, below) => void (isError(target) || captureStackTrace(target, below)))
exports.getFrames = getFrames

const { parse: parseJson, stringify: writeJson } = JSON
define(JSON, 'parse', function parse(text, reviver) {
  const json = `${text}`
  const value = typeof reviver === 'function' ? undefined : native.parseJson(json)
  if (value !== undefined) return value
  try {
    return parseJson(json, reviver)
  } catch (error) {
    if (error instanceof SyntaxError) error.message = native.explainJson(json.toWellFormed()) ?? error.message
    throw error
  }
})
define(JSON, 'stringify', function stringify(value, replacer, space) {
  const indent = space ?? 0
  const isOrdinary = (replacer ?? null) === null && typeof indent === 'number' && indent === (indent & 7)
  return (isOrdinary && native.writeJson(value, indent)) || writeJson(value, replacer, space)
})
