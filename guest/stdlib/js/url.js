'use strict'

const { INSPECT, coded, expectType, unsupported } = require('internal/errors')

const PARTS = 'href origin protocol username password host hostname port pathname search hash'.split(' ')

const text = (value) => `${value}`.toWellFormed()
const parseParts = (input, base) => native.parse(text(input), base === undefined ? base : text(base))
const parseQuery = (query) => native.parseQuery(query[0] === '?' ? query.slice(1) : query)

/** Ties search parameters to a URL: `link(parameters, query, onChange)`. */
let link

class URLSearchParams {
  #pairs
  #onChange

  static {
    link = (parameters, query, onChange) => {
      parameters.#pairs = parseQuery(query)
      parameters.#onChange = onChange
      return parameters
    }
  }

  constructor(source = '') {
    if (typeof source !== 'object') this.#pairs = parseQuery(text(source))
    else {
      this.#pairs = Array.from(source?.[Symbol.iterator] ? source : Object.entries(source ?? {}), (item) => {
        const pair = typeof item === 'object' && item?.[Symbol.iterator] ? Array.from(item, text) : []
        if (pair.length === 2) return pair
        throw coded(TypeError, 'ERR_INVALID_TUPLE', 'Each query pair must be an iterable [name, value] tuple')
      })
    }
  }

  static #matching(name, value) {
    const [wantedName, wantedValue] = [text(name), value === undefined ? value : text(value)]
    return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue)
  }

  get size() {
    return this.#pairs.length
  }

  append(name, value) {
    this.#pairs.push([text(name), text(value)])
    this.#onChange?.()
  }

  delete(name, value) {
    const matches = URLSearchParams.#matching(name, value)
    this.#pairs = this.#pairs.filter((pair) => !matches(pair))
    this.#onChange?.()
  }

  get(name) {
    return this.#pairs.find(URLSearchParams.#matching(name))?.[1] ?? null
  }

  getAll(name) {
    return this.#pairs.filter(URLSearchParams.#matching(name)).map((pair) => pair[1])
  }

  has(name, value) {
    return this.#pairs.some(URLSearchParams.#matching(name, value))
  }

  set(name, value) {
    const first = this.#pairs.findIndex(URLSearchParams.#matching(name))
    this.delete(name)
    this.#pairs.splice(first < 0 ? this.size : first, 0, [text(name), text(value)])
    this.#onChange?.()
  }

  sort() {
    this.#pairs.sort(([left], [right]) => (left < right ? -1 : left > right ? 1 : 0))
    this.#onChange?.()
  }

  forEach(callback, receiver) {
    for (const [name, value] of this) callback.call(receiver, value, name, this)
  }

  *entries() {
    for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]]
  }

  keys() {
    return this.entries().map((pair) => pair[0])
  }

  values() {
    return this.entries().map((pair) => pair[1])
  }

  [Symbol.iterator]() {
    return this.entries()
  }

  toString() {
    return this.#pairs.map((pair) => pair.map((part) => native.encodeQueryPart(part)).join('=')).join('&')
  }

  get [Symbol.toStringTag]() {
    return 'URLSearchParams'
  }

  [INSPECT](_depth, options) {
    const { inspect } = require('internal/inspect')
    const items = this.#pairs.map((pair) => pair.map((part) => inspect(part)).join(' => '))
    const line = items.join(', ')
    if (line.length > (options?.breakLength ?? 80)) return `URLSearchParams {\n  ${items.join(',\n  ')} }`
    return line ? `URLSearchParams { ${line} }` : 'URLSearchParams {}'
  }
}

class URL {
  #knownParts
  #parameters
  /** Whether the parameters have changed since the parts were last made. Catching up late keeps `append` cheap. */
  #isStale = false

