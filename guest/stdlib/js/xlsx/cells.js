'use strict'
// Cells, which are `{ t: type, v: value, z: number format, f: formula, w: text }`: their dates, their text, and how a
// sheet's are reached.

const { columnName, utils } = require('internal/xlsx/addresses')
const { failure } = require('internal/xlsx/options')

const DAY_MS = 86_400_000
/** The first of January 1970, in Excel's count of days. */
const UNIX_EPOCH = 25_569
/** Excel counts a 29 February 1900, which never was. */
const FALSE_LEAP_DAY = 60
/** Above this many places, a range may be nearly empty, and its cells are found from the sheet's keys. */
const MAX_SEARCHED_PLACES = 4_000_000
const MAX_KEPT_FORMATS = 1000
/** The formatter counts in 64 bits, with room for a percentage. */
const MAX_FORMATTED = 1e16

/** The numbers that stand for errors in `v`. */
const ERRORS = { '#NULL!': 0, '#DIV/0!': 7, '#VALUE!': 15, '#REF!': 23, '#NAME?': 29, '#NUM!': 36, '#N/A': 42 }
/** The built-in formats that `z` may name by number. */
const NUMBERED_FORMATS = {
  0: 'General',
  1: '0',
  2: '0.00',
  3: '#,##0',
  4: '#,##0.00',
  9: '0%',
  10: '0.00%',
  14: 'm/d/yy',
  22: 'm/d/yy h:mm',
  49: '@',
}

const dateOf = (days) =>
  new Date(Math.round((days + (days >= 1 && days < FALSE_LEAP_DAY ? 1 : 0) - UNIX_EPOCH) * DAY_MS))

function daysOf(date) {
  const days = (new Date(date).getTime() + UNIX_EPOCH * DAY_MS) / DAY_MS
  if (Number.isNaN(days)) throw failure('A cell has an invalid Date')
  return days >= 2 && days < FALSE_LEAP_DAY + 1 ? days - 1 : days
}

const usualDateFormat = (days) => (Number.isInteger(days) ? 'yyyy-mm-dd' : 'yyyy-mm-dd hh:mm:ss')

function codeOf(format = 'General') {
  const code = typeof format === 'number' ? NUMBERED_FORMATS[format] : format
  if (typeof code !== 'string') throw failure(`Write the number format ${format} as its text, such as "0.00"`)
  return code
}

const formats = new Map()

/** `General`, and the formats that the formatter gets wrong: `ss.0000`, and `0,` for thousands. */
const NOT_APPLIED = /^(General|@)$|s\]?\.0{4}|[0#],(?![0#?])/i

/** A number format, if it is one to apply. */
function parsed(format) {
  if (formats.size > MAX_KEPT_FORMATS) formats.clear()
  if (!formats.has(format))
    formats.set(format, NOT_APPLIED.test(codeOf(format)) ? undefined : native.parse(codeOf(format)))
  return formats.get(format)
}

const isDateFormat = (format) => parsed(format) !== undefined && native.isDate(parsed(format))

/** A number as a format shows it. `General` keeps 15 digits, and stands in for a format that cannot show the number. */
function formatNumber(format, number) {
  const fits = format !== undefined && (Math.abs(number) < MAX_FORMATTED || /E[+-]/i.test(format))
  const found = fits ? parsed(format) : undefined
  return (
    (found && native.apply(found, number)) || `${Number.isInteger(number) ? number : Number(number.toPrecision(15))}`
  )
}

/** A cell as a spreadsheet shows it. */
function textOf(cell, dateFormat) {
  const { t: type, v: value, z: format } = cell
  if (value === undefined || value === null) return cell.f ? `=${cell.f}` : ''
  if (type === 'e') return cell.w ?? Object.keys(ERRORS).find((name) => ERRORS[name] === value) ?? `${value}`
  if (type === 'd' || value instanceof Date)
    return formatNumber(dateFormat ?? format ?? usualDateFormat(daysOf(value)), daysOf(value))
  if (typeof value === 'number') return formatNumber(dateFormat && isDateFormat(format) ? dateFormat : format, value)
  return typeof value === 'boolean' ? `${value}`.toUpperCase() : `${value}`
}

/** For each large sheet whose cells are made as they are asked for, `{ readRow, made }`. */
const lazySheets = new WeakMap()

/** A sheet's keys, without those of the cells that it has not made yet. */
const heldKeys = (sheet) => Object.keys(lazySheets.get(sheet)?.made ?? sheet)

function expectSheet(sheet) {
  if (typeof sheet === 'object' && sheet !== null && !sheet.SheetNames) return sheet
  throw failure('That is not a sheet. Pass workbook.Sheets[name], with one of workbook.SheetNames')
}

/** A function that gives the cells of a row within `range`, by column, or nothing if there are none. */
function rowsOf(sheet, { s: start, e: end }) {
  if (lazySheets.has(sheet)) return lazySheets.get(sheet).readRow
  let rows = sheet['!data']
  if (!rows && (end.r - start.r + 1) * (end.c - start.c + 1) > MAX_SEARCHED_PLACES) {
    rows = []
    for (const address in sheet) {
      const { r: row, c: column } = utils.decode_cell(address)
      if (row >= 0 && column >= 0) (rows[row] ??= [])[column] = sheet[address]
    }
  }
  if (rows) return (row) => rows[row]
  return (row) => {
    const [cells, number] = [[], `${row + 1}`]
    for (let column = 0; column <= end.c; column++)
      cells.push(column < start.c ? undefined : sheet[columnName(column) + number])
    return cells
  }
}

module.exports = {
  ERRORS,
  codeOf,
  dateOf,
  daysOf,
  expectSheet,
  formatNumber,
  heldKeys,
  isDateFormat,
  lazySheets,
  rowsOf,
  textOf,
  usualDateFormat,
}
