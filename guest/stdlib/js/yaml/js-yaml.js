'use strict'
// `js-yaml`: `load`, `loadAll` and `dump`.

const { checkOptions, parse, toTree, write } = require('internal/yaml')

class YAMLException extends Error {
  constructor(reason, mark) {
    super(mark ? `${reason} (${mark.name ? `${mark.name}:` : ''}${mark.line + 1}:${mark.column + 1})` : reason)
    Object.assign(this, { name: 'YAMLException', reason, mark })
  }
}

const DEFAULT_SCHEMA = Object.freeze({ name: 'default' })
const CORE_SCHEMA = Object.freeze({ name: 'core' })

function isDefaultSchema({ schema = DEFAULT_SCHEMA }) {
  if (schema !== DEFAULT_SCHEMA && schema !== CORE_SCHEMA) throw new YAMLException('custom schemas are not supported')
  return schema === DEFAULT_SCHEMA
}

/** A time without a zone is in UTC. */
function toDate(text) {
  const [, fields, fraction = 0, sign, hours = 0, minutes = 0] =
    /^(.{10}(?:.{9})?)(\.\d+)? *(?:([+-])(\d\d?):?(\d\d)?)?/.exec(text)
  const [year, month, day, hour = 0, minute = 0, second = 0] = fields.split(/\D/).map(Number)
  const offsetMinutes = (sign === '-' ? -1 : 1) * (hours * 60 + Number(minutes))
  return new Date(Date.UTC(year, month - 1, day, hour, minute - offsetMinutes, second, Math.trunc(`${fraction}e3`)))
}

function loadAll(text, iterator, options) {
  const settings = (typeof iterator === 'object' ? iterator : undefined) ?? options ?? {}
  checkOptions('js-yaml', settings, ['filename', 'schema', 'onWarning'])
  const isDefault = isDefaultSchema(settings)
  const rules = { merges: isDefault, refusesTags: true, toDate: isDefault ? toDate : undefined }
  const toError = (reason, line, column) =>
    new YAMLException(reason, { name: settings.filename ?? null, line: line - 1, column: column - 1 })
  const documents = parse(String(text), rules, toError)
  return typeof iterator === 'function' ? documents.forEach((document) => iterator(document)) : documents
}

function load(text, options) {
  const documents = loadAll(text, undefined, options)
  if (documents.length > 1) throw new YAMLException('expected a single document in the stream, but found more')
  return documents[0]
}

const DUMP_OPTIONS =
  'indent noArrayIndent sortKeys quotingType forceQuotes skipInvalid replacer lineWidth noRefs schema'.split(' ')

function dump(value, options = {}) {
  checkOptions('js-yaml', options, DUMP_OPTIONS)
  const { indent = 2, noArrayIndent, sortKeys, quotingType, forceQuotes, skipInvalid, replacer } = options
  const convert = (holder, key, original) => {
    const member = replacer ? replacer.call(holder, key, original) : original
    const kind = Object.prototype.toString.call(member)
    if (/ (?:Undefined|Null|Boolean|Number|String|Date|Array|Object)]/.test(kind)) return member
    if (skipInvalid) return undefined
    throw new YAMLException(`unacceptable kind of an object to dump ${kind}`)
  }
  const tree = toTree(value, { convert, sortKeys })
  const layout = { indent, indentsSequences: !noArrayIndent, quote: quotingType, forcesQuotes: Boolean(forceQuotes) }
  return tree === undefined ? '' : write(tree, { flavor: 'js-yaml', ...layout })
}

module.exports = { load, loadAll, dump, YAMLException, DEFAULT_SCHEMA, CORE_SCHEMA, JSON_SCHEMA: CORE_SCHEMA }
