'use strict'
// The messages of failed comparisons.

const { inspect } = require('internal/inspect')

/** Past this many pairs of lines, two texts are shown one after the other and not merged. */
const MOST_PAIRS = 1_000_000

const show = (value) =>
  inspect(value, { compact: false, customInspect: false, depth: 1000, maxArrayLength: Infinity, sorted: true })

/** Merges two lists of lines along their longest common subsequence. A final comma is no difference. */
function merge(actual, expected) {
  const [left, right] = [actual, expected].map((lines) => lines.map((line) => line.replace(/,$/, '')))
  if (left.length * right.length > MOST_PAIRS) {
    return [...actual.map((line) => `+ ${line}`), ...expected.map((line) => `- ${line}`)]
  }
  const common = Array.from({ length: left.length + 1 }, () => new Uint32Array(right.length + 1))
  for (let row = left.length - 1; row >= 0; row--) {
    for (let column = right.length - 1; column >= 0; column--) {
      const skipping = Math.max(common[row + 1][column], common[row][column + 1])
      common[row][column] = left[row] === right[column] ? common[row + 1][column + 1] + 1 : skipping
    }
  }
  const lines = []
  for (let row = 0, column = 0; row < left.length || column < right.length;) {
    if (left[row] === right[column]) {
      lines.push(`  ${actual[row].endsWith(',') ? actual[row] : expected[column]}`)
      row++
      column++
    } else if (column === right.length || (row < left.length && common[row + 1][column] >= common[row][column + 1])) {
      lines.push(`+ ${actual[row++]}`)
    } else lines.push(`- ${expected[column++]}`)
  }
  return lines
}

/** What follows the heading of a failed strict comparison. */
function difference(actual, expected) {
  const [left, right] = [show(actual), show(expected)]
  const quotes = [actual, expected].filter((value) => typeof value === 'string').length * 2
  if (left.length + right.length - quotes <= 12 && !`${left}${right}`.includes('\n')) return `\n${left} !== ${right}\n`
  const lines = merge(left.split('\n'), right.split('\n'))
  if (lines.length === 2 && left.length + right.length <= 80) {
    const column = left.split('').findIndex((character, index) => character !== right[index])
    if (column >= 3) lines.push(`${' '.repeat(column + 2)}^`)
  }
  return `+ actual - expected\n\n${lines.join('\n')}\n`
}

module.exports = { difference, show }
