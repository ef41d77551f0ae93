'use strict'
// Tags for template literals, whose values become parameters, over the statements that were used last.

const { coded } = require('internal/errors')

class SQLTagStore {
  #database
  #capacity
  /** By their SQL, from the one that was used longest ago. */
  #statements = new Map()

  constructor(database, capacity) {
    this.#database = database
    this.#capacity = capacity
  }

  #call(method, strings, values) {
    if (!Array.isArray(strings))
      throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', 'First argument must be an array of strings (template literal).')
    const sql = strings.join('?')
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql)
    this.#statements.delete(sql)
    this.#statements.set(sql, statement)
    if (this.#statements.size > this.#capacity) this.#statements.delete(this.#statements.keys().next().value)
    // No value may pass for a set of named parameters.
    return statement[method]({}, ...values)
  }

  all(strings, ...values) {
    return this.#call('all', strings, values)
  }

  get(strings, ...values) {
    return this.#call('get', strings, values)
  }

  iterate(strings, ...values) {
    return this.#call('iterate', strings, values)
  }

  run(strings, ...values) {
    return this.#call('run', strings, values)
  }

  clear() {
    this.#statements.clear()
  }

  get capacity() {
    return this.#capacity
  }

  get db() {
    return this.#database
  }

  get size() {
    return this.#statements.size
  }
}

module.exports = { SQLTagStore }
