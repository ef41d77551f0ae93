'use strict'
// The checks of `node:sqlite`'s arguments, in its own words.

const { viewOf } = require('internal/bytes')
const { coded } = require('internal/errors')

const wrongType = (name, expected) =>
  coded(TypeError, 'ERR_INVALID_ARG_TYPE', `The "${name}" argument must be ${expected}.`)
const wrongState = (message) => coded(Error, 'ERR_INVALID_STATE', message)

function expect(value, name, type) {
  if (typeof value !== type || value === null) throw wrongType(name, `${type === 'object' ? 'an' : 'a'} ${type}`)
  return value
}

/** `defaults`, with the booleans that `options` has for them. */
function switchesOf(options = {}, defaults) {
  expect(options, 'options', 'object')
  const switches = { ...defaults }
  for (const name in defaults) {
    if (options[name] !== undefined) switches[name] = expect(options[name], `options.${name}`, 'boolean')
  }
  return switches
}

/** A value as the natives take it. They refuse what SQL has no type for. */
function sqlValueOf(value) {
  if (typeof value === 'object') return ArrayBuffer.isView(value) ? viewOf(value) : value
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) !== value)
    throw coded(TypeError, 'ERR_INVALID_ARG_VALUE', 'BigInt value is too large to bind.')
  return value
}

module.exports = { expect, sqlValueOf, switchesOf, wrongState, wrongType }
