// What the table makers share. A template is literal text with `{type}` and `{type:detail}` in it.

/** An object with a member for each key. Members that come out `undefined` are left out. */
export function tabulate(keys, valueOf) {
  return Object.fromEntries(keys.map((key) => [key, valueOf(key)]).filter(([, value]) => value !== undefined))
}

/** Gives equal values one number, their place in `values`. */
export class Pool {
  values = []
  #numbers = new Map()

  add(value) {
    const key = JSON.stringify(value)
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.values.push(value) - 1)
    return this.#numbers.get(key)
  }
}

const NUMERAL = /^(integer|group|decimal|fraction)$/

/** A formatted number as a template, with `{n}` for the numeral. */
export function numberTemplate(parts) {
  const piece = ({ type, value }) => {
    if (NUMERAL.test(type)) return '{n}'
    if (type === 'literal') return value
    return type === 'currency' ? '{currency}' : `{${type}:${value}}`
  }
  return parts
    .map(piece)
    .join('')
    .replace(/(\{n\})+/, '{n}')
}

const samplesByLocale = new Map()

/** For each of a locale's plural categories, a number that has it. */
export function pluralSamples(locale) {
  if (!samplesByLocale.has(locale)) {
    const rules = new Intl.PluralRules(locale)
    samplesByLocale.set(locale, Object.fromEntries([1e6, 1.5, 5, 2, 1].map((value) => [rules.select(value), value])))
  }
  return samplesByLocale.get(locale)
}

/** Forms by plural category, without those that equal `other`; or just that form, if all do. */
export function pluralForms(locale, formOf) {
  const samples = pluralSamples(locale)
  const other = formOf(samples.other)
  const forms = tabulate(Object.keys(samples).sort(), (category) => {
    const form = formOf(samples[category])
    return category === 'other' || form !== other ? form : undefined
  })
  return Object.keys(forms).length === 1 ? other : forms
}
