'use strict'

const { expectType, invalidType, unsupported } = require('internal/errors')

const text = (value, name = 'path') => expectType(value, name, 'string')

/** The segments that remain once `.` and `..` are resolved. */
function segmentsOf(path) {
  const segments = []
  for (const segment of path.split('/')) {
    if (segment === '' || segment === '.') continue
    if (segment !== '..') segments.push(segment)
    else if (segments.length > 0 && segments.at(-1) !== '..') segments.pop()
    else if (path[0] !== '/') segments.push(segment)
  }
  return segments
}

function withoutFinalSlashes(path) {
  let end = path.length
  while (path[end - 1] === '/') end--
  return path.slice(0, end)
}

function normalize(path) {
  const body = segmentsOf(text(path)).join('/')
  const ending = path.endsWith('/') ? '/' : ''
  if (path[0] === '/') return body ? `/${body}${ending}` : '/'
  return (body || '.') + ending
}

function resolve(...paths) {
  const start = paths.findLastIndex((path, index) => text(path, `paths[${index}]`)[0] === '/')
  const parts = start < 0 ? [require('process').cwd(), ...paths] : paths.slice(start)
  return `/${segmentsOf(parts.join('/')).join('/')}`
}

function relative(from, to) {
  const [source, target] = [text(from, 'from'), text(to, 'to')].map((path) => segmentsOf(resolve(path)))
  let shared = 0
  while (shared < source.length && source[shared] === target[shared]) shared++
  return [...source.slice(shared).fill('..'), ...target.slice(shared)].join('/')
}

function dirname(path) {
  const end = withoutFinalSlashes(text(path)).lastIndexOf('/')
  if (end <= 0) return path[0] === '/' ? '/' : '.'
  return end === 1 && path[0] === '/' ? '//' : path.slice(0, end)
}

function basename(path, suffix) {
  const trimmed = withoutFinalSlashes(text(path))
  const base = trimmed.slice(trimmed.lastIndexOf('/') + 1)
  if (suffix === undefined || text(suffix, 'suffix') === '') return base
  if (suffix === path) return ''
  return base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base
}

function extname(path) {
  const base = basename(path)
  const dot = base.lastIndexOf('.')
  return dot <= 0 || base === '..' ? '' : base.slice(dot)
}

function parse(path) {
  const [base, ext, root] = [basename(path), extname(path), path[0] === '/' ? '/' : '']
  const end = withoutFinalSlashes(path).lastIndexOf('/')
  return { root, dir: end > 0 ? path.slice(0, end) : root, base, ext, name: base.slice(0, base.length - ext.length) }
}

function format(parts) {
  if (typeof parts !== 'object' || parts === null) throw invalidType('pathObject', 'of type object', parts)
  const { root, dir = '', name, ext } = parts
  const base = parts.base || `${name || ''}${ext && ext[0] !== '.' ? '.' : ''}${ext || ''}`
  return !dir || dir === root ? (root || '') + base : `${dir}/${base}`
}

module.exports = {
  basename,
  delimiter: ':',
  dirname,
  extname,
  format,
  isAbsolute: (path) => text(path)[0] === '/',
  join: (...paths) => normalize(paths.filter((path) => text(path) !== '').join('/')),
  matchesGlob: (path, pattern) => require('internal/fs/glob').matches(text(path), text(pattern, 'pattern')),
  normalize,
  parse,
  relative,
  resolve,
  sep: '/',
  toNamespacedPath: (path) => path,
}
module.exports.posix = module.exports
Object.defineProperty(module.exports, 'win32', {
  get() {
    throw unsupported('path.win32', 'all paths here are POSIX paths')
  },
})
