'use strict'
// Values as text, as Node 24's `util.inspect` shows them. The package `node-inspect-extracted` 3.3 cannot stand in: it
// has no way to look into a promise or an iterator, so `console.cases` fails, and loading it takes 40 ms and 3 MiB.

const { arrange } = require('internal/layout')
const { classOf } = native
const { getOwnPropertyDescriptor, getPrototypeOf, hasOwn } = Object

const CUSTOM = Symbol.for('nodejs.util.inspect.custom')
const COLORS = { number: 33, string: 32, date: 35, regexp: 31, special: 36, undefined: 90 }
const ESCAPES = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r', '\\': '\\\\' }
const BOXES = { __proto__: null, Number, String, Boolean, Symbol, BigInt }

function paint(text, style) {
  if (style === 'null') return `\x1b[1m${text}\x1b[22m`
  const color = COLORS[style === 'boolean' || style === 'bigint' ? 'number' : style === 'symbol' ? 'string' : style]
  return color ? `\x1b[${color}m${text}\x1b[39m` : text
}

const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`
const more = (count, noun = 'item') => `... ${plural(count, `more ${noun}`)}`

function escape(character) {
  const code = character.charCodeAt(0).toString(16).toUpperCase()
  return ESCAPES[character] ?? (code.length > 2 ? `\\u${code.toLowerCase()}` : `\\x${code.padStart(2, '0')}`)
}

function quote(text) {
  // oxlint-disable-next-line no-control-regex -- control characters are what gets escaped
  const escaped = text.replace(/[\0-\x1f\\\x7f-\x9f\p{Surrogate}]/gu, escape)
  if (!text.includes("'")) return `'${escaped}'`
  if (!text.includes('"')) return `"${escaped}"`
  return text.includes('`') || text.includes('${') ? `'${escaped.replaceAll("'", "\\'")}'` : `\`${escaped}\``
}

function showString(state, whole) {
  const text = whole.slice(0, state.maxStringLength)
  const rest = whole.length > text.length ? more(whole.length - text.length, 'character') : ''
  const isLong = state.compact !== true && text.length > 16 && text.length > state.breakLength - state.indent - 4
  const lines = isLong && text.includes('\n') ? text.split(/(?<=\n)/) : [text]
  return lines.map((line) => state.stylize(quote(line), 'string')).join(` +\n${' '.repeat(state.indent + 2)}`) + rest
}

function showPrimitive(state, value) {
  if (typeof value === 'string') return showString(state, value)
  let text = Object.is(value, -0) ? '-0' : String(value)
  if (state.numericSeparator && typeof value !== 'symbol' && !text.includes('e')) {
    const [whole, fraction] = text.split('.')
    text = whole.replace(/\B(?=(\d{3})+$)/g, '_') + (fraction ? `.${fraction.replace(/(\d{3})\B/g, '$1_')}` : '')
  }
  return state.stylize(typeof value === 'bigint' ? `${text}n` : text, value === null ? 'null' : typeof value)
}

/** Shows a value that an object holds. */
function showInner(state, value, depth, step = 2) {
  state.indent += step
  const text = show(state, value, depth + 1)
  state.indent -= step
  return text
}

function showKey(state, key, enumerable) {
  if (typeof key === 'symbol') return enumerable ? state.stylize(String(key), 'symbol') : `[${String(key)}]`
  if (!enumerable) return `[${key}]`
  if (key === '__proto__') return "['__proto__']"
  return /^[A-Za-z_]\w*$/.test(key) ? key : state.stylize(quote(key), 'string')
}

function showAccessors(state, object, { get, set }, depth) {
  const label = [get && 'Getter', set && 'Setter'].filter(Boolean).join('/')
  if (!get || !(state.getters === true || state.getters === (set ? 'set' : 'get')))
    return state.stylize(`[${label}]`, 'special')
  try {
    const value = get.call(object)
    const text = showInner(state, value, depth)
    return typeof value === 'object' && value !== null ? `[${label}] ${text}` : `[${label}: ${text}]`
  } catch (error) {
    return `[${label}: <Inspection threw (${error.message})>]`
  }
}

