// The tables of Intl.ListFormat, Intl.RelativeTimeFormat and Intl.DisplayNames.

import { CURRENCIES } from './numbers.mjs'
import { numberTemplate, pluralForms, tabulate } from './probing.mjs'

const STYLES = ['long', 'short', 'narrow']
const TIME_UNITS = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second']

/** What goes between a pair; and after the first, a middle and the last but one of more. */
function separators(locale, type, style) {
  const format = new Intl.ListFormat(locale, { type, style })
  return ['AB', 'ABCD'].flatMap((items) => format.format(items).split(/[A-D]/).slice(1, -1))
}

function relativeTime(locale, style, unit) {
  const [numeric, named] = ['always', 'auto'].map(
    (mode) => new Intl.RelativeTimeFormat(locale, { style, numeric: mode }),
  )
  const forms = (sign) => pluralForms(locale, (value) => numberTemplate(numeric.formatToParts(sign * value, unit)))
  const nameOf = (value) =>
    named.format(value, unit) === numeric.format(value, unit) ? undefined : named.format(value, unit)
  return { past: forms(-1), future: forms(1), named: tabulate([-2, -1, 0, 1, 2], nameOf) }
}

export function phrases(locale) {
  return {
    lists: tabulate(['conjunction', 'disjunction', 'unit'], (type) =>
      tabulate(STYLES, (style) => separators(locale, type, style)),
    ),
    relative: tabulate(STYLES, (style) => tabulate(TIME_UNITS, (unit) => relativeTime(locale, style, unit))),
    categories: tabulate(
      ['cardinal', 'ordinal'],
      (type) => new Intl.PluralRules(locale, { type }).resolvedOptions().pluralCategories,
    ),
  }
}

const LETTERS = [...'abcdefghijklmnopqrstuvwxyz']
const PAIRS = LETTERS.flatMap((first) => LETTERS.map((second) => first + second))
const AREAS = Array.from({ length: 420 }, (_, number) => `${number}`.padStart(3, '0'))
/** The languages beyond those of two letters that have names of their own, and that the sandbox can name. */
const OTHER_LANGUAGES =
  'fil haw yue ceb ar-001 de-AT de-CH en-AU en-CA en-GB en-US es-419 es-ES es-MX fa-AF fr-CA fr-CH hi-Latn nl-BE pt-BR pt-PT ro-MD sw-CD zh-Hans zh-Hant'

export function displayNames(locale) {
  const namesOf = (type, codes) => {
    const names = new Intl.DisplayNames(locale, { type, fallback: 'none' })
    return tabulate(codes, (code) => names.of(code))
  }
  const region = namesOf('region', [...PAIRS.map((pair) => pair.toUpperCase()), ...AREAS])
  const language = namesOf('language', [...PAIRS, ...OTHER_LANGUAGES.split(' ')])
  const qualified = namesOf('language', ['it-JP'])
    ['it-JP'].replace(language.it, '{language}')
    .replace(region.JP, '{region}')
  return { region, language, qualified, currency: namesOf('currency', CURRENCIES) }
}
