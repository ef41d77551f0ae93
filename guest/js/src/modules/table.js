'use strict'
// `console.table`.

const { inspect } = require('internal/inspect')
const { width } = require('internal/layout')

const isObject = (value) => (typeof value === 'object' && value !== null) || typeof value === 'function'

function cell(value) {
  const isLarge = typeof value === 'object' && value !== null && !Array.isArray(value) && Object.keys(value).length > 2
  return inspect(value, { depth: isLarge ? -1 : 0, maxArrayLength: 3, breakLength: Infinity })
}

/** The columns, each of which is its heading and then its cells. */
function columnsOf(data, wanted) {
  if (data instanceof Map || data instanceof Set) {
    const values = ['Values', ...[...data.values()].map(cell)]
    const indices = ['(iteration index)', ...values.slice(1).map((_, index) => `${index}`)]
    return data instanceof Map ? [indices, ['Key', ...[...data.keys()].map(cell)], values] : [indices, values]
  }
  const indices = Object.keys(data)
  const byKey = { __proto__: null }
  const values = []
  indices.forEach((index, row) => {
    const item = data[index]
    if (!wanted && !isObject(item)) values[row] = cell(item)
    for (const key of wanted ?? (isObject(item) ? Object.keys(item) : [])) {
      byKey[key] ??= []
      if (isObject(item) && Object.hasOwn(item, key)) byKey[key][row] = cell(item[key])
    }
  })
  const columns = [['(index)', ...indices], ...Object.entries(byKey).map(([key, cells]) => [key, ...cells])]
  return values.length > 0 ? [...columns, ['Values', ...values]] : columns
}

exports.render = (data, wanted) => {
  if (wanted !== undefined && !Array.isArray(wanted)) throw new TypeError('The "properties" argument must be an Array')
  const columns = columnsOf(data, wanted)
  const widths = columns.map((cells) => cells.reduce((most, text = '') => Math.max(most, width(text)), 0))
  const rule = (left, middle, right) => left + widths.map((cells) => '─'.repeat(cells + 2)).join(middle) + right
  const pad = (text = '', column) => text + ' '.repeat(widths[column] - width(text))
  const [head, ...rows] = columns[0].map(
    (_, row) => `│ ${columns.map((cells, column) => pad(cells[row], column)).join(' │ ')} │`,
  )
  return [rule('┌', '┬', '┐'), head, rule('├', '┼', '┤'), ...rows, rule('└', '┴', '┘')].join('\n')
}
