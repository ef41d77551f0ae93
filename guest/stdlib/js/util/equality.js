'use strict'
// Deep equality, strict and loose, as `assert` defines them.

const types = require('util/types')

const { propertyIsEnumerable, toString } = Object.prototype
const isObject = (value) => typeof value === 'object' && value !== null

class Comparison {
  /** The pairs being compared further up, which count as equal if they come round again. */
  #open = new Map()

  constructor(strict) {
    this.strict = strict
  }

  equal(left, right) {
    if (Object.is(left, right)) return true
    // oxlint-disable-next-line eqeqeq -- loose equality is what is asked for
    if (!isObject(left) || !isObject(right)) return !this.strict && !isObject(left) && !isObject(right) && left == right
    if (this.strict && Object.getPrototypeOf(left) !== Object.getPrototypeOf(right)) return false
    if (toString.call(left) !== toString.call(right)) return false
    const partners = this.#open.getOrInsertComputed(left, () => new Set())
    if (partners.has(right)) return true
    partners.add(right)
    const result = this.#sameContent(left, right) && this.#sameProperties(left, right)
    partners.delete(right)
    if (partners.size === 0) this.#open.delete(left)
    return result
  }

  #sameContent(left, right) {
    if (Object.getPrototypeOf(left) === Object.prototype) return true
    if (Array.isArray(left)) return left.length === right.length
    if (types.isDate(left) || types.isBoxedPrimitive(left)) return Object.is(left.valueOf(), right.valueOf())
    if (types.isRegExp(left)) return `${left}` === `${right}` && left.lastIndex === right.lastIndex
    if (types.isMap(left) || types.isSet(left)) return left.size === right.size && this.#sameEntries(left, right)
    if (types.isAnyArrayBuffer(left) || ArrayBuffer.isView(left)) {
      const { compare, viewOf } = require('internal/bytes')
      return compare(viewOf(left), viewOf(right)) === 0
    }
    if (left instanceof Error) {
      return ['name', 'message', 'cause', 'errors'].every((key) => this.equal(left[key], right[key]))
    }
    if (['URL', 'URLSearchParams'].includes(left[Symbol.toStringTag])) return `${left}` === `${right}`
    return !(types.isWeakMap(left) || types.isWeakSet(left) || types.isPromise(left))
  }

  /** Entries with the same key are paired first, and the rest by search. */
  #sameEntries(left, right) {
    const isShared = (key) => left.has(key) && right.has(key) && this.equal(left.get?.(key), right.get?.(key))
    const shared = new Set(left.keys().filter(isShared))
    const [wanted, offered] = [left, right].map((side) => [...side.entries()].filter(([key]) => !shared.has(key)))
    return wanted.every((entry) => {
      const index = offered.findIndex((other) => this.equal(entry, other))
      return index >= 0 && offered.splice(index, 1)
    })
  }

  #keysOf(object) {
    if (ArrayBuffer.isView(object)) return []
    if (!this.strict) return Object.keys(object)
    return Reflect.ownKeys(object).filter((key) => propertyIsEnumerable.call(object, key))
  }

  #sameProperties(left, right) {
    const keys = this.#keysOf(left)
    if (keys.length !== this.#keysOf(right).length) return false
    for (const key of keys)
      if (!propertyIsEnumerable.call(right, key) || !this.equal(left[key], right[key])) return false
    return true
  }
}

module.exports = {
  isDeepEqual: (left, right) => new Comparison(false).equal(left, right),
  isDeepStrictEqual: (left, right) => new Comparison(true).equal(left, right),
}
