'use strict'
// `Intl` and the `toLocale…` methods. Each constructor is loaded when it is first used.

const { getCanonicalLocales, resolveLocale, supportedLocalesOf, table } = require('internal/intl/locales')
const { unavailable } = require('internal/intl/options')

const HOMES = {
  Collator: 'collator',
  DateTimeFormat: 'date-time-format',
  DisplayNames: 'names',
  ListFormat: 'phrases',
  NumberFormat: 'number-format',
  PluralRules: 'phrases',
  RelativeTimeFormat: 'phrases',
  Segmenter: 'segmenter',
}
const homeOf = (name) => require(`internal/intl/${HOMES[name]}`)

function supportedValuesOf(key) {
  if (key === 'timeZone' || key === 'currency') return [...table(key === 'currency' ? 'currencyCodes' : 'zoneIds')]
  if (key === 'unit') return Object.keys(table('en/units').short.per)
  const only = { calendar: 'gregory', collation: 'phonebk', numberingSystem: 'latn' }
  if (!Object.hasOwn(only, key)) throw new RangeError(`Invalid key : ${key}`)
  return [only[key]]
}

const Intl = {}

function define(target, name, value) {
  Object.defineProperty(target, name, { value, writable: true, configurable: true })
  return value
}

define(Intl, Symbol.toStringTag, 'Intl')
define(Intl, 'getCanonicalLocales', getCanonicalLocales)
define(Intl, 'supportedValuesOf', supportedValuesOf)

for (const name of Object.keys(HOMES)) {
  const get = () => {
    const Class = homeOf(name)[name]
    define(Class, 'supportedLocalesOf', supportedLocalesOf)
    define(Class.prototype, Symbol.toStringTag, `Intl.${name}`)
    // The three oldest may be called without `new`.
    const isCallable = ['Collator', 'DateTimeFormat', 'NumberFormat'].includes(name)
    return define(Intl, name, isCallable ? new Proxy(Class, { apply: (_, __, values) => new Class(...values) }) : Class)
  }
  const set = (value) => define(Intl, name, value)
  Object.defineProperty(Intl, name, { get, set, configurable: true })
}

for (const name of ['DurationFormat', 'Locale']) {
  define(Intl, name, function () {
    throw unavailable(`Intl.${name}`, `It has ${Object.keys(HOMES).join(', ')}`)
  })
}

const MOST_REMEMBERED = 32

const isPlain = (options) =>
  options === undefined || (options !== null && Object.getPrototypeOf(options) === Object.prototype)
const isPrimitive = (value) =>
  value === undefined || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)

/** Whether plain options have just these names and values, in this order. */
function hasEntries(options, entries) {
  let index = 0
  for (const name in options) if (name !== entries[index++] || options[name] !== entries[index++]) return false
  return index === entries.length
}

/** Remembers what `make` made of recent locales and options, since scripts call the methods in loops. */
function remembering(make) {
  const made = new Map()
  let usual, last
  return (locales, options) => {
    if (locales === undefined && options === undefined) return (usual ??= make())
    if (!isPlain(options)) return make(locales, options)
    if (last && locales === last.locales && hasEntries(options, last.entries)) return last.result
    const entries = Object.entries(options ?? {}).flat()
    if (!isPrimitive(locales) || !Object.values(options ?? {}).every(isPrimitive)) return make(locales, options)
    const key = JSON.stringify([locales, entries])
    if (made.size > MOST_REMEMBERED) made.clear()
    last = { locales, entries, result: made.get(key) ?? made.getOrInsert(key, make(locales, options)) }
    return last.result
  }
}

const numberFormat = remembering(
  (locales, options) => new (homeOf('NumberFormat').NumberFormat)(locales, options).format,
)
const comparison = remembering((locales, options) => new (homeOf('Collator').Collator)(locales, options).compare)

function dateMethod(required, defaults) {
  function make(locales, options) {
    const { DateTimeFormat, Purpose } = homeOf('DateTimeFormat')
    return new DateTimeFormat(locales, options, new Purpose(required, defaults)).format
  }
  let dateFormat, zone
  return function (locales, options) {
    const time = Date.prototype.getTime.call(this)
    const current = require('internal/process').localZoneName()
    if (current !== zone) [dateFormat, zone] = [remembering(make), current]
    return Number.isNaN(time) ? 'Invalid Date' : dateFormat(locales, options)(time)
  }
}

/** No language here has casing rules of its own, so a locale only has to be one of them. */
const caseMethod = (change) =>
  function (locales) {
    resolveLocale(locales)
    return change.call(this)
  }

const methods = {
  'Array.prototype.toLocaleString'(locales, options) {
    return Array.from(this, (item) => item?.toLocaleString(locales, options)).join(',')
  },
  'BigInt.prototype.toLocaleString'(locales, options) {
    return numberFormat(locales, options)(BigInt.prototype.valueOf.call(this))
  },
  'Date.prototype.toLocaleDateString': dateMethod('date', 'date'),
  'Date.prototype.toLocaleString': dateMethod('any', 'all'),
  'Date.prototype.toLocaleTimeString': dateMethod('time', 'time'),
  'Number.prototype.toLocaleString'(locales, options) {
    return numberFormat(locales, options)(Number.prototype.valueOf.call(this))
  },
  'String.prototype.localeCompare'(other, locales, options) {
    if (this === undefined || this === null)
      throw new TypeError('String.prototype.localeCompare called on null or undefined')
    return comparison(locales, options)(this, other)
  },
  'String.prototype.toLocaleLowerCase': caseMethod(String.prototype.toLowerCase),
  'String.prototype.toLocaleUpperCase': caseMethod(String.prototype.toUpperCase),
}

for (const kind of 'BigInt64 BigUint64 Float16 Float32 Float64 Int8 Int16 Int32 Uint8 Uint8Clamped Uint16 Uint32'.split(
  ' ',
)) {
  methods[`${kind}Array.prototype.toLocaleString`] = methods['Array.prototype.toLocaleString']
}

module.exports = { Intl, methods }
