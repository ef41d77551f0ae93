'use strict'
// A script's SQL functions. SQLite knows them by their index, and its calls come to `answer`.

const { expect, sqlValueOf, switchesOf, wrongType } = require('internal/sqlite/checks')

/** As `Phase` in `guest/sqlite` numbers them. */
const [SCALAR, STEP, INVERSE, , FINAL] = [0, 1, 2, 3, 4]
const DEFAULTS = { useBigIntArguments: false, varargs: false, deterministic: false, directOnly: false }

function resultOf(value) {
  if (!(value instanceof Promise)) return sqlValueOf(value ?? null)
  const error = new Error('Asynchronous user-defined functions are not supported')
  throw Object.assign(error, { code: 'ERR_SQLITE_ERROR', errcode: 1, errstr: 'SQL logic error' })
}

class Functions {
  #all = []
  /** The accumulator of each group that is in progress. */
  #groups = new Map()

  answer = (id, phase, group, ...values) => {
    if (phase === SCALAR) return resultOf(this.#all[id].apply(undefined, values))
    const { start, step, inverse, result } = this.#all[id]
    const groups = this.#groups
    if (!groups.has(group)) groups.set(group, typeof start === 'function' ? start() : start)
    const accumulator = groups.get(group)
    if (phase === STEP || phase === INVERSE) {
      groups.set(group, (phase === STEP ? step : inverse)(accumulator, ...values))
      return null
    }
    if (phase === FINAL) groups.delete(group)
    return resultOf(result ? result(accumulator) : accumulator)
  }

  #add(definition, options, arity, isAggregate) {
    const switches = switchesOf(options, DEFAULTS)
    return {
      ...switches,
      id: this.#all.push(definition) - 1,
      arity: switches.varargs ? undefined : arity,
      isAggregate,
      hasInverse: isAggregate && definition.inverse !== undefined,
    }
  }

  /** Keeps a function, and gives its declaration. */
  addScalar(options, action) {
    return this.#add(expect(action, 'function', 'function'), options, action.length, false)
  }

  /** Keeps an aggregate, and gives its declaration. */
  addAggregate(options) {
    const { start, step, inverse, result } = expect(options, 'options', 'object')
    if (start === undefined) throw wrongType('options.start', 'a function or a primitive value')
    expect(step, 'options.step', 'function')
    if (inverse !== undefined) expect(inverse, 'options.inverse', 'function')
    const arity = Math.max(step.length - 1, (inverse?.length ?? 0) - 1, 0)
    return this.#add({ start, step, inverse, result }, options, arity, true)
  }
}

module.exports = { Functions }
