'use strict'
// `yaml`: `parse`, `stringify`, and documents that keep their comments. A document holds plain values, and no nodes.

const { unsupported } = require('internal/errors')
const core = require('internal/yaml')

const READING = ['merge', 'prettyErrors', 'logLevel', 'maxAliasCount']
const WRITING = 'indent indentSeq singleQuote sortMapEntries nullStr lineWidth aliasDuplicateObjects'.split(' ')

class YAMLParseError extends Error {
  constructor(reason, line, column) {
    super(`${reason} at line ${line}, column ${column}`)
    Object.assign(this, { name: 'YAMLParseError', linePos: [{ line, col: column }] })
  }
}

const rulesOf = (options) => ({ merges: Boolean(options.merge), refusesTags: false })

function read(text, options) {
  if (typeof text !== 'string') throw new TypeError('source is not a string')
  core.checkOptions('yaml', options, READING)
  return core.parse(text, rulesOf(options), (...fault) => new YAMLParseError(...fault))
}

function readOne(text, options) {
  const values = read(text, options)
  if (values.length <= 1) return values[0] ?? null
  throw new YAMLParseError('Source contains multiple documents; please use YAML.parseAllDocuments()', 1, 1)
}

/** The tree of a value, and the natives' options. */
function prepare(value, replacer, options) {
  core.checkOptions('yaml', options, WRITING)
  const { indent = 2, indentSeq = true, singleQuote, sortMapEntries, nullStr } = options
  if (typeof sortMapEntries === 'function') throw unsupported('A function as sortMapEntries', 'give true')
  if (nullStr !== undefined && !/^(?:null|Null|NULL|~|)$/.test(nullStr)) throw new TypeError('nullStr must mean null')
  const convert = (holder, key, original) => {
    const member = typeof original?.toJSON === 'function' ? original.toJSON() : original
    if (!Array.isArray(replacer)) return replacer ? replacer.call(holder, key, member) : member
    return key === '' || Array.isArray(holder) || replacer.includes(key) ? member : undefined
  }
  const quote = typeof singleQuote === 'boolean' ? `"'`[Number(singleQuote)] : undefined
  const layout = { flavor: 'yaml', indent, indentsSequences: Boolean(indentSeq), quote, forcesQuotes: false }
  return [core.toTree(value, { convert, sortKeys: sortMapEntries, nullText: nullStr }), layout]
}

function stringify(value, replacer, options) {
  const isReplacer = typeof replacer === 'function' || Array.isArray(replacer)
  const given = options ?? (isReplacer ? undefined : replacer) ?? {}
  const settings = typeof given === 'object' ? given : { indent: typeof given === 'string' ? given.length : given }
  const [tree, layout] = prepare(value, isReplacer ? replacer : undefined, settings)
  return tree === undefined ? undefined : core.write(tree, layout)
}

const isCollection = (value) => typeof value === 'object' && value !== null

function revive(holder, key, reviver) {
  const value = holder[key]
  for (const name of isCollection(value) ? Object.keys(value) : []) {
    const revived = revive(value, name, reviver)
    if (revived === undefined) delete value[name]
    else value[name] = revived
  }
  return reviver.call(holder, key, value)
}

function parse(text, reviver, options) {
  const value = readOne(text, options ?? (typeof reviver === 'object' ? reviver : undefined) ?? {})
  return typeof reviver === 'function' ? revive({ '': value }, '', reviver) : value
}

class Document {
  errors = []
  warnings = []
  #value
  #source

  /** `source` is the text that the value was read from, the document's position in it, and the options. */
  constructor(value = null, source) {
    this.#value = value
    this.#source = source?.text === undefined ? undefined : source
  }

  get contents() {
    throw unsupported("A YAML document's contents", 'use getIn, setIn and toJS, which take and give plain values')
  }

  get #checked() {
    if (this.errors.length > 0) throw this.errors[0]
    return this.#value
  }

  getIn(path) {
    const step = (value, key) => (isCollection(value) && Object.hasOwn(value, key) ? value[key] : undefined)
    return (path ?? []).reduce(step, this.#checked)
  }

  hasIn(path) {
    return this.getIn(path) !== undefined
  }

  setIn(path, value) {
    const set = (holder, [key, ...rest]) => {
      if (key === undefined) return value
      const target = holder ?? (Number.isInteger(key) ? [] : {})
      if (!isCollection(target)) throw new Error(`Expected a YAML collection before ${key}`)
      const member = set(Object.hasOwn(target, key) ? target[key] : undefined, rest)
      return Object.defineProperty(target, key, { value: member, writable: true, enumerable: true, configurable: true })
    }
    this.#value = set(this.#checked, path)
  }

  addIn(path, value) {
    const items = this.getIn(path) ?? []
    if (!Array.isArray(items)) throw unsupported('Adding to a YAML mapping', 'use setIn')
    this.setIn(path, [...items, value])
  }

  deleteIn(path) {
    if (!this.hasIn(path)) return false
    const holder = this.getIn(path.slice(0, -1))
    if (Array.isArray(holder)) holder.splice(path.at(-1), 1)
    else delete holder[path.at(-1)]
    return true
  }

  get = (key) => this.getIn([key])
  has = (key) => this.hasIn([key])
  set = (key, value) => this.setIn([key], value)
  add = (value) => this.addIn([], value)
  delete = (key) => this.deleteIn([key])

  toJS() {
    return structuredClone(this.#checked)
  }

  toJSON() {
    return this.toJS()
  }

  toString(options = {}) {
    const [tree, layout] = prepare(this.#checked, undefined, options)
    if (!this.#source) return core.write(tree, layout)
    const { text, position, options: reading } = this.#source
    const revised = core.revise(text.toWellFormed(), position, tree, { ...layout, ...rulesOf(reading) })
    if (revised !== undefined) return revised.endsWith('\n') ? revised : `${revised}\n`
    throw new Error("This edit cannot keep the document's anchors and comments: stringify(document.toJS()) drops them")
  }
}

/** What `work` gives, or a document that holds the fault in the text. */
function orFaulty(work) {
  try {
    return work()
  } catch (error) {
    if (!(error instanceof YAMLParseError)) throw error
    return [Object.assign(new Document(), { errors: [error] })]
  }
}

function parseAllDocuments(text, options = {}) {
  return orFaulty(() => read(text, options).map((value, position) => new Document(value, { text, position, options })))
}

function parseDocument(text, options = {}) {
  const documents = parseAllDocuments(text, options)
  return documents.length > 1 ? orFaulty(() => readOne(text, options))[0] : (documents[0] ?? new Document())
}

module.exports = {
  parse,
  stringify,
  parseDocument,
  parseAllDocuments,
  Document,
  YAMLParseError,
  YAMLError: YAMLParseError,
}