function showProperty(state, object, key, depth, isLive) {
  const descriptor = (!isLive && getOwnPropertyDescriptor(object, key)) || { value: object[key], enumerable: true }
  const name = showKey(state, key, descriptor.enumerable)
  if (!('value' in descriptor)) return `${name}: ${showAccessors(state, object, descriptor, depth)}`
  const text = showInner(state, descriptor.value, depth, state.compact === true ? 3 : 2)
  const breaks = state.compact === true && text.length > state.breakLength
  return `${name}:${breaks ? `\n${' '.repeat(state.indent + 3)}` : ' '}${text}`
}

const isIndex = (key) => typeof key === 'string' && /^(0|[1-9]\d*)$/.test(key) && key < 2 ** 32 - 1

/** The keys that follow a list's indices. Those come first, so a search finds where they end. */
function afterIndices(keys) {
  let [low, high] = [0, keys.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (isIndex(keys[middle])) low = middle + 1
    else high = middle
  }
  return keys.slice(low)
}

function keysOf(state, object) {
  if (state.showHidden) return Reflect.ownKeys(object)
  const symbols = Object.getOwnPropertySymbols(object).filter((key) => getOwnPropertyDescriptor(object, key).enumerable)
  return symbols.length > 0 ? [...Object.keys(object), ...symbols] : Object.keys(object)
}

function showItems(state, list, depth) {
  const entries = []
  let index = 0
  let present
  while (index < list.length && entries.length < state.maxArrayLength) {
    if (hasOwn(list, index)) {
      entries.push(showInner(state, list[index++], depth))
      continue
    }
    present ??= Object.keys(list).filter(isIndex).map(Number)
    const next = present.find((other) => other > index) ?? list.length
    entries.push(state.stylize(`<${plural(next - index, 'empty item')}>`, 'undefined'))
    index = next
  }
  return index < list.length ? [...entries, more(list.length - index)] : entries
}

function showEach(state, items, size, showItem) {
  const entries = []
  for (const item of items) {
    if (entries.length >= state.maxArrayLength) return [...entries, more(size - entries.length)]
    entries.push(showItem(item))
  }
  return entries
}

/** The engine cannot look into an iterator, so this one is emptied and given a `next` that repeats what it held. */
function preview(iterator) {
  const items = [...iterator]
  const again = items.values()
  Object.defineProperty(iterator, 'next', { value: () => again.next(), writable: true, configurable: true })
  return items
}

/** The name of the nearest class that an object is an instance of, or `null` if it has no prototype. */
function constructorName(object) {
  for (let owner = object; owner !== null; owner = getPrototypeOf(owner)) {
    const constructor = getOwnPropertyDescriptor(owner, 'constructor')?.value
    const isNamed = typeof constructor === 'function' && constructor.name !== '' && constructor.prototype
    if (isNamed && Object.prototype.isPrototypeOf.call(constructor.prototype, object)) return String(constructor.name)
  }
  return getPrototypeOf(object) === null ? null : 'Object <[Object: null prototype] {}>'
}

function describeFunction(value, name) {
  if (
    getOwnPropertyDescriptor(value, 'prototype')?.writable === false &&
    /^class\b/.test(Function.prototype.toString.call(value))
  ) {
    const parent = getPrototypeOf(value)?.name
    return `[class ${(hasOwn(value, 'name') && value.name) || '(anonymous)'}${parent ? ` extends ${parent}` : ''}]`
  }
  return `[${name ?? 'Function'}${value.name ? `: ${String(value.name)}` : ' (anonymous)'}]`
}

function describeError(state, error, name, keys) {
  let text = typeof error.stack === 'string' && error.stack ? error.stack : Error.prototype.toString.call(error)
  const shown = /^\w*Error\b/.exec(text)?.[0]
  if (shown && name?.endsWith('Error') && !shown.includes(name)) {
    text = text.replace(shown, name.includes(shown) ? name : `${name} [${shown}]`)
  }
  const isRepeated = (key) => ['name', 'message', 'stack'].includes(key) && text.includes(error[key])
  const extra = ['cause', 'errors'].filter((key) => hasOwn(error, key) && !keys.includes(key))
  if (!text.includes('\n    at ')) text = `[${text}]`
  const base = text.replaceAll('\n', `\n${' '.repeat(state.indent)}`)
  return { base, keys: [...keys.filter((key) => state.showHidden || !isRepeated(key)), ...extra] }
}

