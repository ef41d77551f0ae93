// The tables of Intl.NumberFormat.

import { Pool, numberTemplate, pluralForms, tabulate } from './probing.mjs'

const LETTERS = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ']
const known = new Intl.DisplayNames('en', { type: 'currency', fallback: 'none' })
export const CURRENCIES = LETTERS.flatMap((a) => LETTERS.flatMap((b) => LETTERS.map((c) => a + b + c))).filter((code) =>
  known.of(code),
)
/** A code that no locale knows. */
const UNKNOWN = 'QQQ'

const partsOf = (locale, options, value) => new Intl.NumberFormat(locale, options).formatToParts(value)
const find = (parts, type) => parts.find((part) => part.type === type)?.value

/** The separators, the sizes of groups, and the templates for no sign, a minus and a plus. */
function layout(locale, options) {
  const format = new Intl.NumberFormat(locale, { ...options, minimumFractionDigits: 1, maximumFractionDigits: 1 })
  const scale = options.style === 'percent' ? 100 : 1
  const parts = format.formatToParts(1234567890 / scale)
  return {
    decimal: find(parts, 'decimal'),
    group: find(parts, 'group'),
    groupSize: parts.filter(({ type }) => type === 'integer').at(-2).value.length,
    leastGrouped: find(format.formatToParts(1234 / scale), 'group') ? 4 : 5,
    signs: signs(locale, options, 5),
  }
}

function signs(locale, options, value) {
  const format = new Intl.NumberFormat(locale, options)
  const parts = [
    format.formatToParts(value),
    format.formatToParts(-value),
    partsOf(locale, { ...options, signDisplay: 'always' }, value),
  ]
  return parts.map(numberTemplate)
}

/** For each magnitude from 3 on: the power of ten that is divided out, and the templates by plural category. */
function compact(locale, options) {
  const settings = {
    ...options,
    notation: 'compact',
    minimumFractionDigits: 0,
    maximumFractionDigits: 1,
    useGrouping: false,
  }
  const rules = new Intl.PluralRules(locale)
  const rows = []
  for (let magnitude = 3; magnitude <= 20; magnitude++) {
    const digits = find(partsOf(locale, settings, 5 * 10 ** magnitude), 'integer').length
    const exponent = magnitude + 1 - digits
    if (exponent === 0) {
      rows.push([0])
      continue
    }
    const base = 10 ** (digits - 1)
    const samples = [base + 0.5, 2 * base + 0.5, 2 * base + 1, 2 * base + 2, 2 * base, 5 * base, base]
    const templatesOf = (value) => signs(locale, settings, Number(`${value}e${exponent}`))
    const byCategory = Object.fromEntries(
      samples
        .toReversed()
        .filter((value) => value !== 1)
        .map((value) => [rules.select(value), value]),
    )
    const forms = tabulate(Object.keys(byCategory).sort(), (category) => templatesOf(byCategory[category]))
    if (digits === 1) forms[1] = templatesOf(1)
    for (const key of Object.keys(forms))
      if (key !== 'other' && key !== '1' && `${forms[key]}` === `${forms.other}`) delete forms[key]
    if (`${forms[1]}` === `${forms[rules.select(1)] ?? forms.other}`) delete forms[1]
    // Past the largest name, numbers only grow longer.
    if (magnitude > 14 && JSON.stringify(rows.at(-1)) === JSON.stringify([exponent, forms]) && digits > 4) break
    rows.push([exponent, forms])
  }
  return rows
}

export function numbers(locale) {
  const scientific = partsOf(locale, { notation: 'scientific' }, 0.05)
  return {
    decimal: layout(locale, {}),
    percent: layout(locale, { style: 'percent' }),
    short: compact(locale, {}),
    long: compact(locale, { compactDisplay: 'long' }),
    exponentSeparator: find(scientific, 'exponentSeparator'),
    exponentMinusSign: find(scientific, 'exponentMinusSign'),
    nan: find(partsOf(locale, {}, NaN), 'nan'),
  }
}

