'use strict'
// How `inspect` arranges the entries of an object: on one line, one a line, or in columns.

// oxlint-disable-next-line no-control-regex -- a colour begins with the escape character
const COLOR = /\x1b\[[\d;]*m/g
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Mn}\p{Me}]/u
const WIDE =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\u303e\u3041-\u3247\u3250-\u4dbf\u4e00-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6b\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u

/** How many cells of a terminal a text takes. */
function width(text) {
  if (!/[^ -~]/.test(text)) return text.length
  let cells = 0
  for (const character of text.replace(COLOR, '').normalize()) {
    if (!INVISIBLE.test(character)) cells += WIDE.test(character) ? 2 : 1
  }
  return cells
}

const GAP = 2

/** How many columns make a list of short entries look about square. */
function countColumns(state, widths, entryCount) {
  const widest = widths.reduce((most, cells) => Math.max(most, cells), 0)
  const total = widths.reduce((sum, cells) => sum + cells + GAP, 0)
  const cell = widest + GAP
  const fitsThree = cell * 3 + state.indent < state.breakLength
  if (!fitsThree || (total / cell <= 5 && widest > 6)) return 1
  const typical = Math.max(cell - 3 - Math.sqrt(cell - total / entryCount), 1)
  const square = Math.round(Math.sqrt(2.5 * typical * widths.length) / typical)
  return Math.min(square, Math.floor((state.breakLength - state.indent) / cell), state.compact * 4, 15)
}

/** Joins the entries of a list into rows. Numbers are aligned to the right. */
function intoRows(state, entries, list) {
  const count = entries.length > state.maxArrayLength ? entries.length - 1 : entries.length
  const widths = entries.slice(0, count).map(width)
  const columns = countColumns(state, widths, entries.length)
  if (columns <= 1) return entries
  const columnWidths = Array(columns).fill(0)
  widths.forEach((cells, index) => (columnWidths[index % columns] = Math.max(columnWidths[index % columns], cells)))
  const isNumeric = entries.every((_, index) => typeof list[index] === 'number' || typeof list[index] === 'bigint')
  const rows = []
  for (let start = 0; start < count; start += columns) {
    const cells = entries.slice(start, Math.min(start + columns, count))
    const padded = cells.map((entry, column) => {
      const padding = ' '.repeat(columnWidths[column] - widths[start + column])
      const isLast = column === cells.length - 1
      if (isNumeric) return isLast ? padding + entry : `${padding}${entry}, `
      return isLast ? entry : `${entry}, ${padding}`
    })
    rows.push(padded.join(''))
  }
  return [...rows, ...entries.slice(count)]
}

function fits(state, entries, used, base) {
  let length = used + entries.length
  if (length + entries.length > state.breakLength) return false
  for (const entry of entries) length += (state.colors ? entry.replace(COLOR, '') : entry).length
  return length <= state.breakLength && !base.includes('\n')
}

/** The layout of `compact: true`, which starts the first entry beside the brace. */
function arrangeTightly(state, entries, { base, open, close }) {
  const head = base ? `${open} ${base}` : open
  if (fits(state, entries, 0, base)) return `${head} ${entries.join(', ')} ${close}`
  const newline = `\n${' '.repeat(state.indent + 2)}`
  return `${head}${head.length === 1 ? ' ' : newline}${entries.join(`,${newline}`)} ${close}`
}

/** Puts entries between braces. `height` is how many levels of objects the last of them holds. */
function arrange(state, entries, parts, height) {
  if (state.compact === true) return arrangeTightly(state, entries, parts)
  const { base, open, close, list } = parts
  const head = base ? `${base} ${open}` : open
  let lines = entries
  if (state.compact >= 1) {
    if (list && entries.length > 6) lines = intoRows(state, entries, list)
    const used = entries.length + state.indent + open.length + base.length + 10
    if (height < state.compact && lines.length === entries.length && fits(state, entries, used, base)) {
      const line = entries.join(', ')
      if (!line.includes('\n')) return `${head} ${line} ${close}`
    }
  }
  const newline = `\n${' '.repeat(state.indent)}`
  return `${head}${newline}  ${lines.join(`,${newline}  `)}${newline}${close}`
}

module.exports = { arrange, width }