/** What an object shows before its properties: a `base` text, or a `label` and `entries`. */
function partsOf(state, object, kind, name, depth) {
  const tag = object[Symbol.toStringTag]
  const isTagged =
    typeof tag === 'string' &&
    tag !== '' &&
    tag !== name &&
    !getOwnPropertyDescriptor(object, Symbol.toStringTag)?.enumerable
  const label = (size = '') =>
    `${name === null ? `[${kind}${size}: null prototype]` : name + size}${isTagged ? ` [${tag}]` : ''}`
  const inner = (value) => showInner(state, value, depth)
  const prefixed = (text, style) => state.stylize(name === kind ? text : `${label()} ${text}`, style)
  if (ArrayBuffer.isView(object) && kind !== 'DataView') {
    return {
      label: label(`(${object.length})`),
      list: object,
      keys: [],
      entries: () => showItems(state, object, depth),
    }
  }
  const keys = keysOf(state, object)
  if (typeof object === 'function') return { base: state.stylize(describeFunction(object, name), 'special'), keys }
  if (kind === 'Error' || object instanceof Error) return describeError(state, object, name, keys)
  if (kind in BOXES) {
    const value = BOXES[kind].prototype.valueOf.call(object)
    return { base: `[${kind}: ${showPrimitive(state, value)}]`, keys: afterIndices(keys) }
  }
  switch (kind) {
    case 'Array': {
      const isPlain = name === 'Array' && !isTagged
      const entries = () => showItems(state, object, depth)
      return { label: isPlain ? '' : label(`(${object.length})`), list: object, keys: afterIndices(keys), entries }
    }
    case 'Arguments':
      return { label: '[Arguments]', keys }
    case 'Set':
      return { label: label(`(${object.size})`), keys, entries: () => showEach(state, object, object.size, inner) }
    case 'Map': {
      const showPair = ([key, value]) => `${inner(key)} => ${inner(value)}`
      return { label: label(`(${object.size})`), keys, entries: () => showEach(state, object, object.size, showPair) }
    }
    case 'Map Iterator':
    case 'Set Iterator': {
      const items = preview(object)
      const isEntries =
        kind === 'Map Iterator' && items.length > 0 && items.every((item) => Array.isArray(item) && item.length === 2)
      return {
        label: `[${isEntries ? 'Map Entries' : kind}]`,
        keys,
        entries: () => showEach(state, items, items.length, inner),
      }
    }
    case 'WeakMap':
    case 'WeakSet':
      return { label: label(), keys, entries: () => [state.stylize('<items unknown>', 'special')] }
    case 'WeakRef':
      return { label: label(), keys, entries: () => [inner(object.deref())] }
    case 'Promise': {
      const [status, result] = native.promiseState(object)
      const mark = status === 'fulfilled' ? [] : [state.stylize(`<${status}>`, 'special')]
      return {
        label: label(),
        keys,
        entries: () => [[...mark, ...(status === 'pending' ? [] : [inner(result)])].join(' ')],
      }
    }
    case 'Date':
      return { base: prefixed(Number.isNaN(object.getTime()) ? 'Invalid Date' : object.toISOString(), 'date'), keys }
    case 'RegExp':
      return { base: prefixed(RegExp.prototype.toString.call(object), 'regexp'), keys }
    case 'ArrayBuffer':
    case 'SharedArrayBuffer': {
      const bytes = [...new Uint8Array(object).subarray(0, state.maxArrayLength)].map((byte) =>
        byte.toString(16).padStart(2, '0'),
      )
      if (bytes.length < object.byteLength) bytes.push(more(object.byteLength - bytes.length, 'byte'))
      const entries = () => [`[Uint8Contents]: <${bytes.join(' ')}>`, `[byteLength]: ${inner(object.byteLength)}`]
      return { label: label(), keys, entries }
    }
    case 'DataView':
      return {
        label: label(),
        keys,
        entries: () => ['byteLength', 'byteOffset', 'buffer'].map((key) => `[${key}]: ${inner(object[key])}`),
      }
    default:
      if (tag === 'Module' && name === null)
        return { label: '[Module: null prototype]', keys: keys.sort(), isLive: true }
      return { label: name === 'Object' && !isTagged ? '' : label(), keys }
  }
}

