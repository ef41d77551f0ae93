'use strict'
// `node:sqlite`.

const { bytesOf, decode } = require('internal/bytes')
const { unsupported } = require('internal/errors')
const { expect, switchesOf, wrongState, wrongType } = require('internal/sqlite/checks')
const { Functions } = require('internal/sqlite/functions')
const { StatementSync, createStatement } = require('internal/sqlite/statement')

const STATEMENT_DEFAULTS = {
  readBigInts: false,
  returnArrays: false,
  allowBareNamedParameters: true,
  allowUnknownNamedParameters: false,
}
const DEFAULTS = {
  open: true,
  readOnly: false,
  enableForeignKeyConstraints: true,
  enableDoubleQuotedStringLiterals: false,
  allowExtension: false,
  defensive: true,
}

function nameOf(path, argument) {
  const name = path instanceof Uint8Array ? decode(path) : path?.protocol === 'file:' ? path.href : path
  if (typeof name === 'string' && !name.includes('\0')) return name
  throw wrongType(argument, 'a string, Uint8Array, or URL without null bytes')
}

let handleOf

class DatabaseSync {
  #name
  #switches
  #statementSwitches
  #handle
  #functions

  static {
    handleOf = (database) => database.#opened()
  }

  constructor(path, options) {
    this.#name = nameOf(path, 'path')
    this.#switches = switchesOf(options, DEFAULTS)
    this.#statementSwitches = switchesOf(options, STATEMENT_DEFAULTS)
    if (options?.limits !== undefined) throw unsupported('options.limits')
    // better-sqlite3's spelling, which Node would pass over, and so allow changes.
    if (options?.readonly !== undefined) throw unsupported('options.readonly', 'write readOnly')
    if (this.#switches.open) this.open()
  }

  #opened() {
    if (!this.#handle) throw wrongState('database is not open')
    return this.#handle
  }

  open() {
    if (this.#handle) throw wrongState('database is already open')
    const { readOnly, enableForeignKeyConstraints, enableDoubleQuotedStringLiterals, defensive } = this.#switches
    const process = require('process')
    this.#handle = native.open(
      this.#name,
      process.cwd(),
      process.env.TZ?.toString(),
      readOnly,
      enableForeignKeyConstraints,
      enableDoubleQuotedStringLiterals,
    )
    this.#functions = new Functions()
    this.enableDefensive(defensive)
  }

  close() {
    native.close(this.#opened())
    this.#handle = undefined
  }

  [Symbol.dispose]() {
    if (this.#handle) this.close()
  }

  get isOpen() {
    return this.#handle !== undefined
  }

  get isTransaction() {
    return native.isInTransaction(this.#opened())
  }

  exec(sql) {
    native.execute(this.#opened(), expect(sql, 'sql', 'string'), this.#functions.answer)
  }

  prepare(sql, options) {
    const database = this.#opened()
    const handle = native.prepare(database, expect(sql, 'sql', 'string'))
    return createStatement(handle, database, this.#functions.answer, switchesOf(options, this.#statementSwitches))
  }

  function(name, ...rest) {
    const [options, action] = rest.length < 2 ? [{}, ...rest] : rest
    native.declare(this.#opened(), expect(name, 'name', 'string'), this.#functions.addScalar(options, action))
  }

  aggregate(name, options) {
    native.declare(this.#opened(), expect(name, 'name', 'string'), this.#functions.addAggregate(options))
  }

  createTagStore(capacity = 1000) {
    this.#opened()
    return new (require('internal/sqlite/tag-store').SQLTagStore)(this, capacity)
  }

  location(schema = 'main') {
    return native.location(this.#opened(), expect(schema, 'dbName', 'string')) ?? null
  }

  enableDefensive(isOn) {
    native.setDefensive(this.#opened(), expect(isOn, 'active', 'boolean'))
  }

  serialize(schema = 'main') {
    return native.serialize(this.#opened(), expect(schema, 'dbName', 'string'))
  }

  deserialize(bytes, { dbName = 'main' } = {}) {
    native.deserialize(this.#opened(), expect(dbName, 'options.dbName', 'string'), bytesOf(bytes, 'buffer'))
  }
}

const LEFT_OUT = {
  applyChangeset: undefined,
  createSession: undefined,
  enableLoadExtension: undefined,
  loadExtension: undefined,
  setAuthorizer: 'open the database with { readOnly: true }',
}
for (const [name, instead] of Object.entries(LEFT_OUT)) {
  const refuse = () => {
    throw unsupported(`database.${name}()`, instead)
  }
  Object.defineProperty(DatabaseSync.prototype, name, { value: refuse, writable: true, configurable: true })
}

/** Copies a database to a file in one step, and resolves to its number of pages. */
async function backup(database, path, { source = 'main', target = 'main' } = {}) {
  if (!(database instanceof DatabaseSync)) throw wrongType('sourceDb', 'an object')
  const from = handleOf(database)
  const copy = new DatabaseSync(nameOf(path, 'destination'))
  try {
    return native.copy(from, source, handleOf(copy), target)
  } finally {
    copy.close()
  }
}

module.exports = { DatabaseSync, StatementSync, backup, constants: {} }
