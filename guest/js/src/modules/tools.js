'use strict'
// Tools as functions and namespaces. Each is a proxy that is made when a script first reaches it.

const { assign, defineProperty, hasOwn } = Object
const { isArray } = Array
const { apply } = Reflect
const { get: weakGet, set: weakSet } = WeakMap.prototype

/** Names that the language and `console.log` look for on any value. Unless a tool has one, it is not there. */
const PROBED = new Set(['then', 'catch', 'finally', 'toJSON', 'inspect', 'prototype', 'on', 'unref'])
const INSPECT = Symbol.for('nodejs.util.inspect.custom')

const failedCalls = new WeakMap()
const paths = new WeakMap()
const nodes = { __proto__: null }

/** `details` are what the tool's own error said beside its message. */
function failure(tool, code, message, frames, details) {
  const error = new Error(message)
  const stack = `${details?.name ?? 'Error'}: ${message}${native.formatStack(error, frames, tool.split(/[./]/).at(-1))}`
  defineProperty(error, 'stack', { value: stack, writable: true, configurable: true })
  error.code = code
  error.tool = tool
  assign(error, details)
  apply(weakSet, failedCalls, [error, { code, tool }])
  return error
}

/** The call that was meant, with the positional arguments under the first names of the tool's schema. */
function objectForm(path, values, schema) {
  const { inspect } = require('internal/inspect')
  const keys = [...new Set([...(schema?.required ?? []), ...Object.keys(schema?.properties ?? {})])]
  const properties = values.map((value, index) => {
    const text = inspect(value, { depth: 0, breakLength: Infinity, maxStringLength: 40, maxArrayLength: 3 })
    const key = keys[index] ?? (values.length === 1 ? 'name' : `name${index + 1}`)
    return `${/^[A-Za-z_$][\w$]*$/.test(key) ? key : inspect(key)}: ${text}`
  })
  const advice = keys.length > 0 ? '' : ` describeTool('${path}') may show the names.`
  return `${path}({ ${properties.join(', ')} }).${advice}`
}

const isInput = (value) => value === undefined || (typeof value === 'object' && value !== null && !isArray(value))

/** Whether a schema asks for something that is not an object. */
function takesOtherInput(schema) {
  if (typeof schema !== 'object' || schema === null) return false
  if (schema.type !== undefined) return [schema.type].flat().some((type) => type !== 'object')
  return 'enum' in schema || (schema.anyOf ?? schema.oneOf ?? []).some(takesOtherInput)
}

/** Whether the arguments are those of `inputs.map(tool)`. */
const isMapped = (values) => values.length === 3 && isArray(values[2]) && values[2][values[1]] === values[0]

function call(path, registered, values, frames) {
  const tool = registered ?? path
  return new Promise((resolve, reject) => {
    const refuse = (code, message, details) => reject(failure(tool, code, message, frames, details))
    const settle = (answer) =>
      answer.code ? refuse(answer.code, answer.message, answer.details) : resolve(answer.value)
    function send(input) {
      try {
        native.call(tool, input, settle)
      } catch (error) {
        const reason = `${error?.message ?? error}`.replace(/^: /, '')
        refuse('INVALID_INPUT', `The input of ${tool} cannot be sent: ${reason}`)
      }
    }
    const isSingle = values.length < 2 || isMapped(values)
    if (isSingle && isInput(values[0])) return send(values[0] ?? {})
    // The host's message for an unknown name is the more useful one.
    if (registered === undefined && !native.hasHandler()) return send({})
    native.fetchSchema(tool, (schema) => {
      if (isSingle && takesOtherInput(schema)) send(values[0])
      else refuse('INVALID_INPUT', `${tool} takes one object, with named fields: ${objectForm(path, values, schema)}`)
    })
  })
}

function describe(path, isTool) {
  const members = native.members(path)
  if (members.length === 0) return path === '' ? '{}' : `[${isTool ? 'Tool' : 'Unknown tool'}: ${path}]`
  const shown = members.length > 100 ? [...members.slice(0, 100), `… ${members.length - 100} more`] : members
  return `[${path === '' ? 'Tools' : `Tools of ${path}`}: ${shown.join(', ')}]`
}

/** The tool or namespace at a path, whether or not there is one. */
function at(path) {
  if (path in nodes) return nodes[path]
  const registered = path === '' ? undefined : native.find(path)
  if (registered !== undefined && registered !== path) return (nodes[path] = at(registered))
  const target = path === '' ? {} : { [path]: async () => {} }[path]
  const members = { __proto__: null }
  const pathOf = (key) => (path === '' ? key : `${path}.${key}`)
  const isMember = (key) => typeof key === 'string' && key !== '' && (key in members || native.contains(pathOf(key)))
  const member = (key) => (members[key] ??= at(pathOf(key)))
  // With a handler, `tools.phone.call` and `tools.user.name` may be tools that nobody has registered.
  const isOwn = (key) =>
    key in target && (registered !== undefined || (key !== 'call' && key !== 'name') || !native.hasHandler())
  const node = new Proxy(target, {
    __proto__: null,
    apply: (_target, _this, values) => call(path, registered, values, native.captureFrames()),
    has: (_target, key) => isMember(key) || key in target,
    ownKeys: () => [...new Set([...native.members(path), ...Reflect.ownKeys(target)])],
    getOwnPropertyDescriptor: (_target, key) =>
      isMember(key)
        ? { value: member(key), writable: true, enumerable: true, configurable: true }
        : Reflect.getOwnPropertyDescriptor(target, key),
    get(_target, key) {
      if (isMember(key)) return member(key)
      if (typeof key === 'symbol' || key === '' || isOwn(key) || PROBED.has(key)) return target[key]
      return at(pathOf(key))
    },
    set(_target, key) {
      throw new TypeError(`Cannot assign to tools.${pathOf(String(key))}. Declare a function of your own instead`)
    },
  })
  defineProperty(target, INSPECT, { value: () => describe(path, registered !== undefined), configurable: true })
  apply(weakSet, paths, [node, path])
  return (nodes[path] = node)
}

exports.tools = at('')
exports.at = at
exports.failure = failure
exports.failedCall = (error) => apply(weakGet, failedCalls, [error])
exports.pathOf = (node) => apply(weakGet, paths, [node])

exports.defineGlobal = (name) => {
  if (!hasOwn(globalThis, name)) {
    defineProperty(globalThis, name, { value: at(name), writable: true, enumerable: true, configurable: true })
  }
}
