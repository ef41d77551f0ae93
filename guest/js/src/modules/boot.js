'use strict'
// Runs first in every realm: loads the other built-in modules on demand, and puts their globals in place.

const { defineProperty, getOwnPropertyDescriptor, setPrototypeOf } = Object
const { apply } = Reflect

const loaded = { __proto__: null }
const aliases = {
  __proto__: null,
  console: () => load('internal/console').console,
  module: () => load('internal/loader').Module,
  perf_hooks: () => ({ performance: load('internal/process').performance }),
  process: () => load('internal/process').process,
}

function load(name) {
  if (name in loaded) return loaded[name].exports
  if (name in aliases) return (loaded[name] = { exports: aliases[name]() }).exports
  const opened = native.open(name)
  if (!opened) throw new Error(`There is no built-in module named ${name}`)
  const record = (loaded[name] = { exports: {} })
  // A limit ends a module's body without running any `catch`, so it is forgotten unless it has finished.
  unfinished[unfinished.length] = name
  try {
    apply(opened.body, undefined, [record, record.exports, load, opened.native])
  } catch (error) {
    delete loaded[name]
    throw error
  } finally {
    unfinished.length--
  }
  return record.exports
}

const unfinished = setPrototypeOf([], null)
load.loaded = loaded
load.forgetUnfinished = () => {
  while (unfinished.length > 0) {
    delete loaded[unfinished[unfinished.length - 1]]
    unfinished.length--
  }
}

function define(owner, name, value) {
  defineProperty(owner, name, { __proto__: null, value, writable: true, configurable: true })
  return value
}

load.defineLazily = (name, make) => {
  const set = (value) => define(globalThis, name, value)
  defineProperty(globalThis, name, { get: () => set(make()), set, enumerable: false, configurable: true })
}

for (const [from, name] of native.globals) load.defineLazily(name, () => load(from)[name])

for (const [from, owner, name] of native.methods) {
  const key = `${owner}.${name}`
  const stub = {
    [name](...rest) {
      return apply(load(from).methods[key], this, rest)
    },
  }
  define(globalThis[owner.split('.')[0]].prototype, name, stub[name])
}

// There are no threads, and the WebAssembly build of QuickJS lacks it.
delete globalThis.Atomics

define(globalThis, 'global', globalThis)
define(Math, 'random', native.random)

// QuickJS does not keep the last match, and `undefined` would be a wrong answer.
function refuseLastMatch() {
  throw new TypeError('RegExp.$1 and the like are not supported. Use the result of match() or exec()')
}
for (const name of [...'123456789&'].map((last) => `$${last}`).concat('lastMatch', 'leftContext', 'rightContext')) {
  defineProperty(RegExp, name, { get: refuseLastMatch, configurable: true })
}

for (const name of ['toString', 'toTimeString']) {
  const original = Date.prototype[name]
  const named = {
    [name]() {
      const text = apply(original, this, [])
      return text === 'Invalid Date' ? text : `${text} (Coordinated Universal Time)`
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
load.getFrames = getFrames

module.exports = load
