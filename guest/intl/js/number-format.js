'use strict'

const { Rounding, parseDecimal, pluralOperand, shift } = require('internal/intl/digits')
const { joinParts, primitives, piecesOf, resolvedName, table } = require('internal/intl/locales')
const { Options, defined, unavailable } = require('internal/intl/options')

/** Indexes into a list of sign templates. */
const [UNSIGNED, MINUS, PLUS] = [0, 1, 2]

/** A value as `{ negative, decimal }`, or with `special` in place of the decimal. Strings and BigInts stay exact. */
function readValue(input) {
  const primitive = typeof input === 'object' && input !== null ? input.valueOf() : input
  const value = Number(primitive)
  const negative = value < 0 || Object.is(value, -0)
  if (typeof primitive === 'bigint') return { negative, decimal: parseDecimal(`${negative ? -primitive : primitive}`) }
  if (!Number.isFinite(value)) return { negative, special: Number.isNaN(value) ? 'nan' : 'infinity' }
  const literal =
    typeof primitive === 'string' && value !== 0 && /^\s*[+-]?([\d.]+(?:e[+-]?\d+)?)\s*$/.exec(primitive.toLowerCase())
  return { negative, decimal: parseDecimal(literal ? literal[1] : `${Math.abs(value)}`) }
}

const formOf = (forms, category) => (typeof forms === 'string' ? forms : (forms[category] ?? forms.other))

/** Fills a template. */
function fill(template, number, currency) {
  const parts = []
  for (const { type, value } of piecesOf(template)) {
    if (type === 'n') parts.push(...number)
    else parts.push({ type, value: value ?? currency })
  }
  return parts
}

/** Marks the words around `{n}` as the unit. */
const unitTemplate = (form) =>
  form
    .split('{n}')
    .map((side) => side.replace(/\S(.*\S)?/, '{unit:$&}'))
    .join('{n}')

function readGrouping(options, notation) {
  const { useGrouping } = options.values
  if (useGrouping === undefined || useGrouping === 'true' || useGrouping === 'false')
    return notation === 'compact' ? 'min2' : 'auto'
  if (useGrouping === true) return 'always'
  return useGrouping ? options.choice('useGrouping', ['always', 'auto', 'min2']) : false
}

function readCurrency(options, style) {
  const currency = options.text('currency')
  if (currency !== undefined && !/^[a-z]{3}$/i.test(currency))
    throw new RangeError(`Invalid currency code : ${currency}`)
  const currencyDisplay = options.oneOf('currencyDisplay', ['symbol', 'narrowSymbol', 'code', 'name'])
  const currencySign = options.oneOf('currencySign', ['standard', 'accounting'])
  if (style !== 'currency') return {}
  if (currency === undefined) throw new TypeError('Currency code is required with currency style.')
  return { currency: currency.toUpperCase(), currencyDisplay, currencySign }
}

function readUnit(options, style) {
  const unit = options.text('unit')
  const isSimple = (name) => Object.hasOwn(table('en/units').short.per, name)
  if (unit !== undefined && !(unit.split('-per-').length <= 2 && unit.split('-per-').every(isSimple))) {
    throw new RangeError(`Invalid unit argument for Intl.NumberFormat() '${unit}'`)
  }
  const unitDisplay = options.oneOf('unitDisplay', ['short', 'long', 'narrow'])
  if (style !== 'unit') return {}
  if (unit === undefined) throw new TypeError("Invalid unit argument for Intl.NumberFormat() ''")
  return { unit, unitDisplay }
}

class NumberFormat {
  #locale
  #subject
  #display
  #rounding
  #numbers
  /** The separators, group sizes and sign templates. */
  #layout
  #compactRows
  #symbol
  /** From a plural category to the template that goes around the signed number, for units and currency names. */
  #outer
  #plural
  #format

