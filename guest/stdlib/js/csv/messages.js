'use strict'
// What is wrong with a CSV, in words that name the option which helps.

const { coded } = require('internal/errors')

const SHOWN_CHARACTERS = 60

const failure = (message) => coded(Error, 'ERR_CSV', message)
const quote = JSON.stringify

function explainCell(reason, name, { decimal = '.' }) {
  const key = /^([A-Za-z_]\w*|\d+)$/.test(name) ? name : quote(name)
  const asText = `{ cast: { ${key}: false } } to keep the column as text`
  const asNumbers = `{ cast: { ${key}: true } } for numbers`
  const other = decimal === '.' ? ',' : '.'
  switch (reason) {
    case 'mark':
      return `, which is no number with the decimal mark "${decimal}". Pass { decimal: "${other}" }, or ${asText}`
    case 'doubt':
      return `, whose mark may stand before decimals or between thousands. Pass { decimal: "." } or { decimal: "," }`
    case 'code':
      return `, which would lose something as a number, among numbers. Pass ${asNumbers}, or ${asText}`
    case 'currency':
      return ` among amounts in another currency. Pass ${asText}`
    case 'late':
      return `, after the start of the stream had no value there. Pass ${asNumbers}, or ${asText}`
    default:
      return ` among numbers. Pass { missing: [values] } for values that mean no number, or ${asText}`
  }
}

function explain([reason, line, number, text], { options, names, width, delimiter }) {
  switch (reason) {
    case 'quote':
      return 'has a quoted field that is never closed, or has text after its closing quote'
    case 'unnamed':
      return `has a value in a column that the header does not name. Pass { skipLines: ${line - 1} } if that line is the header and a title stands above it, or { header: false }`
    case 'encoding':
      return `is not ${text}. Pass its encoding, such as { encoding: "windows-1252" }`
    case 'width':
      return (
        `has ${number} field${number === 1 ? '' : 's'}, but ${names ? 'the header' : 'the first row'} has ${width} ` +
        `(delimiter ${quote(delimiter)}). Pass { skipLines: n } to skip a title, or { ragged: true } to allow uneven rows`
      )
    default: {
      const name = names?.[number] ?? number
      const cell = quote(text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text)
      const advice = explainCell(reason, name, options).replace('[values]', () => `[${cell}]`)
      const total = /\b(total|sum)/i.test(text) ? '. If that is a row of totals, keep it out of any sum' : ''
      return `has ${cell} in column ${quote(name)}${advice}${total}`
    }
  }
}

/** The error for a problem that the natives found in a file with this layout. */
const failureOf = (problem, layout) => failure(`Line ${problem[1]} of the CSV ${explain(problem, layout)}`)

module.exports = { failure, failureOf }