  static {
    for (const [index, part] of PARTS.entries()) {
      const get = function () {
        return this.#parts[index]
      }
      const set = function (value) {
        if (part === 'href') this.#knownParts = new URL(value).#parts
        else this.#knownParts = native.change(this.href, part, text(value)) ?? this.#parts
        if (this.#parameters && (part === 'href' || part === 'search')) this.#link()
      }
      const accessors = { get, set: part === 'origin' ? undefined : set }
      Object.defineProperty(this.prototype, part, { ...accessors, enumerable: true, configurable: true })
    }
  }

  constructor(input, base) {
    this.#knownParts = parseParts(input, base)
    if (!this.#knownParts)
      throw Object.assign(coded(TypeError, 'ERR_INVALID_URL', 'Invalid URL'), { input: `${input}` })
  }

  static canParse(input, base) {
    return parseParts(input, base) !== undefined
  }

  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null
  }

  get #parts() {
    if (this.#isStale) this.#knownParts = native.change(this.#knownParts[0], 'search', `${this.#parameters}`)
    this.#isStale = false
    return this.#knownParts
  }

  #link() {
    this.#isStale = false
    return link((this.#parameters ??= new URLSearchParams()), this.search, () => (this.#isStale = true))
  }

  get searchParams() {
    return this.#parameters ?? this.#link()
  }

  toString() {
    return this.href
  }

  toJSON() {
    return this.href
  }

  get [Symbol.toStringTag]() {
    return 'URL'
  }

  [INSPECT](_depth, options) {
    const fields = PARTS.toSpliced(-1, 0, 'searchParams').map((part) => [part, this[part]])
    return `URL ${require('internal/inspect').inspect(Object.fromEntries(fields), options)}`
  }
}

function fileURLToPath(value) {
  const url = new URL(value)
  if (url.protocol !== 'file:') throw coded(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file')
  if (url.host)
    throw coded(TypeError, 'ERR_INVALID_FILE_URL_HOST', 'File URL host must be "localhost" or empty on linux')
  if (/%2f/i.test(url.pathname)) {
    throw coded(TypeError, 'ERR_INVALID_FILE_URL_PATH', 'File URL path must not include encoded / characters')
  }
  return decodeURIComponent(url.pathname)
}

function pathToFileURL(path) {
  const absolute = require('path')
    .resolve(path)
    .replace(/(?<!\/)$/, path.endsWith('/') ? '/' : '')
  return new URL(`file://${encodeURI(absolute).replace(/[?#]/g, encodeURIComponent)}`)
}

/** The older interface, whose missing parts are `null`. */
function parse(input, parsesQuery) {
  const url = URL.parse(expectType(input, 'url', 'string'))
  const [, bare, bareSearch, bareHash] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(input.trim())
  const { protocol, host, port, hostname, hash = bareHash, search = bareSearch, pathname = bare } = url ?? {}
  const auth = url?.username && decodeURIComponent(url.username + (url.password && `:${url.password}`))
  const [slashes, query, path] = [url?.href.startsWith(`${protocol}//`), search?.slice(1), pathname + (search ?? '')]
  const parts = { protocol, slashes, auth, host, port, hostname, hash, search, query, pathname, path }
  for (const name of Object.keys(parts)) parts[name] ||= null
  if (parsesQuery) parts.query = require('querystring').parse(query)
  return { ...parts, href: url?.href ?? input.trim() }
}

function format(parts, options) {
  if (options !== undefined) throw unsupported('The second argument of url.format', "set the URL's parts instead")
  if (typeof parts === 'string' || parts instanceof URL) return `${parts}`
  const led = (mark, part) => (part && part[0] !== mark ? mark + part : (part ?? ''))
  const host = parts.host ?? (parts.hostname ? parts.hostname + (parts.port ? `:${parts.port}` : '') : '')
  const auth = parts.auth ? `${encodeURIComponent(parts.auth).replace('%3A', ':')}@` : ''
  const search = led('?', parts.search || require('querystring').stringify(parts.query))
  const start = (parts.protocol?.replace(/:?$/, ':') ?? '') + (host && `//${auth}${host}`)
  return start + (host ? led('/', parts.pathname) : (parts.pathname ?? '')) + search + led('#', parts.hash)
}

function resolve(from, to) {
  const { href } = new URL(to, new URL(from, 'relative://'))
  return href.replace(from[0] === '/' || to[0] === '/' ? /^relative:\/\// : /^relative:\/\/\//, '')
}

module.exports = {
  URL,
  URLSearchParams,
  domainToASCII: (domain) => native.domainToAscii(text(domain)),
  domainToUnicode: (domain) => native.domainToUnicode(text(domain)),
  fileURLToPath,
  format,
  parse,
  pathToFileURL,
  resolve,
}
