'use strict'
// Plural rules, lists and relative times.

const { Rounding, parseDecimal, pluralOperand } = require('internal/intl/digits')
const { joinParts, primitives, resolvedName, table } = require('internal/intl/locales')
const { NumberFormat, fill, formOf } = require('internal/intl/number-format')
const { Options, defined, unavailable } = require('internal/intl/options')

const STYLES = ['long', 'short', 'narrow']

class PluralRules {
  #locale
  #type
  #rounding
  #rule
  #categories

  constructor(locales, given) {
    const options = new Options('PluralRules', locales, given)
    this.#locale = options.locale
    this.#type = options.oneOf('type', ['cardinal', 'ordinal'])
    this.#rounding = new Rounding(options, 0, 3, false)
    this.#categories = table(`${this.#locale.source}/phrases`).categories[this.#type]
    this.#rule = primitives.pluralRule(this.#locale.source, this.#type === 'ordinal')
  }

  select(input) {
    const value = +input
    if (!Number.isFinite(value)) return 'other'
    const category = this.#rule(pluralOperand(this.#rounding.round(parseDecimal(`${Math.abs(value)}`), value < 0)))
    // ICU4X's rules are of a later CLDR, which has more categories.
    return this.#categories.includes(category) ? category : 'other'
  }

  selectRange() {
    throw unavailable('Intl.PluralRules.prototype.selectRange', 'Use select on the end of the range')
  }

  resolvedOptions() {
    const { source, language } = this.#locale
    const start = { locale: source === 'pt-PT' ? source : language, type: this.#type, ...this.#rounding.digitOptions() }
    return defined({ ...start, pluralCategories: [...this.#categories], ...this.#rounding.roundingOptions() })
  }
}

/** Spanish changes "y" and "o" before a word that starts with the same sound. */
function inSpanish(separator, next) {
  if (/^(i|hi(?![ae]))/i.test(next)) return separator.replace(' y ', ' e ')
  return /^(o|ho|8|11( |$))/i.test(next) ? separator.replace(' o ', ' u ') : separator
}

class ListFormat {
  #locale
  #type
  #style

  constructor(locales, given) {
    const options = new Options('ListFormat', locales, given)
    this.#locale = options.locale
    this.#type = options.oneOf('type', ['conjunction', 'disjunction', 'unit'])
    this.#style = options.oneOf('style', STYLES)
  }

  format(list) {
    return joinParts(this.formatToParts(list))
  }

  formatToParts(list = []) {
    const [pair, start, middle, end] = table(`${this.#locale.source}/phrases`).lists[this.#type][this.#style]
    return [...list].flatMap((value, index, { length }) => {
      if (typeof value !== 'string') throw new TypeError(`Iterable yielded ${String(value)} which is not a string`)
      let separator = index === 0 ? '' : length === 2 ? pair : index === 1 ? start : index < length - 1 ? middle : end
      if (this.#locale.language === 'es' && index === length - 1) separator = inSpanish(separator, value)
      return [
        { type: 'literal', value: separator },
        { type: 'element', value },
      ].filter((part) => part.value !== '')
    })
  }

  resolvedOptions() {
    return { locale: this.#locale.name, type: this.#type, style: this.#style }
  }
}

class RelativeTimeFormat {
  #locale
  #style
  #numeric
  #numbers
  #plurals

  constructor(locales, given) {
    const options = new Options('RelativeTimeFormat', locales, given)
    options.limited('numberingSystem', 'nu', ['latn'])
    this.#locale = options.locale
    this.#style = options.oneOf('style', STYLES)
    this.#numeric = options.oneOf('numeric', ['always', 'auto'])
    this.#numbers = new NumberFormat(this.#locale.name)
    this.#plurals = new PluralRules(this.#locale.name)
  }

  format(value, unit) {
    return joinParts(this.formatToParts(value, unit))
  }

  formatToParts(input, unitName) {
    const [value, unit] = [+input, `${unitName}`.replace(/s$/, '')]
    const units = table(`${this.#locale.source}/phrases`).relative[this.#style]
    if (!Number.isFinite(value))
      throw new RangeError('Value need to be finite number for Intl.RelativeTimeFormat.prototype.format()')
    if (!Object.hasOwn(units, unit)) {
      throw new RangeError(`Invalid unit argument for Intl.RelativeTimeFormat.prototype.format() '${unitName}'`)
    }
    const { past, future, named } = units[unit]
    // A value within half a percent of a whole number counts as that number.
    const name = this.#numeric === 'auto' && named[Math.trunc(value * 100 + Math.sign(value) / 2) / 100]
    if (name) return [{ type: 'literal', value: name }]
    const number = this.#numbers.formatToParts(Math.abs(value)).map((part) => ({ ...part, unit }))
    return fill(formOf(value < 0 || Object.is(value, -0) ? past : future, this.#plurals.select(value)), number)
  }

  resolvedOptions() {
    return {
      locale: resolvedName(this.#locale, { nu: 'latn' }),
      style: this.#style,
      numeric: this.#numeric,
      numberingSystem: 'latn',
    }
  }
}

module.exports = { ListFormat, PluralRules, RelativeTimeFormat }
