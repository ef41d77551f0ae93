'use strict'

const { coded, expectType, invalidType } = require('internal/errors')
const { inspect } = require('internal/inspect')
const { difference, show } = require('internal/util/difference')
const { isDeepEqual, isDeepStrictEqual } = require('internal/util/equality')

const isObject = (value) => typeof value === 'object' && value !== null

function unequal(heading, actual) {
  const text = show(actual)
  return `${heading}${text.length > 5 || text.includes('\n') ? '\n\n' : ' '}${text}${text.includes('\n') ? '\n' : ''}`
}

const MESSAGES = {
  strictEqual(actual, expected) {
    if (!isObject(actual) || !isObject(expected)) {
      return `Expected values to be strictly equal:\n${difference(actual, expected)}`
    }
    if (show(actual) === show(expected))
      return `Values have same structure but are not reference-equal:\n\n${show(actual)}\n`
    return `Expected "actual" to be reference-equal to "expected":\n${difference(actual, expected)}`
  },
  deepStrictEqual: (actual, expected) => `Expected values to be strictly deep-equal:\n${difference(actual, expected)}`,
  deepEqual: (actual, expected) =>
    `Expected values to be loosely deep-equal:\n\n${show(actual)}\n\nshould loosely deep-equal\n\n${show(expected)}`,
  notStrictEqual: (actual) =>
    unequal(
      isObject(actual)
        ? 'Expected "actual" not to be reference-equal to "expected":'
        : 'Expected "actual" to be strictly unequal to:',
      actual,
    ),
  notDeepStrictEqual: (actual) => unequal('Expected "actual" not to be strictly deep-equal to:', actual),
  notDeepEqual: (actual) => `Expected "actual" not to be loosely deep-equal to:\n\n${show(actual)}`,
}

