'use strict'
// Reading the options of an Intl constructor.

const { resolveLocale } = require('internal/intl/locales')

class Options {
  constructor(owner, locales, options) {
    if (options === null) throw new TypeError(`Intl.${owner} called on null or undefined`)
    this.owner = owner
    this.locale = resolveLocale(locales)
    this.values = Object(options)
    this.choice('localeMatcher', ['lookup', 'best fit'])
  }

  text(name) {
    const value = this.values[name]
    return value === undefined ? value : `${value}`
  }

  flag(name) {
    const value = this.values[name]
    return value === undefined ? value : Boolean(value)
  }

  choice(name, allowed) {
    const value = this.text(name)
    if (value === undefined || allowed.includes(value)) return value
    throw new RangeError(`Value ${value} out of range for Intl.${this.owner} options property ${name}`)
  }

  /** Like `choice`, with the first value as the default. */
  oneOf(name, allowed) {
    return this.choice(name, allowed) ?? allowed[0]
  }

  integer(name, least, most) {
    if (this.values[name] === undefined) return undefined
    const value = Number(this.values[name])
    if (!(value >= least && value <= most)) throw new RangeError(`${name} value is out of range.`)
    return Math.floor(value)
  }

  /** An option, or the locale's keyword for it, of which this sandbox has only some values. */
  limited(name, keyword, available) {
    const value = this.text(name) ?? this.locale.keywords[keyword] ?? available[0]
    if (available.includes(value)) return value
    throw unavailable(`The ${name} "${value}" of Intl.${this.owner}`, `It has ${available.join(', ')}`)
  }
}

const unavailable = (what, advice) => new RangeError(`${what} is not available in this sandbox. ${advice}`)

/** Leaves out the members that are `undefined`. */
const defined = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined))

module.exports = { Options, defined, unavailable }
