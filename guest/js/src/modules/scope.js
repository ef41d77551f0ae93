'use strict'
// What a run's script sees as `$sandkeep`. `source/reshape.rs` explains how top-level names last.

const { defineProperty, getOwnPropertyDescriptor, hasOwn, setPrototypeOf } = Object

/** The scripts' own variables that have the names of reserved globals. */
const shadows = { __proto__: null }

/** By name, the getter that stands for a variable. */
const getters = { __proto__: null }

/** What the last run's variables have replaced. */
const replaced = setPrototypeOf([], null)

const ownerOf = (name) => (native.shadow(name) ? shadows : globalThis)

function define(name, value) {
  const descriptor = { __proto__: null, value, writable: true, enumerable: true, configurable: true }
  defineProperty(ownerOf(name), name, descriptor)
}

/** Makes a real variable reachable from later runs, which may replace it even if it is a constant. */
function keep(name, get, assign) {
  const owner = ownerOf(name)
  replaced[replaced.length] = { name, get, getter: getters[name], descriptor: getOwnPropertyDescriptor(owner, name) }
  getters[name] = get
  const set = (value) => {
    try {
      assign(value)
    } catch {
      define(name, value)
    }
  }
  defineProperty(owner, name, { __proto__: null, get, set, enumerable: true, configurable: true })
}

/** Clears up after the last run. A variable whose declaration it never reached gives way to what was there before. */
function settle() {
  require.forgetUnfinished()
  while (replaced.length > 0) {
    const { name, get, getter, descriptor } = replaced[replaced.length - 1]
    replaced.length--
    try {
      get()
    } catch {
      getters[name] = getter
      if (descriptor) defineProperty(ownerOf(name), name, descriptor)
      else delete ownerOf(name)[name]
    }
  }
}

/**
 * The value of a variable that has a tool's name, for a call of `path`. The tool stands in for a value that has no such
 * function, or has one only as an array or a string does, if the call `looksLikeTool`.
 */
function orTool(value, path, looksLikeTool) {
  const [root, ...keys] = path.split('.')
  const isData = typeof value === 'string' || Array.isArray(value) || value instanceof Map || value instanceof Set
  const isOwn = typeof keys.reduce((owner, key) => owner?.[key], value) === 'function' && !(looksLikeTool && isData)
  return isOwn ? value : require('internal/tools').at(root)
}

const linker = () => require('internal/loader').scriptLinker

module.exports = {
  shadows,
  getters,
  define,
  keep,
  settle,
  orTool,
  declare(name) {
    if (!hasOwn(globalThis, name)) define(name, undefined)
  },
  load: (specifier) => linker().load(specifier),
  pick: (specifier, name) => linker().pick(specifier, name),
  link(specifier, name, local) {
    const { get, isLive } = linker().binding(specifier, name)
    if (isLive) keep(local, get)
    else define(local, get())
  },
  get meta() {
    return linker().meta
  },
}