class AssertionError extends Error {
  constructor({ message, actual, expected, operator }) {
    super(message ?? MESSAGES[operator]?.(actual, expected) ?? `${show(actual)} ${operator} ${show(expected)}`)
    Object.defineProperty(this, 'name', { value: 'AssertionError', writable: true, configurable: true })
    Object.assign(this, { generatedMessage: !message, code: 'ERR_ASSERTION', actual, expected, operator })
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`
  }
}

/** Throws the user's message or error if there is one, else `usual`, else the operator's own message. */
function raise(operator, actual, expected, message, usual) {
  if (message instanceof Error) throw message
  const error = new AssertionError({ message: message ?? usual, actual, expected, operator })
  throw Object.assign(error, { generatedMessage: message === undefined })
}

const comparison =
  (operator, holds) =>
  (...values) => {
    if (values.length < 2)
      throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified')
    const [actual, expected, message] = values
    if (holds(actual, expected)) return
    const showsDifference =
      typeof message === 'string' && (operator === 'strictEqual' || operator === 'deepStrictEqual')
    raise(operator, actual, expected, showsDifference ? `${message}\n${difference(actual, expected)}` : message)
  }

const not = (holds) => (actual, expected) => !holds(actual, expected)
// oxlint-disable-next-line eqeqeq -- loose equality is what is asked for
const isLooselyEqual = (actual, expected) => actual == expected || Object.is(actual, expected)

function ok(value, message) {
  if (!value) raise('==', value, true, message, 'The expression evaluated to a falsy value')
}

const matcher = (operator, wanted, complaint) => (text, pattern, message) => {
  if (!(pattern instanceof RegExp)) throw invalidType('regexp', 'an instance of RegExp', pattern)
  if (typeof text !== 'string')
    raise(operator, text, pattern, message, invalidType('string', 'of type string', text).message)
  if (pattern.test(text) === wanted) return
  raise(
    operator,
    text,
    pattern,
    message,
    `The input ${complaint} the regular expression ${pattern}. Input:\n\n${inspect(text)}\n`,
  )
}

/** Why an error is not the expected one, if it is not. */
function mismatch(error, expected) {
  if (expected instanceof RegExp) {
    if (expected.test(String(error))) return undefined
    return `The input did not match the regular expression ${expected}. Input:\n\n${inspect(String(error))}\n`
  }
  if (typeof expected === 'function') {
    if (expected.prototype !== undefined && error instanceof expected) return undefined
    if (expected === Error || Error.isPrototypeOf(expected)) {
      const found = `Received "${error?.name ?? inspect(error)}"\n\nError message:\n\n${error?.message}`
      return `The error is expected to be an instance of "${expected.name}". ${found}`
    }
    const result = expected.call({}, error)
    if (result === true) return undefined
    return `The validation function is expected to return "true". Received ${inspect(result)}\n\nCaught error:\n\n${error}`
  }
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])]
  const fits = (key) =>
    expected[key] instanceof RegExp && typeof error?.[key] === 'string'
      ? expected[key].test(error[key])
      : key in Object(error) && isDeepStrictEqual(error[key], expected[key])
  if (keys.every(fits)) return undefined
  const pick = (source) => Object.fromEntries(keys.map((key) => [key, fits(key) ? error[key] : source?.[key]]))
  return MESSAGES.deepStrictEqual(pick(error), pick(expected))
}

/** `thrown` holds what was thrown, or is empty. */
function expectError(operator, noun, thrown, expected, message) {
  if (typeof expected === 'string') [expected, message] = [undefined, expected]
  if (thrown.length === 0) {
    const details = (expected?.name ? ` (${expected.name})` : '') + (message ? `: ${message}` : '.')
    raise(operator, undefined, expected, `Missing expected ${noun}${details}`)
  }
  const problem = expected && mismatch(thrown[0], expected)
  if (problem) raise(operator, thrown[0], expected, message, problem)
}

function expectNoError(operator, noun, thrown, expected, message) {
  if (thrown.length === 0) return
  if (typeof expected === 'string') [expected, message] = [undefined, expected]
  if (expected && mismatch(thrown[0], expected)) throw thrown[0]
  const details = `${message ? `: ${message}` : '.'}\nActual message: "${thrown[0]?.message}"`
  raise(operator, thrown[0], expected, `Got unwanted ${noun}${details}`)
}

function thrownBy(action) {
  expectType(action, 'fn', 'function')
  try {
    action()
    return []
  } catch (error) {
    return [error]
  }
}

function rejectionOf(action) {
  const promise = typeof action === 'function' ? action() : action
  if (typeof promise?.then !== 'function')
    throw invalidType('promiseFn', 'of type function or an instance of Promise', action)
  return promise.then(
    () => [],
    (error) => [error],
  )
}

const methods = {
  AssertionError,
  deepEqual: comparison('deepEqual', isDeepEqual),
  deepStrictEqual: comparison('deepStrictEqual', isDeepStrictEqual),
  doesNotMatch: matcher('doesNotMatch', false, 'was expected to not match'),
  doesNotReject: async (action, ...rest) =>
    expectNoError('doesNotReject', 'rejection', await rejectionOf(action), ...rest),
  doesNotThrow: (action, ...rest) => expectNoError('doesNotThrow', 'exception', thrownBy(action), ...rest),
  equal: comparison('==', isLooselyEqual),
  fail: (message) => raise('fail', undefined, undefined, message, 'Failed'),
  ifError(value) {
    if (value === null || value === undefined) return
    raise('ifError', value, null, `ifError got unwanted exception: ${value.message ?? inspect(value)}`)
  },
  match: matcher('match', true, 'did not match'),
  notDeepEqual: comparison('notDeepEqual', not(isDeepEqual)),
  notDeepStrictEqual: comparison('notDeepStrictEqual', not(isDeepStrictEqual)),
  notEqual: comparison('!=', not(isLooselyEqual)),
  notStrictEqual: comparison('notStrictEqual', not(Object.is)),
  ok,
  rejects: async (action, ...rest) => expectError('rejects', 'rejection', await rejectionOf(action), ...rest),
  strictEqual: comparison('strictEqual', Object.is),
  throws: (action, ...rest) => expectError('throws', 'exception', thrownBy(action), ...rest),
}

const strict = Object.assign((value, message) => ok(value, message), methods, {
  deepEqual: methods.deepStrictEqual,
  equal: methods.strictEqual,
  notDeepEqual: methods.notDeepStrictEqual,
  notEqual: methods.notStrictEqual,
})
strict.strict = strict

module.exports = Object.assign(ok, methods, { strict })
