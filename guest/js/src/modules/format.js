'use strict'
// The `%s` formats of `console.log` and `util.format`.

const inspect = (value, options) => require('internal/inspect').inspect(value, options)

const LANGUAGE_CLASSES = /^(Object|Array|TypedArray|Error|Date|RegExp|Number|String|Boolean|BigInt|Symbol)$/

function primitive(value) {
  if (typeof value === 'bigint') return `${value}n`
  return Object.is(value, -0) ? '-0' : String(value)
}

/** Whether an object's `toString` is the work of a script or of a library, and not of the language. */
function hasOwnText(object) {
  if (typeof object.toString !== 'function') return false
  if (typeof object[Symbol.toPrimitive] === 'function' && native.classOf(object) !== 'Date') return true
  let owner = object
  while (owner !== null && !Object.hasOwn(owner, 'toString')) owner = Object.getPrototypeOf(owner)
  const constructor = owner === object ? undefined : owner?.constructor
  return typeof constructor !== 'function' || !LANGUAGE_CLASSES.test(constructor.name)
}

function json(value) {
  try {
    return `${JSON.stringify(value)}`
  } catch (error) {
    if (/circular/.test(error?.message)) return '[Circular]'
    throw error
  }
}

const number = (convert, keepsBigInt) => (value) => {
  if (typeof value === 'symbol') return 'NaN'
  return primitive(keepsBigInt && typeof value === 'bigint' ? value : convert(value))
}

const DIRECTIVES = {
  __proto__: null,
  s(value, options) {
    if (typeof value !== 'object' || value === null || hasOwnText(value)) return primitive(value)
    return inspect(value, { ...options, depth: 0, colors: false, compact: 3 })
  },
  d: number(Number, true),
  i: number(parseInt, true),
  f: number(parseFloat, false),
  j: json,
  o: (value, options) => inspect(value, { ...options, showHidden: true, depth: 4 }),
  O: inspect,
  c: () => '',
}

function formatValues(options, values) {
  let text = ''
  let next = 0
  if (typeof values[0] === 'string' && values.length > 1 && values[0].includes('%')) {
    next = 1
    text = values[0].replace(/%([sdifjoOc%])/g, (whole, letter) => {
      if (letter === '%') return '%'
      return next < values.length ? DIRECTIVES[letter](values[next++], options) : whole
    })
  }
  for (; next < values.length; next++) {
    const value = values[next]
    if (next > 0) text += ' '
    if (typeof value === 'string') text += value
    else text += typeof value === 'number' && !options ? primitive(value) : inspect(value, options)
  }
  return text
}

exports.format = (...values) => formatValues(undefined, values)
exports.formatWithOptions = (options, ...values) => formatValues(options, values)
