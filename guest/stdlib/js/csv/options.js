'use strict'
// The options of `csv`.

const { failure } = require('internal/csv/messages')
const { expectInteger, invalidType, invalidValue } = require('internal/errors')

/** What the common npm packages call our options. */
const ALIASES = {
  dynamicTyping: 'cast',
  headers: 'header',
  relax_column_count: 'ragged',
  separator: 'delimiter',
  skip_empty_lines: 'skipEmptyLines',
}

const quote = JSON.stringify

function optionsOf(given, known) {
  const options = {}
  for (const [key, value] of Object.entries(given ?? {})) {
    const name = Object.hasOwn(ALIASES, key) ? ALIASES[key] : key
    if (!known.includes(name)) throw failure(`Unknown csv option ${quote(key)}. The options are ${known.join(', ')}`)
    options[name] = value
  }
  return options
}

function delimiterByte(delimiter) {
  if (typeof delimiter === 'string' && /^[\t !#-~]$/.test(delimiter)) return delimiter.charCodeAt(0)
  throw invalidValue('options.delimiter', delimiter, 'must be one ASCII character')
}

function decimalOf({ decimal }) {
  if (decimal === undefined || decimal === '.' || decimal === ',') return decimal
  throw invalidValue('options.decimal', decimal, 'must be "." or ","')
}

const FOR_READING = [
  'header',
  'columns',
  'delimiter',
  'skipLines',
  'trim',
  'cast',
  'decimal',
  'missing',
  'encoding',
  'ragged',
  'bom',
  'skipEmptyLines',
]

/** The options of `parse` and `rows`, checked. */
function readingOptions(given) {
  const options = optionsOf(given, FOR_READING)
  for (const name of ['bom', 'skipEmptyLines']) {
    if (options[name] === false) throw invalidValue(`options.${name}`, false, 'can only be true')
  }
  for (const name of ['trim', 'ragged']) {
    if (typeof (options[name] ?? false) !== 'boolean')
      throw invalidType(`options.${name}`, 'of type boolean', options[name])
  }
  const decimal = decimalOf(options)
  const cast = options.cast ?? (decimal !== undefined || options.missing !== undefined)
  if (typeof cast !== 'boolean' && typeof cast !== 'object')
    throw invalidType('options.cast', 'a boolean, an array of names, or an object such as { zip: false }', cast)
  const missing = options.missing ?? []
  if (!Array.isArray(missing) || missing.some((word) => typeof word !== 'string'))
    throw invalidType('options.missing', 'an array of strings', missing)
  return { ...options, cast, missing, skipLines: expectInteger(options.skipLines ?? 0, 'options.skipLines') }
}

module.exports = { decimalOf, delimiterByte, optionsOf, readingOptions }
