'use strict'
// `csv`, which is also a global. Where a file could be read in two ways, it asks for an option and does not guess.

const { decode, encode, isUtf8, toData } = require('internal/bytes')
const { coded, expectInteger, invalidType, invalidValue } = require('internal/errors')

const DELIMITERS = [',', ';', '\t', '|']
const [LINE_FEED, RETURN] = [10, 13]
/** How many rows a delimiter is judged by, and within how many bytes. */
const SAMPLE_ROWS = 20
const SAMPLE_BYTES = 1 << 20
const BATCH_ROWS = 4096

/** What the common npm packages call our options. */
const ALIASES = {
  dynamicTyping: 'cast',
  headers: 'header',
  relax_column_count: 'ragged',
  separator: 'delimiter',
  skip_empty_lines: 'skipEmptyLines',
}

const failure = (message) => coded(Error, 'ERR_CSV', message)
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

function contentOf(input) {
  const data = toData(input, undefined, 'text')
  const bytes = typeof data === 'string' ? encode(data) : data
  const advice = (encoding) => `Decode it first: new TextDecoder('${encoding}').decode(fs.readFileSync(path))`
  if (native.count(bytes.subarray(0, 16), 0) > 2) {
    throw failure(
      `The CSV has NUL bytes, so it is UTF-16 or not text. ${advice(bytes.indexOf(0) % 2 ? 'utf-16le' : 'utf-16be')}`,
    )
  }
  if (data === bytes && !isUtf8(bytes)) throw failure(`The CSV is not UTF-8. ${advice('windows-1252')}`)
  if (typeof data === 'string' && /^[^\n\r,;\t]{1,255}\.[ct]sv$/i.test(data)) {
    throw failure(`csv.parse takes text, not a path: csv.parse(fs.readFileSync(${quote(data)}))`)
  }
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes
}

class Reader {
  #bytes
  #offset = 0
  #layout = { trim: false, cast: false, ragged: false }
  #widthSource = 'the first row'

  constructor(input, given) {
    const known = ['header', 'columns', 'delimiter', 'skipLines', 'trim', 'cast', 'ragged', 'bom', 'skipEmptyLines']
    const options = optionsOf(given, known)
    for (const name of ['bom', 'skipEmptyLines']) {
      if (options[name] === false) throw invalidValue(`options.${name}`, false, 'can only be true')
    }
    for (const name of ['trim', 'cast', 'ragged']) {
      if (typeof (options[name] ?? false) !== 'boolean')
        throw invalidType(`options.${name}`, 'of type boolean', options[name])
    }
    this.#bytes = contentOf(input)
    for (
      let count = expectInteger(options.skipLines ?? 0, 'options.skipLines');
      count > 0 && this.#offset < this.#bytes.length;
      count--
    )
      this.#skipLine()
    // Excel's way of naming the delimiter.
    const declared = /^sep=(.)[\r\n]/.exec(decode(this.#bytes.subarray(this.#offset, this.#offset + 6)))?.[1]
    if (declared) this.#skipLine()
    this.#layout.delimiter = delimiterByte(options.delimiter ?? declared ?? this.#findDelimiter())

    const start = this.#offset
    const [first = []] = this.read(1)
    const { columns = true, header = columns === true || typeof columns === 'function' } = options
    const givenNames = [header, columns].find(Array.isArray)
    if (!header || header === givenNames) this.#offset = start
    if (header || givenNames) {
      this.#widthSource = 'the header'
      const found = first.map((name) => name.trim())
      this.#name(givenNames ?? (typeof columns === 'function' ? columns(found) : found))
    }
    // A header with a space after each delimiter shows that the spaces are layout, and not data.
    const isSpaced = header === true && first.length > 1 && first.slice(1).every((name) => name[0] === ' ')
    const { trim = isSpaced, cast = false, ragged = false } = options
    Object.assign(this.#layout, { trim, cast, ragged, width: this.#layout.names?.length ?? first.length })
  }

  #skipLine() {
    const bytes = this.#bytes
    while (this.#offset < bytes.length && bytes[this.#offset] !== LINE_FEED && bytes[this.#offset] !== RETURN)
      this.#offset++
    if (this.#offset < bytes.length)
      this.#offset += bytes[this.#offset] === RETURN && bytes[this.#offset + 1] === LINE_FEED ? 2 : 1
  }

  #findDelimiter() {
    const sample = this.#bytes.subarray(this.#offset, this.#offset + SAMPLE_BYTES)
    const trials = DELIMITERS.map((delimiter) => {
      const { rows, end, problem } = native.read(sample, 0, SAMPLE_ROWS, {
        ...this.#layout,
        delimiter: delimiterByte(delimiter),
      })
      const widths = (end === SAMPLE_BYTES && rows.length > 1 ? rows.slice(0, -1) : rows).map((row) => row.length)
      return { delimiter, widths, isEven: !problem && widths.every((width) => width === widths[0]) }
    })
    const inFirstRow = trials.filter(({ widths }) => widths[0] > 1)
    const even = inFirstRow.filter(({ isEven }) => isEven)
    const candidates = even.length > 0 ? even : inFirstRow
    if (candidates.length > 1) {
      const choices = candidates.map(({ delimiter }) => `{ delimiter: ${quote(delimiter)} }`).join(' or ')
      throw failure(`The CSV's delimiter is ambiguous. Pass ${choices}`)
    }
    const below = trials.find(
      ({ widths }) => widths.filter((width) => width > 1).length * 2 >= Math.max(widths.length, 1),
    )
    if (candidates.length === 0 && below) {
      throw failure(
        `The CSV's first line has one field, but the lines below are split by ${quote(below.delimiter)}. ` +
          'Pass { skipLines: n } to skip a title, or { delimiter } if there is only one column',
      )
    }
    return candidates[0]?.delimiter ?? ','
  }

  /** Only the first column may go without a name and still hold values, as a data frame's index does. */
  #name(names) {
    const seen = new Set()
    this.#layout.names = names.map((name, index) => {
      if (name === '' && index > 0) return undefined
      if (name === '__proto__' || seen.has(name)) {
        const problem = seen.has(name) ? `has ${quote(name)} twice` : 'has the name "__proto__"'
        throw failure(`The CSV's header ${problem}. Pass { header: true, columns: [names] } or { header: false }`)
      }
      seen.add(name)
      return `${name}`
    })
    // The engine keeps an object's layout only while an object has it. These keep each one that a row passes through.
    const keys = this.#layout.names.slice(0, 64).flatMap((name) => (name === undefined ? [] : [[name, '']]))
    this.#layout.partialRows = keys.map((_, index) => Object.fromEntries(keys.slice(0, index + 1)))
  }

