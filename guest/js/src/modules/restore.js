'use strict'
// Reads the document that `state.rs` describes, in a realm in which no script has run.

const scope = require('internal/scope')

/** Stands for a value that was not carried over. A property that held one is left out. */
const LOST = Symbol('lost')

/** Makes a function from its source, which may be that of a method. */
function evaluate(source, index) {
  const name = `script-restored-${index}`
  try {
    return native.evaluate(name, `(${source})`)
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
    const holder = native.evaluate(name, `({${source}})`)
    const { get, set, value } = Object.getOwnPropertyDescriptor(holder, Reflect.ownKeys(holder)[0])
    return value ?? get ?? set
  }
}

function withFrames(error, frames) {
  const get = () => Error.prototype.toString.call(error) + (typeof frames === 'string' ? frames : '')
  const set = (value) => Object.defineProperty(error, 'stack', { value, writable: true })
  return Object.defineProperty(error, 'stack', { get, set, configurable: true })
}

class Restorer {
  #nodes
  #objects = []
  /** The indices of the objects that have been made, and have yet to be filled. */
  #unfilled = []

  constructor(nodes) {
    this.#nodes = nodes
  }

  value(encoded) {
    if (!Array.isArray(encoded)) return encoded
    const [tag, text, ...keys] = encoded
    if (typeof tag === 'number') return this.#object(tag)
    if (tag === 'builtin') {
      const found = keys.reduce((owner, key) => owner?.[key], text === '' ? globalThis : require(text))
      if (found === undefined) throw new Error(`${[text, ...keys].join('.')} is no longer built in`)
      return found
    }
    const read = {
      undefined: () => undefined,
      number: Number,
      bigint: BigInt,
      symbol: Symbol.for,
      wellKnown: (name) => Symbol[name],
      tool: require('internal/tools').at,
      lost: () => LOST,
    }
    return read[tag](text)
  }

  #make({ type, items = [], source, base64, length, name }, index) {
    const parts = () => items.map((item) => this.value(item))
    if (type === 'Object') return {}
    if (type === 'Array') return Object.assign([], { length })
    if (type === 'Map' || type === 'Set') return new globalThis[type]()
    if (type === 'ArrayBuffer') return native.fromBase64(base64).buffer
    if (type === 'Prototype') return parts()[0].prototype
    if (type === 'Error') return withFrames(new Error(), items[0])
    if (type !== 'Function') return new globalThis[type](...parts())
    const made = evaluate(source, index)
    // An anonymous function had its name from the variable or property that it was written for.
    return made.name === '' && name ? Object.defineProperty(made, 'name', { value: name }) : made
  }

  #object(index) {
    if (this.#objects[index] === undefined) {
      this.#objects[index] = this.#make(this.#nodes[index], index)
      this.#unfilled.push(index)
    }
    return this.#objects[index]
  }

  /** The descriptor of a property, unless a part of it is lost. */
  descriptor([, value, flags = 7, setter], read) {
    const attributes = { configurable: (flags & 1) !== 0, enumerable: (flags & 4) !== 0 }
    const content =
      setter === undefined
        ? { value: read(value), writable: (flags & 2) !== 0 }
        : { get: read(value), set: read(setter) }
    return Object.values(content).includes(LOST) ? undefined : { ...attributes, ...content }
  }

  /** Fills every object that has been made, and those that it leads to. */
  fill(lose) {
    const read = (encoded) => {
      try {
        return this.value(encoded)
      } catch (error) {
        lose('a part of a JavaScript variable', error)
        return LOST
      }
    }
    for (const index of this.#unfilled) {
      const object = this.#objects[index]
      const { type, items = [], properties = [], prototype, sealed } = this.#nodes[index]
      const parts = ['Array', 'Map', 'Set'].includes(type) ? items.map(read) : []
      parts.forEach((part, at) => {
        if (part === LOST) return
        if (type === 'Array') object[at] = part
        else if (type === 'Set') object.add(part)
        else if (at % 2 === 1 && parts[at - 1] !== LOST) object.set(parts[at - 1], part)
      })
      for (const property of properties) {
        const [key, descriptor] = [read(property[0]), this.descriptor(property, read)]
        if (key !== LOST && descriptor) Reflect.defineProperty(object, key, descriptor)
      }
      const parent = prototype === undefined ? LOST : read(prototype)
      if (parent !== LOST) Object.setPrototypeOf(object, parent)
      if (sealed) Object.preventExtensions(object)
      if (sealed && type === 'Array' && properties.some(([, , flags]) => flags === 4)) Object.freeze(object)
    }
  }
}

exports.restore = (json) => {
  const { version, names = [], nodes, lost } = JSON.parse(json)
  if (version !== 1) return [`every JavaScript variable (they were saved in format ${version}, by a later release)`]
  const lose = (what, error) => lost.push(`${what} (${error.message})`)
  const restorer = new Restorer(nodes)
  // Functions are compiled with the shadows in view only if those are known by then.
  for (const [name] of names) native.shadow(name)

  // A class needs the one that it extends, which may come later.
  let waiting = names.map((property) => ({ property }))
  for (let before = Infinity; waiting.length < before;) {
    before = waiting.length
    waiting = waiting.filter((entry) => {
      try {
        const descriptor = restorer.descriptor(entry.property, (encoded) => restorer.value(encoded))
        if (descriptor && 'value' in descriptor) scope.define(entry.property[0], descriptor.value)
        else if (descriptor) Object.defineProperty(globalThis, entry.property[0], descriptor)
        return false
      } catch (error) {
        entry.error = error
        return true
      }
    })
  }
  for (const { property, error } of waiting) lose(`the JavaScript variable ${property[0]}`, error)
  restorer.fill(lose)
  return lost.map((description) => description.toWellFormed())
}
