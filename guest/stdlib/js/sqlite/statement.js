'use strict'
// `StatementSync`.

const { coded } = require('internal/errors')
const { expect, sqlValueOf, wrongState } = require('internal/sqlite/checks')

/** What only `prepare` passes to the constructor. */
const KEY = Symbol('key')

/** Node takes a `Date` for a set of no named parameters, and so stores NULL in its place. */
const isNamedValues = (value) =>
  typeof value === 'object' &&
  value !== null &&
  !ArrayBuffer.isView(value) &&
  !(value instanceof Date || value instanceof ArrayBuffer || value instanceof Map || value instanceof Promise)

const step = (done, value) => ({ __proto__: null, done, value })

class StatementSyncIterator extends Iterator {
  #next
  #end

  constructor(next, end) {
    super()
    this.#next = next
    this.#end = end
  }

  next() {
    const row = this.#next?.()
    if (row !== undefined) return step(false, row)
    this.#next = undefined
    return step(true, null)
  }

  return() {
    if (this.#next) this.#end()
    this.#next = undefined
    return step(true, null)
  }
}

class StatementSync {
  #handle
  #database
  #answer
  #switches
  /** The name of each parameter, and the indices of those that take values by position. */
  #names
  #positions
  #indices
  /** How often it has been started, by which an iterator notices that it has been overtaken. */
  #starts = 0

  constructor(key, handle, database, answer, switches) {
    if (key !== KEY) throw coded(Error, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor')
    this.#handle = handle
    this.#database = database
    this.#answer = answer
    this.#switches = switches
    this.#names = native.parameters(handle)
    this.#positions = this.#names.flatMap((name, index) => (name === undefined || name[0] === '?' ? [index] : []))
  }

  /** The index of each name, with its prefix and, if that is allowed, without. */
  #findIndices() {
    const indices = new Map()
    for (const [index, name] of this.#names.entries()) {
      if (name === undefined) continue
      indices.set(name, index)
      if (!this.#switches.allowBareNamedParameters) continue
      const bare = name.slice(1)
      if (indices.has(bare)) {
        const names = `'${this.#names[indices.get(bare)]}' and '${name}'`
        throw wrongState(`Cannot create bare named parameter '${bare}' because of conflicting names ${names}.`)
      }
      indices.set(bare, index)
    }
    return indices
  }

  /** A value for each parameter, in order. */
  #arrange(given) {
    const values = this.#names.map(() => null)
    if (isNamedValues(given[0])) {
      const named = given.shift()
      this.#indices ??= this.#findIndices()
      for (const name of Object.keys(named)) {
        const index = this.#indices.get(name)
        if (index !== undefined) values[index] = named[name]
        else if (!this.#switches.allowUnknownNamedParameters) throw wrongState(`Unknown named parameter '${name}'`)
      }
    }
    for (let index = 0; index < given.length; index++) values[this.#positions[index] ?? values.length] = given[index]
    return values
  }

  #start(given) {
    const isInOrder = this.#positions.length === this.#names.length && !isNamedValues(given[0])
    const values = isInOrder ? given : this.#arrange(given)
    for (let index = 0; index < values.length; index++) {
      const value = values[index]
      if (typeof value !== 'string' && typeof value !== 'number') values[index] = sqlValueOf(value)
    }
    native.bind(this.#handle, values)
    return ++this.#starts
  }

  #read(readsAll) {
    return native.read(this.#handle, this.#answer, readsAll, this.#switches.returnArrays, this.#switches.readBigInts)
  }

  run(...values) {
    this.#start(values)
    return native.run(this.#handle, this.#database, this.#answer, this.#switches.readBigInts)
  }

  get(...values) {
    this.#start(values)
    const row = this.#read(false)[0]
    native.reset(this.#handle)
    return row
  }

  all(...values) {
    this.#start(values)
    return this.#read(true)
  }

  iterate(...values) {
    const start = this.#start(values)
    let hasBegun = false
    const next = () => {
      if (start !== this.#starts || (hasBegun && !native.isUnderWay(this.#handle)))
        throw wrongState('iterator was invalidated')
      hasBegun = true
      return this.#read(false)[0]
    }
    return new StatementSyncIterator(next, () => start === this.#starts && native.reset(this.#handle))
  }

  columns() {
    return native.columns(this.#handle).map(([name, origin]) => {
      const [database = null, table = null, column = null, type = null] = origin
      return { __proto__: null, column, database, name, table, type }
    })
  }

  get sourceSQL() {
    return native.sql(this.#handle, false)
  }

  get expandedSQL() {
    return native.sql(this.#handle, true)
  }

  setAllowBareNamedParameters(isOn) {
    this.#switches.allowBareNamedParameters = expect(isOn, 'allowBareNamedParameters', 'boolean')
    this.#indices = undefined
  }

  setAllowUnknownNamedParameters(isOn) {
    this.#switches.allowUnknownNamedParameters = expect(isOn, 'enabled', 'boolean')
  }

  setReadBigInts(isOn) {
    this.#switches.readBigInts = expect(isOn, 'readBigInts', 'boolean')
  }

  setReturnArrays(isOn) {
    this.#switches.returnArrays = expect(isOn, 'returnArrays', 'boolean')
  }
}

module.exports = { StatementSync, createStatement: (...parts) => new StatementSync(KEY, ...parts) }
