'use strict'
// `attach` is no reserved global: a tool or a script's own variable of that name takes its place.

const { defineProperty, hasOwn } = Object

/** Adds a file, as it is now, to the run's attachments. */
function attach(path) {
  if (typeof path !== 'string') {
    throw new TypeError("attach takes a file's path, as in attach('chart.png'). Write bytes to a file first")
  }
  const failure = native.attach(path.toWellFormed())
  if (!failure) return
  const [code, reason] = failure
  throw Object.assign(new Error(`${code}: ${reason}, attach '${path}'`), { code, path })
}

exports.defineGlobal = () => {
  if (hasOwn(globalThis, 'attach')) return
  defineProperty(globalThis, 'attach', {
    get: () => (native.isTool() ? require('internal/tools').at('attach') : attach),
    set: (value) => require('internal/scope').define('attach', value),
    configurable: true,
  })
}
