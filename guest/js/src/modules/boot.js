'use strict'
// Runs first in every realm: loads the other built-in modules on demand, and puts their globals in place.

const { defineProperty, setPrototypeOf } = Object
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

define(globalThis, 'global', globalThis)
load.define = define
load('internal/language')

module.exports = load
