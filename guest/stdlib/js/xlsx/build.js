'use strict'
// From rows to sheets, and from sheets to a workbook.

const { columnName, rangeOf, utils } = require('internal/xlsx/addresses')
const { ERRORS, daysOf, expectSheet, usualDateFormat } = require('internal/xlsx/cells')
const { failure, optionsOf } = require('internal/xlsx/options')

const OPTIONS = ['origin', 'cellDates', 'dateNF', 'dense', 'UTC']
const MAX_NAME_CHARACTERS = 31

/** The cell for a value. Text stays text, whatever it starts with: a formula is `{ f: 'SUM(A1:A3)' }`. */
function cellOf(value, options, address) {
  if (typeof value === 'string') return { t: 's', v: value }
  if (typeof value === 'boolean') return { t: 'b', v: value }
  if (typeof value === 'number')
    return Number.isFinite(value)
      ? { t: 'n', v: value }
      : { t: 'e', v: ERRORS[Number.isNaN(value) ? '#NUM!' : '#DIV/0!'] }
  // A spreadsheet would round a longer one.
  if (typeof value === 'bigint')
    return value > -(10 ** 15) && value < 10 ** 15 ? { t: 'n', v: Number(value) } : { t: 's', v: `${value}` }
  if (value instanceof Date) {
    const z = options.dateNF ?? usualDateFormat(daysOf(value))
    return options.cellDates ? { t: 'd', v: value, z } : { t: 'n', v: daysOf(value), z }
  }
  if (typeof value === 'object' && ('v' in value || typeof value.f === 'string')) return value
  const kind = Array.isArray(value) ? 'an array' : `a value of type ${typeof value}`
  throw failure(`The cell ${address} cannot hold ${kind}. Make it text first, as with JSON.stringify`)
}

/** The first cell of new rows. -1 stands for the row below the last. */
function originOf(origin = 0, used) {
  const { r, c } =
    typeof origin === 'number' ? { r: origin, c: 0 } : typeof origin === 'string' ? utils.decode_cell(origin) : origin
  return { r: r === -1 && typeof origin !== 'string' ? (used?.e.r ?? -1) + 1 : r, c }
}

function addRows(sheet, rows, options) {
  const used = expectSheet(sheet)['!ref'] === undefined ? undefined : rangeOf(sheet['!ref'])
  const start = originOf(options.origin, used)
  const width = rows.reduce((most, row) => Math.max(most, row?.length ?? 0), 1)
  if (rows.length === 0) return sheet
  const { e: end } = rangeOf({ s: start, e: { r: start.r + rows.length - 1, c: start.c + width - 1 } })
  const dense = sheet['!data']
  rows.forEach((values, index) => {
    if (values === undefined || values === null) return
    if (!Array.isArray(values)) throw failure('aoa_to_sheet expects an array of arrays')
    const number = `${start.r + index + 1}`
    for (let offset = 0; offset < values.length; offset++) {
      if (values[offset] === undefined || values[offset] === null) continue
      const address = columnName(start.c + offset) + number
      const cell = cellOf(values[offset], options, address)
      if (dense) (dense[start.r + index] ??= [])[start.c + offset] = cell
      else sheet[address] = cell
    }
  })
  const { s: top, e: bottom } = used ?? { s: { r: 0, c: 0 }, e: end }
  const first = { r: Math.min(top.r, start.r), c: Math.min(top.c, start.c) }
  sheet['!ref'] = utils.encode_range(first, { r: Math.max(bottom.r, end.r), c: Math.max(bottom.c, end.c) })
  return sheet
}

function expectRows(rows) {
  if (!Array.isArray(rows)) throw failure('A sheet is made from an array of rows')
  return rows
}

const sheet_add_aoa = (sheet, rows, given) =>
  addRows(sheet, expectRows(rows), optionsOf('sheet_add_aoa', given, OPTIONS))

function sheet_add_json(sheet, records, given) {
  const options = optionsOf('sheet_add_json', given, [...OPTIONS, 'header', 'skipHeader'])
  const found = new Set(options.header)
  for (const [index, record] of expectRows(records).entries()) {
    if (typeof record !== 'object' || record === null) throw failure(`Row ${index} is not an object`)
    for (const key of Object.keys(record)) found.add(key)
  }
  const keys = [...found]
  const rows = records.map((record) => keys.map((key) => (Object.hasOwn(record, key) ? record[key] : undefined)))
  return addRows(sheet, options.skipHeader ? rows : [keys].concat(rows), options)
}

const newSheet = (options) => (options?.dense ? { '!data': [] } : {})

/** Throws unless a spreadsheet takes `name` beside `others`. */
function checkSheetName(name, others) {
  const shown = JSON.stringify(name)
  if (typeof name !== 'string' || name === '' || name.length > MAX_NAME_CHARACTERS)
    throw failure(`A sheet's name must have from 1 to ${MAX_NAME_CHARACTERS} characters, unlike ${shown}`)
  if (/[:\\/?*[\]\p{Cc}]|^'|'$/u.test(name))
    throw failure(`A sheet's name cannot hold : \\ / ? * [ ], or begin or end with ', as ${shown} does`)
  if (others.some((other) => other.toLowerCase() === name.toLowerCase()))
    throw failure(`Worksheet with name |${name}| already exists!`)
}

/** With `rolls`, a name that is taken gets the next free number. */
function book_append_sheet(book, sheet, wanted, rolls) {
  let name = wanted
  const stem = wanted?.replace?.(/\d+$/, '') ?? 'Sheet'
  if (wanted === undefined || rolls) {
    for (let number = 1; name === undefined || book.SheetNames.includes(name); number++) name = stem + number
  }
  checkSheetName(name, book.SheetNames)
  Object.defineProperty(book.Sheets, name, {
    value: expectSheet(sheet),
    enumerable: true,
    writable: true,
    configurable: true,
  })
  book.SheetNames.push(name)
  return name
}

function book_new(sheet, name) {
  const book = { SheetNames: [], Sheets: {} }
  if (sheet) book_append_sheet(book, sheet, name)
  return book
}

module.exports = {
  checkSheetName,
  utils: {
    aoa_to_sheet: (rows, options) => sheet_add_aoa(newSheet(options), rows, options),
    json_to_sheet: (records, options) => sheet_add_json(newSheet(options), records, options),
    book_append_sheet,
    book_new,
    sheet_add_aoa,
    sheet_add_json,
  },
}
