'use strict'

const { primitives, resolvedName } = require('internal/intl/locales')
const { Options, unavailable } = require('internal/intl/options')

const CASE_ORDERS = ['upper', 'lower', 'false']
/** The locales that keep their region once resolved. */
const REGIONAL = ['en-US', 'de-AT', 'fr-CA', 'nb-NO', 'zh-CN']

class Collator {
  #resolved
  #compare

  constructor(locales, given) {
    const options = new Options('Collator', locales, given)
    const { name, language, source, keywords } = options.locale
    const usage = options.oneOf('usage', ['sort', 'search'])
    if (usage === 'search' && language !== 'en') {
      throw unavailable(`The usage "search" of Intl.Collator in ${name}`, 'Use { sensitivity: "base" } alone')
    }
    const collation = options.limited('collation', 'co', language === 'de' ? ['default', 'phonebk'] : ['default'])
    const numeric = options.flag('numeric') ?? keywords.kn === 'true'
    const usualOrder = CASE_ORDERS.find((order) => order === keywords.kf) ?? (language === 'da' ? 'upper' : 'false')
    const caseFirst = options.choice('caseFirst', CASE_ORDERS) ?? usualOrder
    const sensitivity = options.oneOf('sensitivity', ['variant', 'base', 'accent', 'case'])
    const ignorePunctuation = options.flag('ignorePunctuation') ?? false
    const locale = resolvedName(
      { name: REGIONAL.includes(name) ? name : language, keywords },
      { co: collation, kf: caseFirst, kn: numeric },
    )
    this.#resolved = { locale, usage, sensitivity, ignorePunctuation, collation, numeric, caseFirst }
    const tag = `${source}-u${collation === 'default' ? '' : `-co-${collation}`}-kf-${caseFirst}-kn-${numeric}`
    const compare = primitives.comparison(tag, sensitivity, ignorePunctuation)
    this.#compare = (left, right) => compare(`${left}`, `${right}`)
  }

  get compare() {
    return this.#compare
  }

  resolvedOptions() {
    return { ...this.#resolved }
  }
}

module.exports = { Collator }
