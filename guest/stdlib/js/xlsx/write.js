'use strict'
// From a workbook to an xlsx file, with the fewest parts that Office Open XML allows.

const { unsupported } = require('internal/errors')
const { columnName, rangeOf, utils } = require('internal/xlsx/addresses')
const { checkSheetName } = require('internal/xlsx/build')
const { codeOf, daysOf, heldKeys, rowsOf, textOf, usualDateFormat } = require('internal/xlsx/cells')
const { failure } = require('internal/xlsx/options')

const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
const SCHEMAS = 'http://schemas.openxmlformats.org'
const MAIN = `${SCHEMAS}/spreadsheetml/2006/main`
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`
const CONTENT_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml'

const MAX_TEXT_CHARACTERS = 32_767
/** Lower ids belong to the built-in number formats. */
const FIRST_FORMAT_ID = 164
const ROWS_PER_PIECE = 1000
const PIXELS_PER_CHARACTER = 7

const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '\r': '&#13;' }
const escapeXml = (text) => text.replace(/[&<>"]/g, (character) => ENTITIES[character])

/** What XML cannot hold is written `_x0001_`, and so is the `_` of text that looks like that. */
const SPECIAL = /[&<>"\ufffe\uffff]|(?![\t\n])\p{Cc}|_(?=x[\da-fA-F]{4}_)/gu
const escapeText = (text) =>
  text.replace(
    SPECIAL,
    (found) => ENTITIES[found] ?? `_x${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  )

/** What is not written, and so must not be asked for. */
const CELL_EXTRAS = { s: 'style', l: 'link', c: 'comment', F: 'array formula' }
const SHEET_KEYS = ['!ref', '!data', '!merges', '!cols', '!autofilter']

function refuseExtras(cell, address) {
  const key = Object.keys(CELL_EXTRAS).find((name) => cell[name])
  throw unsupported(
    `A cell's ${CELL_EXTRAS[key]} (${address}.${key})`,
    'a cell can have a value, a number format z and a formula f',
  )
}

/** `styles` gives each number format that has been met its index. */
function cellXml(cell, address, styles) {
  if (typeof cell !== 'object') throw failure(`${address} must be a cell, such as { t: 'n', v: 1 }`)
  if (cell.s || cell.l || cell.c || cell.F) refuseExtras(cell, address)
  let { t: type, v: value, z: format } = cell
  if (value instanceof Date || (type === 'd' && value !== undefined)) {
    value = daysOf(value)
    format ??= usualDateFormat(value)
  } else if (type === 's' && typeof value === 'number') value = `${value}`
  if (format !== undefined && !styles.has(format)) styles.set(format, styles.size + 1)
  const opening = format === undefined ? `<c r="${address}"` : `<c r="${address}" s="${styles.get(format)}"`
  const formula = cell.f ? `<f>${escapeXml(`${cell.f}`.replace(/^=/, ''))}</f>` : ''
  if (value === undefined || value === null) return `${opening}>${formula}</c>`
  if (type === 'e') return `${opening} t="e">${formula}<v>${escapeXml(textOf(cell))}</v></c>`
  if (Number.isFinite(value)) return `${opening}>${formula}<v>${value}</v></c>`
  if (typeof value === 'boolean') return `${opening} t="b">${formula}<v>${Number(value)}</v></c>`
  if (typeof value !== 'string')
    throw failure(
      `The cell ${address} cannot hold ${typeof value === 'number' ? value : `a value of type ${typeof value}`}`,
    )
  if (value.length > MAX_TEXT_CHARACTERS)
    throw failure(`The text of ${address} is longer than a cell's ${MAX_TEXT_CHARACTERS} characters`)
  if (formula) return `${opening} t="str">${formula}<v>${escapeText(value)}</v></c>`
  return `${opening} t="inlineStr"><is><t xml:space="preserve">${escapeText(value)}</t></is></c>`
}

function columnsXml(columns = []) {
  const each = columns.flatMap((column, index) => {
    const width = Number(
      column?.width ?? (column?.wch === undefined ? column?.wpx / PIXELS_PER_CHARACTER : column.wch + 0.83),
    )
    const settings = (width >= 0 ? ` width="${width}" customWidth="1"` : '') + (column?.hidden ? ' hidden="1"' : '')
    return settings ? [`<col min="${index + 1}" max="${index + 1}"${settings}/>`] : []
  })
  return each.length > 0 ? `<cols>${each.join('')}</cols>` : ''
}

/** The range to write: `!ref`, widened to every cell that a script has set beyond it. */
function rangeToWrite(sheet, keys) {
  const range = rangeOf(sheet['!ref'] ?? 'A1')
  for (const key of keys) {
    if (key[0] === '!') {
      if (SHEET_KEYS.includes(key) || !sheet[key]) continue
      throw unsupported(`A sheet's ${key}`, `a sheet can have ${SHEET_KEYS.join(', ')}`)
    }
    const { r, c } = utils.decode_cell(key)
    if (r >= range.s.r && r <= range.e.r && c >= range.s.c && c <= range.e.c) continue
    rangeOf(key)
    range.s = { r: Math.min(range.s.r, r), c: Math.min(range.s.c, c) }
    range.e = { r: Math.max(range.e.r, r), c: Math.max(range.e.c, c) }
  }
  return range
}

