'use strict'

const { decode, encode } = require('internal/bytes')

/** A malformed escape stays as it is, and malformed UTF-8 becomes U+FFFD. */
function unescape(text) {
  return `${text}`.replace(/(?:%[0-9a-f]{2})+/gi, (run) => decode(encode(run.replaceAll('%', ''), 'hex')))
}

function parse(text, separator, assignment, { decodeURIComponent: decodePart = unescape, maxKeys = 1000 } = {}) {
  const result = Object.create(null)
  if (typeof text !== 'string') return result
  for (const pair of text.split(separator || '&', maxKeys > 0 && maxKeys < Infinity ? maxKeys : undefined)) {
    if (pair === '') continue
    const [first, ...rest] = pair.split(assignment || '=')
    const [key, value] = [first, rest.join(assignment || '=')].map((part) => decodePart(part.replaceAll('+', ' ')))
    if (!(key in result)) result[key] = value
    else if (Array.isArray(result[key])) result[key].push(value)
    else result[key] = [result[key], value]
  }
  return result
}

const isPrintable = (value) => ['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value)

function stringify(object, separator, assignment, { encodeURIComponent: encodePart = encodeURIComponent } = {}) {
  if (typeof object !== 'object' || object === null) return ''
  const pair = (key, value) => encodePart(key) + (assignment || '=') + encodePart(isPrintable(value) ? `${value}` : '')
  return Object.entries(object)
    .flatMap(([key, values]) => [values].flat().map((value) => pair(key, value)))
    .join(separator || '&')
}

module.exports = { decode: parse, encode: stringify, escape: encodeURIComponent, parse, stringify, unescape }
