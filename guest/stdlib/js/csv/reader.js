'use strict'
// Reads a CSV from pieces that are pushed into it, and holds only those that it has not read yet.

const { findDelimiter } = require('internal/csv/delimiter')
const { PIECE_LENGTH } = require('internal/csv/input')
const { failure, failureOf } = require('internal/csv/messages')
const { delimiterByte } = require('internal/csv/options')
const { invalidValue } = require('internal/errors')

/** How many rows a delimiter is judged by. */
const SAMPLE_ROWS = 20
const NO_BYTES = new Uint8Array(0)
const quote = JSON.stringify

/** The rows' keys. Only the first column may go without a name and still hold values, as a data frame's index does. */
function keysOf(names) {
  const seen = new Set()
  return names.map((name, index) => {
    if (name === '' && index > 0) return undefined
    if (name === '__proto__' || seen.has(name)) {
      const problem = seen.has(name) ? `has ${quote(name)} twice` : 'has the name "__proto__"'
      throw failure(`The CSV's header ${problem}. Pass { header: true, columns: [names] } or { header: false }`)
    }
    seen.add(name)
    return `${name}`
  })
}

/** Which columns must be numbers (`true`) or text (`false`). The others are judged by their cells. */
function wantedBy(cast, names) {
  const isList = Array.isArray(cast)
  const others = isList ? false : undefined
  const wanted = names.map(() => others)
  for (const [name, isNumbers] of isList ? cast.map((each) => [each, true]) : Object.entries(cast)) {
    const index = names.indexOf(`${name}`)
    if (index < 0) throw failure(`cast names ${quote(name)}, but the CSV's columns are ${quote(names.filter(Boolean))}`)
    if (typeof isNumbers !== 'boolean') throw invalidValue(`options.cast.${name}`, isNumbers, 'must be true or false')
    wanted[index] = isNumbers
  }
  return { wanted, others }
}

class Reader {
  #handle
  #options
  #linesToSkip
  /** The delimiter that a `sep=` line names, or `null` once it is known that there is no such line. */
  #declared
  #layout
  /** Nothing is read until this much is at hand, so that a long row is not read again for each piece. */
  #wantedBytes = PIECE_LENGTH
  #isSurveyed = false

  constructor(options) {
    this.#options = options
    this.#linesToSkip = options.skipLines
  }

  #check(problem) {
    if (problem) throw failureOf(problem, { options: this.#options, ...this.#layout })
  }

  #open(piece) {
    const encoding = typeof piece === 'string' ? 'utf-8' : (this.#options.encoding ?? 'utf-8')
    // Node's name for it is not among the web's.
    const handle = native.open(`${encoding}`.replace(/^(utf16le|ucs-?2)$/i, 'utf-16le'))
    if (!handle) throw invalidValue('options.encoding', encoding, 'must name an encoding, such as "windows-1252"')
    return handle
  }

  /** Adds a piece, or the end for `undefined`, and says whether it is time to read. */
  #push(piece) {
    const isLast = piece === undefined
    const handle = (this.#handle ??= this.#open(piece))
    const problem = native.push(handle, piece ?? NO_BYTES, isLast)
    if (!this.#layout && native.head(handle).split('\0').length > 3) {
      const cure = typeof piece === 'string' ? 'Pass its bytes and not a string' : 'Pass { encoding: "utf-16le" }'
      throw failure(`The CSV has NUL bytes, so it is UTF-16 or not text. ${cure}`)
    }
    this.#check(problem)
    if (!isLast && native.unreadBytes(handle) < this.#wantedBytes) return false
    if (this.#layout || this.#begin(isLast)) return true
    this.#waitForMore()
    return false
  }

  #waitForMore() {
    this.#wantedBytes = Math.max(PIECE_LENGTH / 2, 2 * native.unreadBytes(this.#handle))
  }

  /** Passes over what stands before the first row, and says whether it has got that far. */
  #skipPreamble(isLast) {
    const handle = this.#handle
    for (; this.#linesToSkip > 0 && native.unreadBytes(handle) > 0; this.#linesToSkip--) {
      if (!native.skipLine(handle)) return false
    }
    if (!isLast && native.unreadBytes(handle) < PIECE_LENGTH / 2) return false
    if (this.#declared === undefined) {
      // Excel's way of naming the delimiter.
      this.#declared = /^sep=(.)[\r\n]/.exec(native.head(handle))?.[1] ?? null
      if (this.#declared) native.skipLine(handle)
    }
    return true
  }

  /** Settles the layout from the first rows, and says whether enough of them have arrived. */
  #begin(isLast) {
    if (!this.#skipPreamble(isLast)) return false
    const options = this.#options
    const peek = (delimiter, trim, most) => native.peek(this.#handle, delimiterByte(delimiter), trim, most)
    const given = options.delimiter ?? this.#declared ?? undefined
    const [someRows, , badQuote] = peek(given ?? ',', true, 2)
    if (!isLast && someRows.length < 2 && !badQuote) return false
    const delimiter = findDelimiter((each) => peek(each, true, SAMPLE_ROWS), given, options.ragged)

    const { columns = true, header = columns === true || typeof columns === 'function' } = options
    const [[written = []]] = peek(delimiter, false, 1)
    // A header with a space after each delimiter shows that the spaces are layout, and not data.
    const isSpaced = header === true && written.length > 1 && written.slice(1).every((name) => name[0] === ' ')
    const trim = options.trim ?? isSpaced
    const [[first = []], [firstLine], problem] = peek(delimiter, trim, 1)
    this.#check(problem)
    const givenNames = [header, columns].find(Array.isArray)
    const found = first.map((name) => name.trim())
    const names =
      header || givenNames ? keysOf(givenNames ?? (typeof columns === 'function' ? columns(found) : found)) : undefined
    const width = names?.length ?? first.length
    const cast = options.cast && {
      ...wantedBy(options.cast, names ?? Object.keys(first)),
      decimal: options.decimal?.charCodeAt(0),
      missing: options.missing,
      exemptLine: names ? undefined : firstLine,
    }
    this.#layout = { delimiter, names, width }
    native.begin(this.#handle, {
      delimiter: delimiterByte(delimiter),
      trim,
      names,
      width: options.ragged ? undefined : width,
      cast: cast || undefined,
      hasHeader: Boolean(header) && header !== givenNames,
    })
    return true
  }

  /** Looks at every cell, to decide which columns hold numbers. The same input can then be read. */
  survey(pieces) {
    const note = (piece) => {
      if (!this.#push(piece)) return
      this.#check(native.survey(this.#handle, true))
      this.#waitForMore()
    }
    for (const piece of pieces) note(piece)
    note(undefined)
    this.#check(native.decide(this.#handle, true))
    this.#isSurveyed = true
  }

  /** Takes a piece, or the end for `undefined`. Adds the rows that are now whole to `table`, or to a new array. */
  read(piece, table) {
    const rows = table ?? []
    if (!this.#push(piece)) return rows
    // What cannot be read twice is judged by its start.
    if (this.#options.cast && !this.#isSurveyed) {
      this.#check(native.survey(this.#handle, false) ?? native.decide(this.#handle, false))
      this.#isSurveyed = true
    }
    this.#check(native.read(this.#handle, rows, table !== undefined))
    this.#waitForMore()
    return rows
  }
}

module.exports = { Reader }
