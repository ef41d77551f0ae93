'use strict'
// `await shell('…')`.

const OPTIONS = ['stdin', 'cwd', 'env']

const quote = (value) =>
  Array.isArray(value) ? value.map(quote).join(' ') : `'${String(value).replaceAll("'", `'\\''`)}'`

function start(script, options = {}) {
  if (typeof script !== 'string') throw new TypeError("shell takes a script as a string: await shell('ls | wc -l')")
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new TypeError(`The second argument of shell is an object with any of ${OPTIONS.join(', ')}`)
  }
  const unknown = Object.keys(options).find((key) => !OPTIONS.includes(key))
  if (unknown !== undefined) throw new TypeError(`shell has no option ${unknown}. It has ${OPTIONS.join(', ')}`)
  const { stdin = '', cwd = '.' } = options
  if (typeof stdin !== 'string' && !(stdin instanceof Uint8Array)) {
    throw new TypeError('The stdin of shell is a string or a Uint8Array. For an object, use JSON.stringify')
  }
  const process = require('process')
  const variables = Object.entries({ ...process.env, ...options.env }).filter(([, value]) => value !== undefined)
  const env = Object.fromEntries(variables.map(([name, value]) => [name, String(value)]))
  let resolve
  const result = new Promise((settle) => (resolve = settle))
  native.start(script, { stdin, cwd: String(cwd), base: process.cwd(), env }, resolve)
  return result
}

/** As a template's tag, it passes each value as one word. */
exports.shell = async function shell(script, ...rest) {
  return Array.isArray(script?.raw) ? start(String.raw(script, ...rest.map(quote))) : start(script, rest[0])
}
