'use strict'
// From a file's bytes to a workbook.

const { encode, viewOf } = require('internal/bytes')
const { unsupported } = require('internal/errors')
const { MAX_ROWS, columnName, utils } = require('internal/xlsx/addresses')
const { ERRORS, dateOf, lazySheets, textOf } = require('internal/xlsx/cells')
const { failure, optionsOf } = require('internal/xlsx/options')

/** A sheet with more cells than this makes each when it is asked for. Most scripts only ever convert one whole. */
const MAX_EAGER_CELLS = 20_000
/** How many rows are fetched at once. */
const BLOCK_ROWS = 128
const ADDRESS = /^[A-Z]{1,3}[1-9]\d{0,6}$/

/** The workbooks that came from a file, which may have had more than was read. */
const readBooks = new WeakSet()

// Formats, formulas and text are always read, and styles never: the last five change nothing.
const OPTIONS = [
  'type',
  'cellDates',
  'dateNF',
  'sheets',
  'sheetRows',
  'bookSheets',
  'dense',
  'UTC',
  'cellNF',
  'cellFormula',
  'cellText',
  'raw',
  'WTF',
]

/** A function that gives the cells of a row, by column. They have no `w` yet. */
function rowReader(handle, { cellDates, dateNF }) {
  let [first, rows] = [-1, []]
  function fetch() {
    const [cells, places] = native.readCells(handle, first, first + BLOCK_ROWS)
    rows = []
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index]
      if (cell.t === 'd') {
        if (dateNF) cell.z = dateNF
        if (cellDates) cell.v = dateOf(cell.v)
        else cell.t = 'n'
      } else if (cell.t === 'e') Object.assign(cell, { v: ERRORS[cell.v] ?? ERRORS['#VALUE!'], w: cell.v })
      ;(rows[places[2 * index] - first] ??= [])[places[2 * index + 1]] = cell
    }
  }
  return (row) => {
    if (first !== row - (row % BLOCK_ROWS)) {
      first = row - (row % BLOCK_ROWS)
      fetch()
    }
    return rows[row - first]
  }
}

function withText(cell) {
  if (cell.t !== 'z') cell.w = textOf(cell)
  return cell
}

/** Gives `sheet` every cell that it lacks. */
function fill(sheet, readRow, { s: start, e: end }) {
  for (let row = start.r; row <= end.r; row++) {
    readRow(row)?.forEach((cell, column) => (sheet[columnName(column) + (row + 1)] ??= withText(cell)))
  }
  return sheet
}

/** A sheet that takes a row's cells into `made` when one of them is first used, and all when it is listed. */
function lazySheet(made, readRow, range) {
  /** For each row that has been used, how many columns it may have. */
  const widths = new Map()
  function use(key) {
    if (typeof key !== 'string' || !ADDRESS.test(key) || !lazySheets.has(sheet)) return
    const { r: row, c: column } = utils.decode_cell(key)
    if (!widths.has(row)) fill(made, readRow, { s: { r: row }, e: { r: row } })
    widths.set(row, Math.max(widths.get(row) ?? range.e.c + 1, column + 1))
  }
  const trap = (name) => (target, key, value) => {
    use(key)
    return name === 'get' ? target[key] : Reflect[name](target, key, value)
  }
  const names = ['get', 'set', 'has', 'defineProperty', 'deleteProperty', 'getOwnPropertyDescriptor']
  const sheet = new Proxy(made, {
    ...Object.fromEntries(names.map((name) => [name, trap(name)])),
    ownKeys() {
      if (lazySheets.has(sheet)) {
        for (let r = range.s.r; r <= range.e.r; r++) if (!widths.has(r)) fill(made, readRow, { s: { r }, e: { r } })
        lazySheets.delete(sheet)
      }
      return Reflect.ownKeys(made)
    },
  })
  const usedRow = (row) => Array.from({ length: widths.get(row) }, (_, column) => made[columnName(column) + (row + 1)])
  lazySheets.set(sheet, { made, readRow: (row) => (widths.has(row) ? usedRow(row) : readRow(row)) })
  return sheet
}

function sheetOf([handle, count, area, merges], options) {
  const rangeOf = ([top, left, bottom, right]) => ({ s: { c: left, r: top }, e: { c: right, r: bottom } })
  const sheet = {}
  if (area) sheet['!ref'] = utils.encode_range(rangeOf(area))
  if (merges.length > 0) sheet['!merges'] = merges.map(rangeOf)
  const readRow = rowReader(handle, options)
  if (options.dense) {
    sheet['!data'] = Array.from({ length: area ? area[2] + 1 : 0 }, (_, row) => readRow(row)?.map(withText) ?? [])
    return sheet
  }
  if (!area) return sheet
  return (count > MAX_EAGER_CELLS ? lazySheet : fill)(sheet, readRow, rangeOf(area))
}

function bytesOf(data, type) {
  if (type === 'file') return require('fs').readFileSync(data)
  if (typeof data !== 'string') {
    const bytes = Array.isArray(data) ? Uint8Array.from(data) : viewOf(data)
    if (bytes) return bytes
    throw failure('xlsx.read takes the bytes of a workbook, such as fs.readFileSync(path)')
  }
  if (/\.(xls[xmb]?|ods)$/i.test(data.slice(-5)))
    throw failure(`xlsx.read takes bytes, not a path: use xlsx.readFile(path)`)
  if (type === 'string') throw unsupported('Reading text with xlsx', 'use csv.parse(text)')
  if (data.includes('\ufffd')) throw failure("The workbook was read as text, which spoils it: leave out 'utf8'")
  return encode(data, type === 'binary' ? 'latin1' : 'base64')
}

/** Runs a native, and gives its failure a code and the file's name. */
function reading(name, action) {
  try {
    return action()
  } catch (error) {
    throw failure(`${name}: ${error.message.replace('read it as that', 'use csv.parse')}`)
  }
}

function read(data, given) {
  const options = optionsOf('read', given, OPTIONS)
  const [bytes, name] = [bytesOf(data, options.type), options.type === 'file' ? data : 'xlsx.read']
  const book = reading(name, () => native.open(bytes))
  const listed = native.sheets(book)
  const SheetNames = listed.map(([each]) => each)
  if (options.bookSheets) return { SheetNames }
  const wanted = [options.sheets ?? SheetNames].flat().map((each) => {
    const index =
      typeof each === 'number' ? each : SheetNames.findIndex((it) => it.toLowerCase() === `${each}`.toLowerCase())
    if (index in SheetNames) return index
    throw failure(`There is no sheet ${JSON.stringify(each)}. The sheets are ${JSON.stringify(SheetNames)}`)
  })
  const rows = options.sheetRows > 0 ? Math.min(options.sheetRows, MAX_ROWS) : MAX_ROWS + 1
  const entryOf = (index) => [
    SheetNames[index],
    sheetOf(
      reading(name, () => native.readSheet(book, index, rows)),
      options,
    ),
  ]
  const result = {
    SheetNames,
    Sheets: Object.fromEntries((options.sheets === undefined ? [...SheetNames.keys()] : wanted).map(entryOf)),
    Workbook: { Sheets: listed.map(([each, Hidden]) => ({ name: each, Hidden })), WBProps: { date1904: false } },
  }
  readBooks.add(result)
  return result
}

module.exports = { read, readBooks }