  #lineAt(offset) {
    while (this.#bytes[offset] === LINE_FEED || this.#bytes[offset] === RETURN) offset++
    const before = this.#bytes.subarray(0, offset)
    return 1 + (native.count(before, LINE_FEED) || native.count(before, RETURN))
  }

  #explain(problem, fields) {
    if (problem === 'quote') return 'has a quoted field that is never closed, or has text after its closing quote'
    const title = '{ skipLines: n } to skip a title'
    if (problem === 'unnamed')
      return `has a value in a column that the header does not name. Pass ${title}, or { header: false }`
    const { width, delimiter } = this.#layout
    return (
      `has ${fields} field${fields === 1 ? '' : 's'}, but ${this.#widthSource} has ${width} ` +
      `(delimiter ${quote(String.fromCharCode(delimiter))}). Pass ${title}, or { ragged: true } to allow uneven rows`
    )
  }

  read(most) {
    const { rows, end, problem, fields } = native.read(this.#bytes, this.#offset, most, this.#layout)
    if (problem) throw failure(`Line ${this.#lineAt(end)} of the CSV ${this.#explain(problem, fields)}`)
    this.#offset = end
    return rows
  }
}

/** Like `parse`, but gives rows one by one, so that they need not all be in memory. */
function rows(input, options) {
  const reader = new Reader(input, options)
  function* batches() {
    for (let batch; (batch = reader.read(BATCH_ROWS)).length > 0;) yield batch
  }
  // The engine's own iterator is cheaper than resuming a generator for each row.
  return batches().flatMap((batch) => batch)
}

function fieldOf(value) {
  if (typeof value !== 'object') return value === undefined ? '' : `${value}`
  return value === null ? '' : value instanceof Date ? value.toISOString() : JSON.stringify(value)
}

function stringify(source, given) {
  const options = optionsOf(given, ['header', 'columns', 'delimiter', 'newline', 'quoted', 'bom'])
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
  const fieldsOf = (record) =>
    Array.isArray(record) ? Array.from(record, fieldOf) : columns.map((key) => fieldOf(record[key]))
  const pieces = [options.bom ? '\ufeff' : '', write(header && columns.length > 0 ? [columns.map(fieldOf)] : [])]
  for (let start = 0; start < records.length; start += BATCH_ROWS) {
    pieces.push(write(records.slice(start, start + BATCH_ROWS).map(fieldsOf)))
  }
  return pieces.join('')
}

module.exports = { parse: (input, options) => new Reader(input, options).read(Infinity), rows, stringify }
// The global of this name.
Object.defineProperty(module.exports, 'csv', { value: module.exports })