function showObject(state, object, depth) {
  const kind = classOf(object)
  // The engine gives iterators a class of their own, which V8 does not show.
  const name = /Iterator$|^Generator/.test(kind) && typeof object !== 'function' ? 'Object' : constructorName(object)
  const { base = '', label = '', list, keys, entries: showEntries, isLive } = partsOf(state, object, kind, name, depth)
  const open = `${label && `${label} `}${list ? '[' : '{'}`
  const close = list ? ']' : '}'
  const isEmpty = keys.length === 0 && (!showEntries || (list ? list.length : object.size) === 0)
  if (isEmpty) return base || open + close
  if (depth > state.depth) {
    const short = (label || name || kind).replace(/\(\d+\)/, '')
    return state.stylize(short.startsWith('[') && name === null ? short : `[${short}]`, 'special')
  }
  state.ancestors.push(object)
  state.lastDepth = depth
  const items = showEntries?.() ?? []
  const properties = keys.map((key) => showProperty(state, object, key, depth, isLive))
  state.ancestors.pop()
  const entries = [...items, ...properties]
  if (state.sorted) {
    const start = list ? items.length : 0
    entries.push(...entries.splice(start).sort(state.sorted === true ? undefined : state.sorted))
  }
  const mark = state.cycles?.includes(object)
    ? `${state.stylize(`<ref *${state.cycles.indexOf(object) + 1}>`, 'special')} `
    : ''
  const parts = state.compact === true ? { base, open: mark + open } : { base: (mark + base).trimEnd(), open }
  return arrange(state, entries, { ...parts, close, list }, state.lastDepth - depth)
}

function showCustom(state, value, custom, depth) {
  const options = { ...state, depth: state.depth === Infinity ? null : state.depth - depth }
  for (const key of ['indent', 'ancestors', 'cycles', 'lastDepth']) delete options[key]
  const result = custom.call(value, options.depth, options, inspect)
  if (result === value) return undefined
  return typeof result === 'string'
    ? result.replaceAll('\n', `\n${' '.repeat(state.indent)}`)
    : show(state, result, depth)
}

function show(state, value, depth) {
  if ((typeof value !== 'object' && typeof value !== 'function') || value === null) return showPrimitive(state, value)
  // No trap of a proxy is run.
  let object = value
  while (classOf(object) === 'Proxy') object = native.proxyTarget(object)
  const custom = state.customInspect ? object[CUSTOM] : undefined
  if (typeof custom === 'function' && getOwnPropertyDescriptor(object, 'constructor')?.value?.prototype !== object) {
    const text = showCustom(state, value, custom, depth)
    if (text !== undefined) return text
  }
  if (!state.ancestors.includes(object)) return showObject(state, object, depth)
  if (!(state.cycles ??= []).includes(object)) state.cycles.push(object)
  return state.stylize(`[Circular *${state.cycles.indexOf(object) + 1}]`, 'special')
}

function inspect(value, options, depth, colors) {
  const state = { ...inspect.defaultOptions, indent: 0, lastDepth: 0, ancestors: [], cycles: undefined }
  if (typeof options === 'object') Object.assign(state, options)
  else if (options !== undefined) state.showHidden = options
  if (typeof options !== 'object' && depth !== undefined) state.depth = depth
  if (typeof options !== 'object' && colors !== undefined) state.colors = colors
  for (const key of ['depth', 'maxArrayLength', 'maxStringLength']) state[key] ??= Infinity
  state.stylize = state.colors ? paint : (text) => text
  return show(state, value, 0)
}

inspect.custom = CUSTOM
inspect.defaultOptions = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  maxArrayLength: 100,
  maxStringLength: 10_000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
}

module.exports = { inspect, ...require('internal/format') }