/**
 * `symbols` has, for each currency, its symbol and its narrow symbol, then the layouts of these and of its code. Layouts
 * differ by whether a symbol's edges are letters, and for a few currencies in themselves.
 */
export function currencies(locale) {
  const layouts = new Pool()
  const numbersByKey = new Map()
  const describe = (currency, currencyDisplay) => {
    const options = { style: 'currency', currency, currencyDisplay }
    const parts = partsOf(locale, { ...options, minimumFractionDigits: 1 }, -12345.5)
    const symbol = find(parts, 'currency')
    const edges = [symbol[0], symbol.at(-1)].map((edge) => /\p{S}/u.test(edge))
    const key = `${edges} ${parts.filter(({ type }) => !/currency|fraction/.test(type)).map(({ value }) => value)}`
    if (!numbersByKey.has(key)) {
      const accounting = { ...options, currencySign: 'accounting' }
      const standard = { ...layout(locale, options), compact: compact(locale, options) }
      numbersByKey.set(
        key,
        layouts.add({ standard, accounting: { ...layout(locale, accounting), compact: compact(locale, accounting) } }),
      )
    }
    return [symbol, numbersByKey.get(key)]
  }
  describe(UNKNOWN, 'code')
  const symbols = tabulate(CURRENCIES, (code) => {
    const displays = ['symbol', 'narrowSymbol', 'code'].map((display) => describe(code, display))
    return displays.every(([symbol, number]) => symbol === code && number === 0) ? undefined : displays
  })
  const isAlwaysSpaced = /QQQ\s/.test(
    new Intl.NumberFormat(locale, { style: 'currency', currency: UNKNOWN }).format(NaN),
  )
  return { layouts: { ...layouts.values }, symbols, isAlwaysSpaced }
}

export function currencyDigits() {
  return tabulate(CURRENCIES, (currency) => {
    const digits = new Intl.NumberFormat('en', { style: 'currency', currency }).resolvedOptions().maximumFractionDigits
    return digits === 2 ? undefined : digits
  })
}

export function currencyNames(locale) {
  const formsOf = (currency, formOf) => {
    const format = new Intl.NumberFormat(locale, {
      style: 'currency',
      currency,
      currencyDisplay: 'name',
      minimumFractionDigits: 0,
      maximumFractionDigits: 1,
    })
    return pluralForms(locale, (value) => formOf(format.formatToParts(value)))
  }
  const names = tabulate(CURRENCIES, (code) => {
    const forms = formsOf(code, (parts) => find(parts, 'currency'))
    return forms === code ? undefined : forms
  })
  const { decimal, group } = layout(locale, { style: 'currency', currency: UNKNOWN, currencyDisplay: 'name' })
  return { template: formsOf(UNKNOWN, numberTemplate), separators: { decimal, group }, names }
}

/** The compound units that have names of their own. */
const NAMED_COMPOUNDS = [
  'kilometer-per-hour',
  'meter-per-second',
  'mile-per-hour',
  'mile-per-gallon',
  'liter-per-kilometer',
]

/** Forms are plain text around `{n}`. Those in `per` wrap the form of the numerator. */
export function units(locale) {
  const simple = Intl.supportedValuesOf('unit')
  return tabulate(['short', 'long', 'narrow'], (unitDisplay) => {
    const formOf = (unit) => {
      // Only in compact notation does a percentage take the forms of a unit.
      const notation = unit === 'percent' && unitDisplay !== 'long' ? 'compact' : 'standard'
      const format = new Intl.NumberFormat(locale, { style: 'unit', unit, unitDisplay, notation })
      return (value) =>
        numberTemplate(format.formatToParts(value))
          .replace(/\s?\{compact:.*?\}/, '')
          .replace(/\{unit:(.*?)\}/g, '$1')
    }
    const numerator = formOf('megabit')(5)
    return {
      forms: tabulate([...simple, ...NAMED_COMPOUNDS], (unit) => pluralForms(locale, formOf(unit))),
      per: tabulate(simple, (unit) => formOf(`megabit-per-${unit}`)(5).replace(numerator, '{n}')),
    }
  })
}
