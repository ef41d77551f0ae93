'use strict'

const { parseTag, table } = require('internal/intl/locales')
const { Options, defined, unavailable } = require('internal/intl/options')

const CODES = { region: /^([a-z]{2}|\d{3})$/i, currency: /^[a-z]{3}$/i }

class DisplayNames {
  #resolved
  #names

  constructor(locales, given) {
    const options = new Options('DisplayNames', locales, given)
    if (options.text('type') === undefined) throw new TypeError('Intl.DisplayNames needs the option type')
    const type = options.limited('type', undefined, ['language', 'region', 'currency'])
    const languageDisplay = options.limited('languageDisplay', undefined, ['dialect'])
    this.#resolved = defined({
      locale: options.locale.name,
      style: options.limited('style', undefined, ['long']),
      type,
      fallback: options.oneOf('fallback', ['code', 'none']),
      languageDisplay: type === 'language' ? languageDisplay : undefined,
    })
    this.#names = table(`${options.locale.source}/displayNames`)
  }

  #language(code) {
    const { language: languages, region: regions, qualified } = this.#names
    const { tag, language, region } = parseTag(code)
    if (Object.hasOwn(languages, tag) || tag.length === 2) return languages[tag]
    if (tag !== `${language}-${region}` || !Object.hasOwn(languages, language) || !regions[region]) {
      throw unavailable(
        `The name of the language "${code}"`,
        'It has those of two-letter codes, with or without a region',
      )
    }
    return qualified
      .replace('{language}', languages[language])
      .replace('{region}', regions[region].replace('(', '[').replace(')', ']'))
  }

  of(input) {
    const [code, { type, fallback }] = [`${input}`, this.#resolved]
    if (type !== 'language' && !CODES[type].test(code))
      throw new RangeError(`invalid_argument: "${code}" is no ${type} code`)
    const name =
      type === 'language' ? this.#language(code) : this.#names[type][type === 'region' ? code : code.toUpperCase()]
    return name ?? (fallback === 'code' ? code : undefined)
  }

  resolvedOptions() {
    return { ...this.#resolved }
  }
}

module.exports = { DisplayNames }
