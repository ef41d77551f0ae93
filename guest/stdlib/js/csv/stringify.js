'use strict'
// Rows to CSV text.

const { decimalOf, delimiterByte, optionsOf } = require('internal/csv/options')
const { invalidType, invalidValue } = require('internal/errors')

const BATCH_ROWS = 4096

function fieldOf(value) {
  if (typeof value !== 'object') return value === undefined ? '' : `${value}`
  return value === null ? '' : value instanceof Date ? value.toISOString() : JSON.stringify(value)
}

function stringify(source, given) {
  const options = optionsOf(given, ['header', 'columns', 'delimiter', 'newline', 'quoted', 'bom', 'decimal'])
  const { header = true, delimiter = ',', newline = '\n' } = options
  if (newline !== '\n' && newline !== '\r\n')
    throw invalidValue('options.newline', newline, 'must be "\\n" or "\\r\\n"')
  if (typeof source !== 'object' || !source?.[Symbol.iterator])
    throw invalidType('rows', 'an array of objects or arrays', source)
  const records = Array.from(source)
  const keys = Object.create(null)
  let columns = [header, options.columns].find(Array.isArray)
  if (options.columns !== undefined && !Array.isArray(options.columns)) {
    throw invalidType('options.columns', 'an array of names', options.columns)
  }
  for (let index = 0; index < records.length; index++) {
    const record = records[index]
    if (typeof record !== 'object' || record === null)
      throw invalidType(`rows[${index}]`, 'an object or an array', record)
    if (!columns && !Array.isArray(record)) Object.assign(keys, record)
  }
  columns ??= Object.keys(keys)
  const write = (table) => native.write(table, delimiterByte(delimiter), newline === '\r\n', Boolean(options.quoted))
  const withComma = (value) => (typeof value === 'number' ? `${value}`.replace('.', ',') : fieldOf(value))
  const cellOf = decimalOf(options) === ',' ? withComma : fieldOf
  const fieldsOf = (record) =>
    Array.isArray(record) ? Array.from(record, cellOf) : columns.map((key) => cellOf(record[key]))
  const pieces = [options.bom ? '\ufeff' : '', write(header && columns.length > 0 ? [columns.map(fieldOf)] : [])]
  for (let start = 0; start < records.length; start += BATCH_ROWS) {
    pieces.push(write(records.slice(start, start + BATCH_ROWS).map(fieldsOf)))
  }
  return pieces.join('')
}

module.exports = { stringify }
