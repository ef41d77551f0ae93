'use strict'
// Addresses such as `B7` and ranges such as `A1:C3`. Rows (`r`) and columns (`c`) count from 0.

const { failure } = require('internal/xlsx/options')

const MAX_ROWS = 1 << 20
const MAX_COLUMNS = 1 << 14
const LETTER_A = 65

function encode_col(column) {
  if (!(column >= 0 && column < Infinity)) throw failure(`invalid column ${column}`)
  let letters = ''
  for (let rest = column + 1; rest > 0; rest = Math.floor((rest - 1) / 26)) {
    letters = String.fromCharCode(LETTER_A + ((rest - 1) % 26)) + letters
  }
  return letters
}

function decode_col(text) {
  const letters = text.replace('$', '')
  let column = 0
  for (let index = 0; index < letters.length; index++) column = 26 * column + letters.charCodeAt(index) - LETTER_A + 1
  return column - 1
}

const columnNames = []
/** `encode_col`, for loops over many cells. */
const columnName = (column) => (columnNames[column] ??= encode_col(column))

const encode_row = (row) => `${row + 1}`
const decode_row = (text) => Number.parseInt(`${text}`.replace('$', ''), 10) - 1
const encode_cell = ({ c, r }) => encode_col(c) + (r + 1)

/** A part that is missing, as in `B` or `7`, is -1. */
function decode_cell(address) {
  const [, letters, digits] = /^\$?([A-Z]*)\$?(\d*)$/.exec(address) ?? [undefined, '', '']
  return { c: decode_col(letters), r: digits - 1 }
}

function encode_range(start, end) {
  if (end === undefined || typeof end === 'number') return encode_range(start.s, start.e)
  const [first, last] = [start, end].map((cell) => (typeof cell === 'string' ? cell : encode_cell(cell)))
  return first === last ? first : `${first}:${last}`
}

function decode_range(range) {
  const [first, last = first] = range.split(':')
  return { s: decode_cell(first), e: decode_cell(last) }
}

/** A range from text or an object, which must lie within a sheet. */
function rangeOf(given) {
  const range = typeof given === 'string' ? decode_range(given) : given
  const isInside = (cell) => cell?.r >= 0 && cell.r < MAX_ROWS && cell.c >= 0 && cell.c < MAX_COLUMNS
  if (isInside(range?.s) && isInside(range.e)) return { s: { ...range.s }, e: { ...range.e } }
  throw failure(`${JSON.stringify(given)} is not a range within a sheet, such as "A1:C3". A sheet ends at XFD1048576`)
}

module.exports = {
  MAX_ROWS,
  columnName,
  rangeOf,
  utils: { decode_cell, decode_col, decode_range, decode_row, encode_cell, encode_col, encode_range, encode_row },
}