function sheetPieces(sheet, styles) {
  const range = rangeToWrite(sheet, heldKeys(sheet))
  const readRow = rowsOf(sheet, range)
  const reference = (given) => utils.encode_range(rangeOf(given))
  const pieces = [
    `${DECLARATION}<worksheet xmlns="${MAIN}"><dimension ref="${reference(range)}"/>${columnsXml(sheet['!cols'])}<sheetData>`,
  ]
  let parts = []
  for (let row = range.s.r; row <= range.e.r; row++) {
    const [cells, number] = [readRow(row), `${row + 1}`]
    if (cells) {
      parts.push(`<row r="${number}">`)
      for (let column = 0; column < cells.length; column++) {
        if (cells[column] !== undefined && cells[column] !== null)
          parts.push(cellXml(cells[column], columnName(column) + number, styles))
      }
      parts.push('</row>')
    }
    if (row % ROWS_PER_PIECE === 0 || row === range.e.r) {
      pieces.push(parts.join(''))
      parts = []
    }
  }
  const filter = sheet['!autofilter'] ? `<autoFilter ref="${reference(sheet['!autofilter'].ref)}"/>` : ''
  const merges = (sheet['!merges'] ?? []).map((block) => `<mergeCell ref="${reference(block)}"/>`).join('')
  return [...pieces, `</sheetData>${filter}${merges && `<mergeCells>${merges}</mergeCells>`}</worksheet>`]
}

function stylesXml(styles) {
  const codes = [...styles.keys()].map((format) => escapeXml(codeOf(format)))
  const formats = codes.map((code, index) => `<numFmt numFmtId="${FIRST_FORMAT_ID + index}" formatCode="${code}"/>`)
  const style = (id, more) => `<xf numFmtId="${id}" fontId="0" fillId="0" borderId="0"${more}/>`
  const ofCells = codes.map((_, index) => style(FIRST_FORMAT_ID + index, ' xfId="0" applyNumberFormat="1"'))
  return (
    `<styleSheet xmlns="${MAIN}">${codes.length > 0 ? `<numFmts count="${codes.length}">${formats.join('')}</numFmts>` : ''}` +
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>' +
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>' +
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>' +
    `<cellStyleXfs count="1">${style(0, '')}</cellStyleXfs>` +
    `<cellXfs count="${codes.length + 1}">${style(0, ' xfId="0"')}${ofCells.join('')}</cellXfs>` +
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
  )
}

function workbookXml({ SheetNames: names, Workbook: settings }) {
  const sheets = names.map((name, index) => {
    const listed = settings?.Sheets?.find((each, place) =>
      each?.name === undefined ? place === index : each.name === name,
    )
    const state = ['visible', 'hidden', 'veryHidden'][Number(listed?.Hidden ?? 0)] ?? 'visible'
    return `<sheet name="${escapeXml(name)}" sheetId="${index + 1}" state="${state}" r:id="rId${index + 1}"/>`
  })
  return `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONSHIPS}"><sheets>${sheets.join('')}</sheets><calcPr fullCalcOnLoad="1"/></workbook>`
}

/** `targets` has the kind and the path of each. */
function relationshipsXml(targets) {
  const each = targets.map(
    ([kind, path], index) => `<Relationship Id="rId${index + 1}" Type="${RELATIONSHIPS}/${kind}" Target="${path}"/>`,
  )
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${each.join('')}</Relationships>`
}

function contentTypesXml(targets) {
  const each = targets.map(
    ([kind, path]) => `<Override PartName="/xl/${path}" ContentType="${CONTENT_TYPE}.${kind}+xml"/>`,
  )
  return (
    `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="xml" ContentType="application/xml"/>` +
    `<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>${each.join('')}</Types>`
  )
}

/** The bytes of an xlsx file. */
function toXlsx(book) {
  const styles = new Map()
  const sheets = book.SheetNames.map((name, index, names) => {
    checkSheetName(name, names.slice(0, index))
    if (!book.Sheets[name]) throw failure(`The workbook names a sheet ${JSON.stringify(name)} that it does not have`)
    return [`worksheets/sheet${index + 1}.xml`, sheetPieces(book.Sheets[name], styles)]
  })
  const targets = [...sheets.map(([path]) => ['worksheet', path]), ['styles', 'styles.xml']]
  const parts = [
    ['[Content_Types].xml', contentTypesXml([['sheet.main', 'workbook.xml'], ...targets])],
    ['_rels/.rels', relationshipsXml([['officeDocument', 'xl/workbook.xml']])],
    ['xl/workbook.xml', workbookXml(book)],
    ['xl/_rels/workbook.xml.rels', relationshipsXml(targets)],
    ['xl/styles.xml', stylesXml(styles)],
  ]
  return native.pack([
    ...parts.map(([name, xml]) => [name, [DECLARATION, xml]]),
    ...sheets.map(([path, pieces]) => [`xl/${path}`, pieces]),
  ])
}

module.exports = { toXlsx }
