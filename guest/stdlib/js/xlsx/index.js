'use strict'
// `xlsx`: the common calls of SheetJS, under its names. The others throw.

const { present } = require('internal/bytes')
const { unsupported } = require('internal/errors')
const { dateOf, daysOf, formatNumber, isDateFormat, textOf } = require('internal/xlsx/cells')
const { sheet_to_csv, sheet_to_json } = require('internal/xlsx/convert')
const { failure, optionsOf } = require('internal/xlsx/options')
const { read, readBooks } = require('internal/xlsx/read')

/** Functions that throw their own names. */
function refusing(owner, names, instead) {
  const refusal = (name) => () => {
    throw unsupported(`${owner}.${name}()`, instead)
  }
  return Object.fromEntries(names.map((name) => [name, refusal(name)]))
}

const LOSS =
  'xlsx: this copy has the values, formulas, number formats and merged cells of the workbook that was read, ' +
  'but none of its styles, column widths, charts, images, comments, links or defined names'

function bytesOf(book, { bookType = 'xlsx', sheet = 0 }) {
  if (!Array.isArray(book?.SheetNames)) throw failure('That is not a workbook. Make one with xlsx.utils.book_new()')
  if (book.SheetNames.length === 0) throw failure('Workbook is empty')
  if (bookType === 'xlsx' && readBooks.delete(book)) require('console').warn(LOSS)
  if (bookType === 'xlsx') return require('internal/xlsx/write').toXlsx(book)
  if (bookType !== 'csv') throw unsupported(`Writing a workbook as ${bookType}`, 'write xlsx or csv')
  return new TextEncoder().encode(sheet_to_csv(book.Sheets[typeof sheet === 'number' ? book.SheetNames[sheet] : sheet]))
}

// A file is always compressed, and dates are always numbers with a format: the last four change nothing.
const WRITING = ['type', 'bookType', 'sheet', 'compression', 'cellDates', 'bookSST', 'cellStyles']
const ENCODINGS = { __proto__: null, buffer: 'buffer', base64: 'base64', binary: 'latin1', string: 'utf8' }

function write(book, given) {
  const options = optionsOf('write', given, WRITING)
  const { type = 'buffer' } = options
  if (type === 'array') return bytesOf(book, options).buffer
  if (!(type in ENCODINGS) || (type === 'string' && options.bookType !== 'csv'))
    throw unsupported(`Writing a workbook as type ${type}`, 'use "buffer", "array", "base64" or "binary"')
  return present(bytesOf(book, options), ENCODINGS[type])
}

function writeFile(book, path, given) {
  const { bookType = /\.(\w+)$/.exec(path)?.[1].toLowerCase(), sheet } = optionsOf('writeFile', given, WRITING)
  require('fs').writeFileSync(path, bytesOf(book, { bookType, sheet }))
}

const readFile = (path, options) => read(path, { ...options, type: 'file' })

const SSF = {
  format: (format, value) =>
    typeof value === 'number' || value instanceof Date
      ? formatNumber(format, value instanceof Date ? daysOf(value) : value)
      : textOf({ v: value }),
  is_date: isDateFormat,
  parse_date_code(days) {
    if (typeof days !== 'number' || !(days >= 0)) return null
    const date = dateOf(days)
    const [H, M, S] = [date.getUTCHours(), date.getUTCMinutes(), date.getUTCSeconds()]
    const day = { y: date.getUTCFullYear(), m: date.getUTCMonth() + 1, d: date.getUTCDate() }
    return {
      D: Math.floor(days),
      T: H * 3600 + M * 60 + S,
      u: date.getUTCMilliseconds() / 1000,
      ...day,
      H,
      M,
      S,
      q: date.getUTCDay(),
    }
  },
}

const utils = {
  ...require('internal/xlsx/addresses').utils,
  ...require('internal/xlsx/build').utils,
  sheet_to_csv,
  sheet_to_json,
  sheet_to_row_object_array: sheet_to_json,
  format_cell: (cell, _value, options) => (cell ? textOf(cell, options?.dateNF) : ''),
  cell_set_number_format: (cell, format) => Object.assign(cell, { z: format }),
  ...refusing(
    'xlsx.utils',
    ['sheet_to_formulae', 'sheet_to_html', 'sheet_to_txt'],
    'use sheet_to_json or sheet_to_csv',
  ),
  ...refusing('xlsx.utils', ['sheet_add_dom', 'table_to_book', 'table_to_sheet'], 'use aoa_to_sheet'),
  ...refusing('xlsx.utils', [
    'book_set_sheet_visibility',
    'cell_add_comment',
    'cell_set_hyperlink',
    'cell_set_internal_link',
    'sheet_set_array_formula',
  ]),
}

module.exports = {
  SSF,
  read,
  readFile,
  readFileSync: readFile,
  utils,
  write,
  writeFile,
  writeFileSync: writeFile,
  writeFileXLSX: (book, path, options) => writeFile(book, path, { ...options, bookType: 'xlsx' }),
  writeXLSX: (book, options) => write(book, { ...options, bookType: 'xlsx' }),
  // Files and code pages are there already.
  set_cptable() {},
  set_fs() {},
  stream: refusing('xlsx.stream', ['to_csv', 'to_html', 'to_json'], 'use utils.sheet_to_json or utils.sheet_to_csv'),
  ...refusing('xlsx', ['writeFileAsync'], 'use writeFile'),
}
