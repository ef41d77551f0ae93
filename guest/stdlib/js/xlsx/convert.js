'use strict'
// From a sheet to rows and to CSV.

const { columnName, rangeOf } = require('internal/xlsx/addresses')
const { dateOf, expectSheet, isDateFormat, rowsOf, textOf } = require('internal/xlsx/cells')
const { optionsOf } = require('internal/xlsx/options')

/** How far down a header is looked for below a title. */
const TITLE_ROWS = 10
const SHOWN_CHARACTERS = 60

const hasValue = (cell) => cell !== undefined && cell !== null && (cell.v ?? cell.f ?? null) !== null

/** A cell's value. An error, and a formula that was never calculated, give their text, so that neither passes for nothing. */
function valueOf(cell, { raw = true, rawNumbers = raw, dateNF }) {
  const { t: type, v: value } = cell
  if (type === 'n' && value !== undefined) return rawNumbers ? value : textOf(cell, dateNF)
  return raw && type !== 'e' && value !== undefined ? value : textOf(cell, dateNF)
}

/** The keys that a header gives, by column. Repeated ones are numbered. */
function keysOf(cells = [], { s: start, e: end }, dateFormat) {
  const [keys, counts] = [[], new Map()]
  for (let column = start.c; column <= end.c; column++) {
    const name = hasValue(cells[column]) ? textOf(cells[column], dateFormat) : '__EMPTY'
    // An object cannot simply be given this key.
    let key = name === '__proto__' ? '__proto___1' : name
    while (counts.has(key)) key = `${name}_${counts.set(name, (counts.get(name) ?? 0) + 1).get(name)}`
    counts.set(key, 0)
    keys[column] = key
  }
  return keys
}

/** Says so if the first row looks like a title, which would give every row the wrong keys. */
function noteTitle(readRow, { s: start, e: end }) {
  const filled = (row) => readRow(row)?.filter(hasValue) ?? []
  const inFirst = filled(start.r).length
  for (let row = start.r + 1; row <= Math.min(end.r - 1, start.r + TITLE_ROWS); row++) {
    const cells = filled(row)
    if (cells.length <= inFirst || cells.length * 2 <= end.c - start.c + 1) continue
    if (cells.length >= 2 * inFirst && cells.every((cell) => cell.t === 's')) {
      const advice = `Pass { range: ${row} } to start there, or { range: ${start.r} } if this is right`
      require('console').warn(
        `sheet_to_json: row ${start.r + 1} looks like a title, and row ${row + 1} like the header. ${advice}`,
      )
    }
    return
  }
}

/** Says so if a column of numbers has one that was typed as text, which would turn a sum into a string. */
function noteTextAmongNumbers(readRow, hasNumbers, firstTextRows) {
  const looksLikeNumber = (row, column) => /^[^\p{L}]*\p{Nd}[^\p{L}]*$/u.test(readRow(row)[column].v)
  const column = firstTextRows.findIndex(
    (row, index) => row !== undefined && hasNumbers[index] && looksLikeNumber(row, index),
  )
  if (column < 0) return
  const row = firstTextRows[column]
  const text = JSON.stringify(readRow(row)[column].v.slice(0, SHOWN_CHARACTERS))
  require('console').warn(
    `sheet_to_json: ${columnName(column)}${row + 1} is the text ${text}, among numbers. Convert it before any sum`,
  )
}

function sheet_to_json(sheet, given) {
  const known = ['header', 'range', 'raw', 'rawNumbers', 'defval', 'blankrows', 'dateNF', 'UTC', 'cellDates']
  const options = optionsOf('sheet_to_json', given, known)
  const { header, range: wanted, defval, blankrows = header === 1, cellDates } = options
  if (expectSheet(sheet)['!ref'] === undefined) return []
  const range = rangeOf(typeof wanted === 'number' ? sheet['!ref'] : (wanted ?? sheet['!ref']))
  if (typeof wanted === 'number') range.s.r = wanted
  const readRow = rowsOf(sheet, range)
  let [{ r: row, c: left }, { r: bottom, c: right }, keys] = [range.s, range.e, []]
  if (header === 1 || header === 'A' || Array.isArray(header)) {
    for (let column = left; column <= right; column++) {
      keys[column] = header === 1 ? column - left : header === 'A' ? columnName(column) : header[column - left]
    }
  } else {
    if (wanted === undefined) noteTitle(readRow, range)
    keys = keysOf(readRow(row++), range, options.dateNF)
  }
  const isRaw = options.raw !== false && options.rawNumbers !== false && !cellDates
  const place = { value: 0 }
  const [records, hasNumbers, firstTextRows] = [[], [], []]
  for (; row <= bottom; row++) {
    const cells = readRow(row) ?? []
    if (cells.length === 0 && !blankrows) continue
    const record = header === 1 ? [] : {}
    const last = defval === undefined ? Math.min(right, cells.length - 1) : right
    let isBlank = true
    for (let column = left; column <= last; column++) {
      const cell = cells[column]
      const key = keys[column]
      if (key === undefined || key === null) continue
      const value = cell?.v
      if (isRaw && typeof value === 'number' && cell.t === 'n') {
        record[key] = value
        hasNumbers[column] = true
      } else if (isRaw && typeof value === 'string' && cell.t === 's') {
        record[key] = value
        if (value !== '') firstTextRows[column] ??= row
      } else if (hasValue(cell)) record[key] = valueOf(cellDates ? asDate(cell) : cell, options)
      else {
        if (defval !== undefined) record[key] = defval
        continue
      }
      isBlank = false
    }
    if (isBlank && !blankrows) continue
    place.value = row
    records.push(header === 1 ? record : Object.defineProperty(record, '__rowNum__', place))
  }
  if (header !== 1 && header !== 'A') noteTextAmongNumbers(readRow, hasNumbers, firstTextRows)
  return records
}

const asDate = (cell) =>
  cell.t === 'n' && cell.v !== undefined && isDateFormat(cell.z) ? { ...cell, t: 'd', v: dateOf(cell.v) } : cell

function sheet_to_csv(sheet, given) {
  const options = optionsOf('sheet_to_csv', given, [
    'FS',
    'RS',
    'blankrows',
    'strip',
    'forceQuotes',
    'rawNumbers',
    'dateNF',
  ])
  const { FS: delimiter = ',', RS: newline = '\n', blankrows = true } = options
  if (expectSheet(sheet)['!ref'] === undefined) return ''
  const range = rangeOf(sheet['!ref'])
  const readRow = rowsOf(sheet, range)
  function fieldOf(cell) {
    if (!hasValue(cell)) return ''
    const text =
      options.rawNumbers && typeof cell.v === 'number' && cell.t !== 'e' ? `${cell.v}` : textOf(cell, options.dateNF)
    const needsQuotes =
      options.forceQuotes || /["\r\n]/.test(text) || text.includes(delimiter) || text.includes(newline)
    return needsQuotes ? `"${text.replaceAll('"', '""')}"` : text
  }
  const lines = []
  for (let row = range.s.r; row <= range.e.r; row++) {
    const [cells, fields] = [readRow(row) ?? [], []]
    if (!blankrows && !cells.some(hasValue)) continue
    for (let column = range.s.c; column <= range.e.c; column++) fields.push(fieldOf(cells[column]))
    while (options.strip && fields.at(-1) === '') fields.pop()
    lines.push(fields.join(delimiter))
  }
  return lines.join(newline)
}

module.exports = { sheet_to_csv, sheet_to_json }
