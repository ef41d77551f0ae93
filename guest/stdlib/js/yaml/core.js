'use strict'
// What `yaml` and `js-yaml` share: turning a value into the tree that the natives write, and checking options.

const { unsupported } = require('internal/errors')

/** Throws for the first option that is set and is not among `known`. */
function checkOptions(module, options, known) {
  const unknown = Object.keys(options).find((name) => options[name] !== undefined && !known.includes(name))
  if (unknown) throw unsupported(`The ${module} option ${unknown}`, `it has ${known.join(', ')}`)
}

function numberText(number) {
  if (Number.isFinite(number)) return Object.is(number, -0) ? '-0.0' : String(number)
  if (Number.isNaN(number)) return '.nan'
  return number > 0 ? '.inf' : '-.inf'
}

/**
 * A scalar becomes its text after a letter for its kind, a collection an array of such a letter and its members, and
 * `undefined` stays. `convert(holder, key, value)` may replace each value first. `sortKeys` is true or a comparator.
 */
function toTree(root, { convert, sortKeys, nullText = 'null' }) {
  const visit = (holder, key, original, depth) => {
    const value = convert(holder, key, original)
    if (value === undefined) return undefined
    if (value === null) return `z${nullText}`
    if (typeof value === 'string') return `t${value.toWellFormed()}`
    if (typeof value === 'boolean') return `b${value}`
    if (typeof value === 'bigint') return `n${value}`
    if (typeof value === 'number') return `n${numberText(value)}`
    if (value instanceof Date) return `d${value.toISOString()}`
    if (typeof value !== 'object') throw new TypeError(`A ${typeof value} cannot be written as YAML`)
    if (depth >= native.maxDepth) throw new TypeError(`The value is circular, or nests over ${native.maxDepth} levels`)
    if (Symbol.iterator in value && !(value instanceof Map)) {
      return [
        's',
        ...Array.from(value, (item, index) => visit(value, String(index), item, depth + 1) ?? `z${nullText}`),
      ]
    }
    const entries = value instanceof Map ? [...value] : Object.entries(value)
    if (typeof sortKeys === 'function') entries.sort((left, right) => sortKeys(left[0], right[0]))
    else if (sortKeys) entries.sort((left, right) => (left[0] < right[0] ? -1 : 1))
    const tree = ['m']
    for (const [name, member] of entries) {
      const child = visit(value, name, member, depth + 1)
      if (child !== undefined)
        tree.push(typeof name === 'number' ? `n${name}` : `t${String(name).toWellFormed()}`, child)
    }
    return tree
  }
  return visit({ '': root }, '', root, 0)
}

/** The values of a text's documents. `toError(reason, line, column)` makes the error for a fault in the text. */
function parse(text, options, toError) {
  try {
    return native.parse(text.toWellFormed(), options)
  } catch (error) {
    throw error?.line === undefined ? error : toError(error.message, error.line, error.column)
  }
}

module.exports = { checkOptions, parse, revise: native.revise, toTree, write: native.write }