  constructor(locales, given) {
    const options = new Options('NumberFormat', locales, given)
    options.limited('numberingSystem', 'nu', ['latn'])
    const style = options.oneOf('style', ['decimal', 'percent', 'currency', 'unit'])
    this.#locale = options.locale
    this.#subject = { style, ...readCurrency(options, style), ...readUnit(options, style) }
    const notation = options.oneOf('notation', ['standard', 'scientific', 'engineering', 'compact'])
    const compactDisplay = options.oneOf('compactDisplay', ['short', 'long'])
    this.#display = {
      useGrouping: readGrouping(options, notation),
      notation,
      compactDisplay: notation === 'compact' ? compactDisplay : undefined,
      signDisplay: options.oneOf('signDisplay', ['auto', 'never', 'always', 'exceptZero', 'negative']),
    }
    const places =
      style === 'currency' && notation === 'standard'
        ? (table('currencyDigits')[this.#subject.currency] ?? 2)
        : undefined
    this.#rounding = new Rounding(options, places ?? 0, places ?? (style === 'percent' ? 0 : 3), notation === 'compact')
    this.#chooseTemplates()
  }

  #table(kind) {
    return table(`${this.#locale.source}/${kind}`)
  }

  #chooseTemplates() {
    const { style, currency, currencyDisplay, currencySign, unit, unitDisplay } = this.#subject
    const isCompact = this.#display.notation === 'compact'
    this.#numbers = this.#table('numbers')
    this.#layout = this.#numbers.decimal
    this.#compactRows = this.#numbers[this.#display.compactDisplay]
    if (style === 'percent' && !isCompact) this.#layout = this.#numbers.percent
    else if (unit === 'percent' && unitDisplay !== 'long' && !isCompact) {
      const { percent } = this.#numbers
      this.#layout = { ...percent, signs: percent.signs.map((template) => template.replace('{percentSign', '{unit')) }
    } else if (style === 'percent' || style === 'unit') {
      const { forms, per } = this.#table('units')[unitDisplay ?? 'short']
      const [numerator, denominator] = forms[unit] ? [unit] : (unit ?? 'percent').split('-per-')
      const wrapper = per[denominator] ?? '{n}'
      const templates = {}
      this.#outer = (category) =>
        (templates[category] ??= unitTemplate(wrapper.replace('{n}', formOf(forms[numerator], category))))
    } else if (currencyDisplay === 'name') {
      const { template, separators, names } = this.#table('currencyNames')
      this.#layout = { ...this.#layout, ...separators }
      this.#outer = (category) =>
        formOf(template, category).replace('{currency', `$&:${formOf(names[currency] ?? currency, category)}`)
    } else if (style === 'currency') {
      const { layouts, symbols } = this.#table('currencies')
      const [symbol, layout] = symbols[currency]?.[['symbol', 'narrowSymbol', 'code'].indexOf(currencyDisplay)] ?? [
        currency,
        0,
      ]
      this.#symbol = symbol
      this.#layout = layouts[layout][this.#display.signDisplay === 'never' ? 'standard' : currencySign]
      this.#compactRows = this.#layout.compact
    }
  }

  #category(rounded) {
    return (this.#plural ??= primitives.pluralRule(this.#locale.source, false))(pluralOperand(rounded))
  }

  #compactRow(magnitude) {
    return this.#compactRows[Math.min(magnitude - 3, this.#compactRows.length - 1)] ?? [0]
  }

  #exponentAt(magnitude) {
    if (this.#display.notation === 'compact') return this.#compactRow(magnitude)[0]
    return this.#display.notation === 'scientific' ? magnitude : Math.floor(magnitude / 3) * 3
  }

  /** Divides out the notation's power of ten and rounds. Rounding up may reach the next power: 999,999 is 1M. */
  #scale(decimal, negative) {
    if (this.#display.notation === 'standard') return { rounded: this.#rounding.round(decimal, negative), exponent: 0 }
    let exponent = this.#exponentAt(decimal.point - 1)
    let rounded = this.#rounding.round(shift(decimal, -exponent), negative)
    if (rounded.digits !== '' && rounded.point + exponent > decimal.point) {
      exponent = this.#exponentAt(decimal.point)
      rounded = this.#rounding.round(shift(decimal, -exponent), negative)
    }
    return { rounded, exponent }
  }

  #numeral({ integer: digits, fraction }, exponent) {
    const { useGrouping, notation } = this.#display
    const { decimal, group, groupSize, leastGrouped } = this.#layout
    const integer = digits.padStart(this.#rounding.minimumIntegerDigits, '0')
    const parts = []
    let start = 0
    if (useGrouping && integer.length >= (useGrouping === 'auto' ? leastGrouped : useGrouping === 'min2' ? 5 : 4)) {
      for (let end = (integer.length - 3) % groupSize || groupSize; end <= integer.length - 3; end += groupSize) {
        parts.push({ type: 'integer', value: integer.slice(start, end) }, { type: 'group', value: group })
        start = end
      }
    }
    parts.push({ type: 'integer', value: integer.slice(start) })
    if (fraction !== '') parts.push({ type: 'decimal', value: decimal }, { type: 'fraction', value: fraction })
    if (notation === 'scientific' || notation === 'engineering') {
      parts.push({ type: 'exponentSeparator', value: this.#numbers.exponentSeparator })
      if (exponent < 0) parts.push({ type: 'exponentMinusSign', value: this.#numbers.exponentMinusSign })
      parts.push({ type: 'exponentInteger', value: `${Math.abs(exponent)}` })
    }
    return parts
  }

  #sign(negative, isZero) {
    const { signDisplay } = this.#display
    if (signDisplay === 'never' || (isZero && (signDisplay === 'exceptZero' || signDisplay === 'negative')))
      return UNSIGNED
    return negative ? MINUS : signDisplay === 'always' || signDisplay === 'exceptZero' ? PLUS : UNSIGNED
  }

  #parts(input) {
    const { negative, decimal, special } = readValue(input)
    let { signs } = this.#layout
    if (special) {
      const number = [{ type: special, value: special === 'nan' ? this.#numbers.nan : '∞' }]
      // A currency's letters are spaced from digits, and from nothing else.
      const template = signs[this.#sign(negative, special === 'nan')]
      const isSpaced = this.#symbol && !this.#table('currencies').isAlwaysSpaced
      const parts = fill(
        isSpaced ? template.replace('{currency}\xa0{n}', '{currency}{n}') : template,
        number,
        this.#symbol,
      )
      return this.#outer ? fill(this.#outer('other'), parts) : parts
    }
    const { rounded, exponent } = this.#scale(this.#subject.style === 'percent' ? shift(decimal, 2) : decimal, negative)
    if (this.#display.notation === 'compact' && exponent > 0) {
      const [, forms] = this.#compactRow(rounded.point - 1 + exponent)
      const isOne = rounded.digits === '1' && rounded.point === 1 && !negative
      signs = (isOne && forms[1]) || formOf(forms, this.#category(rounded))
    }
    const parts = fill(
      signs[this.#sign(negative, rounded.digits === '')],
      this.#numeral(rounded, exponent),
      this.#symbol,
    )
    if (!this.#outer) return parts
    return fill(this.#outer(exponent < 0 ? 'other' : this.#category(this.#unscaled(rounded, exponent))), parts)
  }

  /** The digits of the whole quantity, by which a unit takes its plural form. */
  #unscaled({ integer, fraction }, exponent) {
    const [digits, point] = [integer + fraction, integer.length + exponent]
    return { integer: digits.slice(0, point).padEnd(point, '0'), fraction: digits.slice(point) }
  }

  get format() {
    return (this.#format ??= (value) => joinParts(this.#parts(value)))
  }

  formatToParts(value) {
    return this.#parts(value)
  }

  formatRange() {
    throw unavailable('Intl.NumberFormat.prototype.formatRange', 'Format the two ends and join them')
  }

  formatRangeToParts() {
    this.formatRange()
  }

  resolvedOptions() {
    const start = { locale: resolvedName(this.#locale, { nu: 'latn' }), numberingSystem: 'latn', ...this.#subject }
    return defined({
      ...start,
      ...this.#rounding.digitOptions(),
      ...this.#display,
      ...this.#rounding.roundingOptions(),
    })
  }
}

module.exports = { NumberFormat, fill, formOf }
