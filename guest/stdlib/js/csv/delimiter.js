'use strict'
// Finds a CSV's delimiter from its first rows, and notices a title above its header.

const { failure } = require('internal/csv/messages')

const DELIMITERS = [',', ';', '\t', '|']
const quote = JSON.stringify

/** The longest run of rows that have one number of fields, above 1. */
function longestRun(widths) {
  let best = { start: 0, length: 0 }
  for (let start = 0, end = 1; start < widths.length; start = end++) {
    while (widths[end] === widths[start]) end++
    if (widths[start] > 1 && end - start > best.length) best = { start, length: end - start }
  }
  return best
}

function trialOf(delimiter, peek) {
  const [rows, lines, problem] = peek(delimiter)
  const widths = rows.map((row) => row.length)
  const run = longestRun(widths)
  return { delimiter, lines, widths, run, isEven: !problem && run.length === widths.length }
}

/** Throws if most rows form a table that begins below the first, and is wider than all above it. */
function refuseTitle({ delimiter, lines, widths, run }, isGiven) {
  const isWider = widths.slice(0, run.start).every((width) => width < widths[run.start])
  if (run.start === 0 || !isWider || (run.length * 2 < widths.length && run.length < 3)) return
  const line = lines[run.start]
  const oneColumn = widths[0] === 1 && !isGiven ? ', or { delimiter } if there is only one column' : ''
  throw failure(
    `Line ${line} of the CSV begins a table of ${widths[run.start]} fields, split by ${quote(delimiter)}, but the first ` +
      `row has ${widths[0]}. Pass { skipLines: ${line - 1} } to skip a title${oneColumn}`,
  )
}

/** `peek(delimiter)` gives the first rows, their lines and any problem. `given` is the delimiter, if it is known. */
function findDelimiter(peek, given, isRagged) {
  const trials = (given === undefined ? DELIMITERS : [given]).map((delimiter) => trialOf(delimiter, peek))
  const inFirstRow = trials.filter(({ widths }) => widths[0] > 1)
  const even = inFirstRow.filter(({ isEven }) => isEven)
  if (even.length === 0 && !(isRagged && (given !== undefined || inFirstRow.length > 0))) {
    const [steadiest] = trials.toSorted((one, other) => other.run.length - one.run.length)
    refuseTitle(steadiest, given !== undefined)
  }
  const candidates = even.length > 0 ? even : inFirstRow
  if (candidates.length > 1) {
    const choices = candidates.map(({ delimiter }) => `{ delimiter: ${quote(delimiter)} }`).join(' or ')
    throw failure(`The CSV's delimiter is ambiguous. Pass ${choices}`)
  }
  if (given !== undefined || candidates.length > 0) return given ?? candidates[0].delimiter
  const below = trials.find(
    ({ widths }) => widths.filter((width) => width > 1).length * 2 >= Math.max(widths.length, 1),
  )
  if (!below) return ','
  throw failure(
    `The CSV's first line has one field, but the lines below are split by ${quote(below.delimiter)}. ` +
      'Pass { skipLines: n } to skip a title, or { delimiter } if there is only one column',
  )
}

module.exports = { findDelimiter }
