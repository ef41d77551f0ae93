'use strict'

const { format } = require('internal/format')

function print(fd, text) {
  const { indent } = native.run()
  native.write(fd, `${indent ? indent + text.replaceAll('\n', `\n${indent}`) : text}\n`)
}

const table = (name) => (native.run()[name] ??= new Map())

function duration(ms) {
  if (ms < 1000) return `${ms}ms`
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`
  return `${Math.floor(ms / 60_000)}:${((ms % 60_000) / 1000).toFixed(3).padStart(6, '0')} (m:ss.mmm)`
}

const now = () => require('perf_hooks').performance.now()

function printTime(method, label, values) {
  const start = table('times').get(`${label}`)
  if (start === undefined) print(2, `Warning: No such label '${label}' for console.${method}()`)
  else print(1, format('%s: %s', `${label}`, duration(now() - start), ...values))
}

const console = {
  log: (...values) => print(1, format(...values)),
  info: (...values) => print(1, format(...values)),
  debug: (...values) => print(1, format(...values)),
  warn: (...values) => print(2, format(...values)),
  error: (...values) => print(2, format(...values)),
  dir: (value, options) => print(1, require('internal/inspect').inspect(value, { customInspect: false, ...options })),
  table(data, columns) {
    print(1, typeof data === 'object' && data !== null ? require('internal/table').render(data, columns) : format(data))
  },
  trace(...values) {
    print(2, new Error(format(...values)).stack.replace(/^Error/, 'Trace'))
  },
  assert(condition, ...values) {
    if (condition) return
    if (typeof values[0] === 'string') print(2, format(`Assertion failed: ${values[0]}`, ...values.slice(1)))
    else print(2, format('Assertion failed', ...values))
  },
  group(...values) {
    if (values.length > 0) print(1, format(...values))
    native.run().indent = `${native.run().indent ?? ''}  `
  },
  groupEnd() {
    native.run().indent = native.run().indent?.slice(2)
  },
  count(label = 'default') {
    const count = (table('counts').get(`${label}`) ?? 0) + 1
    table('counts').set(`${label}`, count)
    print(1, `${label}: ${count}`)
  },
  countReset(label = 'default') {
    table('counts').delete(`${label}`)
  },
  time(label = 'default') {
    if (table('times').has(`${label}`)) print(2, `Warning: Label '${label}' already exists for console.time()`)
    else table('times').set(`${label}`, now())
  },
  timeLog: (label = 'default', ...values) => printTime('timeLog', label, values),
  timeEnd(label = 'default') {
    printTime('timeEnd', label, [])
    table('times').delete(`${label}`)
  },
  clear() {},
}
console.groupCollapsed = console.group
console.dirxml = console.log

exports.console = console
