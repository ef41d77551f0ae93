// From values to packets.

import { types } from 'node:util'
import { asBytes, errorFields, hasMethod, isAsyncSequence, isError, isObject } from './kinds'
import { isSequence, nameOf, pathText } from './kinds'
import { Output } from './output'
import { ESCAPE, MAX_DEPTH, PIECE_BYTES, TooLarge, type Written } from './packet'
import { areMany, hasPlainPrototype, MEMBER_WEIGHT, type Scale } from './plain'
import { charsetOf, isBlob, isResponse, openSource, responseFields, type Source } from './sources'

/** Like `Steps`, but a step may also be a promise, whose value the next step gets. */
export type Writing<Result = void> = Generator<PromiseLike<unknown> | undefined, Result, unknown>

type Key = string | number

/** What a member costs that `JSON.stringify` cannot write, in bytes of JSON that it can. */
const SLOW_MEMBER_WORK = 64

/** Something endless is given up after one item for each this many bytes of the limit, or after 2,097,152. */
const BYTES_PER_ITEM = 32
const LEAST_MAX_ITEMS = 2 ** 21

/** One object may have a key for each this many bytes of the limit, or 262,144: listing more would hold the event loop. */
const BYTES_PER_KEY = 256
const LEAST_MAX_KEYS = 2 ** 18

/** The body of a response, in its place among the other fields. */
class Body {
  readonly response: Response

  constructor(response: Response) {
    this.response = response
  }
}

/** What a value is written for. */
export type Destination =
  /** What comes later is awaited and collected, up to this size. */
  | { kind: 'script'; maxBytes: number }
  /**
   * Bytes are base64, and nothing is awaited or used up. What cannot be written is an error in a `copy`, and is
   * written as its name in a `record`, such as the audit log.
   */
  | { kind: 'copy' | 'record' }

/** Writes one value. */
export class Writer {
  readonly output: Output
  readonly #scale: Scale
  readonly #maxItems: number
  readonly #maxKeys: number
  readonly #isText: boolean
  readonly #isRecord: boolean
  readonly #ancestors: object[] = []
  readonly #path: Key[] = []

  constructor(scale: Scale, destination: Destination) {
    const maxBytes = destination.kind === 'script' ? destination.maxBytes : Infinity
    this.output = new Output(maxBytes)
    this.#scale = scale
    this.#maxItems = Math.max(Math.floor(maxBytes / BYTES_PER_ITEM), LEAST_MAX_ITEMS)
    this.#maxKeys = Math.max(Math.floor(maxBytes / BYTES_PER_KEY), LEAST_MAX_KEYS)
    this.#isText = destination.kind !== 'script'
    this.#isRecord = destination.kind === 'record'
  }

  *write(value: unknown): Writing<Written> {
    yield* this.#value(value, '')
    return this.output.finish()
  }

  /** Writes `prefix` and a value, unless that turns out to be `undefined`. */
  *#value(given: unknown, prefix: string): Writing<boolean> {
    let value = given
    if (isObject(value) && hasMethod(value, 'then') && !this.#isText) value = yield value as PromiseLike<unknown>
    const isInvalidDate = types.isDate(value) && Number.isNaN(value.getTime())
    if (isObject(value) && !isInvalidDate && !asBytes(value) && hasMethod(value, 'toJSON')) {
      value = (value as { toJSON(key: string): unknown }).toJSON(String(this.#path.at(-1) ?? ''))
    }
    if (types.isBoxedPrimitive(value)) value = value.valueOf()
    if (value === undefined) return false
    const { output } = this
    output.add(prefix, SLOW_MEMBER_WORK)
    if (typeof value === 'string') {
      output.add(value.charCodeAt(0) === 0 ? ESCAPE : '"')
      yield* output.addCharacters(value)
      output.add('"')
    } else if (typeof value === 'bigint') output.add(`${ESCAPE}n${value}"`)
    else if (typeof value === 'number' && !Number.isFinite(value)) output.add(`${ESCAPE}f${value}"`)
    else if (typeof value === 'number' || typeof value === 'boolean' || value === null) output.add(String(value))
    else if (isObject(value) && !isInvalidDate) yield* this.#object(value)
    else this.#refuse(nameOf(value))
    return true
  }

  #refuse(what: string): void {
    if (!this.#isRecord) throw new TypeError(`${pathText(this.#path)} is ${what}`)
    this.output.add(JSON.stringify(`[${what}]`))
  }

  *#object(value: object): Writing {
    const bytes = asBytes(value)
    if (bytes) return yield* this.#bytes(bytes)
    if (this.#ancestors.includes(value)) throw new TypeError('it has a circular reference')
    if (this.#ancestors.length >= MAX_DEPTH) throw new TypeError(`it nests deeper than ${MAX_DEPTH} levels`)
    this.#ancestors.push(value)
    if (Array.isArray(value) || types.isTypedArray(value)) yield* this.#array(value as unknown[])
    else if (types.isMap(value)) yield* this.#map(value)
    else if (types.isSet(value)) yield* this.#sequence(value)
    else if (isError(value)) yield* this.#fields(errorFields(value))
    else if (value instanceof Body) yield* this.#body(value.response)
    else if (!isResponse(value) && !isBlob(value) && !isAsyncSequence(value)) yield* this.#other(value)
    else if (this.#isText) this.#refuse(nameOf(value))
    else if (isResponse(value)) yield* this.#fields({ ...responseFields(value), body: new Body(value) })
    else if (isBlob(value)) this.output.referToBytes(yield* this.#drain(openSource(value.stream())))
    else if (this.#isWithinInstance()) this.#refuse(`${nameOf(value)} inside another object of a class`)
    else yield* this.#source(openSource(value))
    this.#ancestors.pop()
    this.#scale.forget(value)
  }

  /** A stream in there may be a client's own connection, which reading would ruin. */
  #isWithinInstance(): boolean {
    const isContainer = (value: object): boolean =>
      hasPlainPrototype(value) || Symbol.iterator in value || Symbol.asyncIterator in value
    return !this.#ancestors.every(isContainer)
  }

  *#other(value: object): Writing {
    if (this.#scale.isSlowToList(value)) yield* this.output.endStep()
    const keys = this.#scale.keysOf(value)
    if (isSequence(value, keys) && !(this.#isText && hasMethod(value, 'next'))) return yield* this.#sequence(value)
    // Methods are behaviour and not data, whether a class or the object itself has them.
    const isData = (key: string): boolean => typeof Reflect.get(value, key) !== 'function'
    if (keys.some(isData) || (keys.length === 0 && hasPlainPrototype(value))) return yield* this.#fields(value, keys)
    const reason = keys.length > 0 ? `only functions, such as ${keys[0]}` : 'no fields'
    this.#refuse(`${nameOf(value)} that has ${reason}`)
  }

  *#bytes(bytes: Uint8Array): Writing {
    const { output } = this
    if (this.#isText) {
      output.add(`${ESCAPE}b`)
      yield* output.addBase64(bytes)
      return output.add('"')
    }
    const start = output.bytesEnd
    yield* output.addBytes(bytes)
    output.referToBytes(start)
  }

  /** Writes `prefix` and a member of an array or object, unless that is `undefined`. */
  *#member(key: Key, value: unknown, prefix: string): Writing<boolean> {
    this.#path.push(key)
    const isWritten = yield* this.#value(value, prefix)
    this.#path.pop()
    return isWritten
  }

  #isPlain(value: unknown): boolean {
    return this.#scale.weigh(value, this.#ancestors.length) !== Infinity
  }

  *#item(index: number, item: unknown): Writing {
    const { output } = this
    const prefix = index > 0 ? ',' : ''
    if (this.#isPlain(item)) output.add(prefix + (JSON.stringify(item) ?? 'null'), SLOW_MEMBER_WORK)
    else if (!(yield* this.#member(index, item, prefix))) output.add(`${prefix}null`)
    if (output.isStepDone) yield* output.endStep()
  }

  *#array(original: unknown[]): Writing {
    const { output } = this
    // The application may add or remove items between steps.
    const items = Array.isArray(original) ? [...original] : original
    output.add('[')
    for (let start = 0; start < items.length;) {
      const batch: unknown[] = []
      for (let weight = 0; start + batch.length < items.length && weight < PIECE_BYTES;) {
        const item = items[start + batch.length]
        weight += this.#scale.weigh(item, this.#ancestors.length)
        if (weight !== Infinity) batch.push(item)
      }
      if (batch.length === 0) yield* this.#item(start, items[start])
      else output.add((start > 0 ? ',' : '') + JSON.stringify(batch).slice(1, -1), batch.length * MEMBER_WEIGHT)
      start += Math.max(batch.length, 1)
      if (output.isStepDone) yield* output.endStep()
    }
    output.add(']')
  }

  *#fields(value: object, keys = Object.keys(value)): Writing {
    const { output } = this
    if (keys.length > this.#maxKeys) {
      throw new TooLarge(`an object with more than ${this.#maxKeys} keys, which only a Map may have`)
    }
    if (areMany(keys)) yield* output.endStep()
    let separator = ''
    output.add('{')
    for (const key of keys) {
      const member: unknown = Reflect.get(value, key)
      if (member === undefined || typeof member === 'function') continue
      const prefix = `${separator}${JSON.stringify(key)}:`
      if (this.#isPlain(member)) output.add(prefix + JSON.stringify(member), SLOW_MEMBER_WORK)
      else if (!(yield* this.#member(key, member, prefix))) continue
      separator = ','
      if (output.isStepDone) yield* output.endStep()
    }
    output.add('}')
  }

  *#map(map: Map<unknown, unknown>): Writing {
    const { output } = this
    let separator = ''
    output.add('{')
    for (const [key, member] of map) {
      const hasName = !isObject(key) && typeof key !== 'function' && typeof key !== 'symbol'
      if (!this.#isRecord && !hasName) this.#refuse(`a Map with a key that is no text or number`)
      const name = String(key)
      if (!this.#isRecord && name !== key && map.has(name)) this.#refuse(`a Map with two keys that read as ${name}`)
      if (yield* this.#member(name, member, `${separator}${JSON.stringify(name)}:`)) separator = ','
      if (output.isStepDone) yield* output.endStep()
    }
    output.add('}')
  }

  #count(items: number): void {
    if (items >= this.#maxItems) throw new TooLarge(`more than ${this.#maxItems} items`)
  }

  *#sequence(items: Iterable<unknown>): Writing {
    let index = 0
    this.output.add('[')
    for (const item of items) {
      if (!types.isSet(items)) this.#count(index)
      yield* this.#item(index++, item)
    }
    this.output.add(']')
  }

  /** Hands each item of a source to `take`. Closes the source if that fails. */
  *#each(source: Source, take: (item: unknown, index: number) => Writing): Writing {
    try {
      for (let index = 0; ; index++) {
        const { done, value } = (yield source.next()) as IteratorResult<unknown, unknown>
        if (done) return
        this.#count(index)
        yield* take(value, index)
      }
    } catch (error) {
      source.close()
      throw error
    }
  }

  *#chunk(chunk: unknown): Writing {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : asBytes(chunk)
    if (bytes) yield* this.output.addBytes(bytes)
    else this.#refuse('a stream of both bytes and other values')
  }

  /** Puts all bytes of a stream beside the JSON, and gives where they begin. */
  *#drain(source: Source): Writing<number> {
    const start = this.output.bytesEnd
    yield* this.#each(source, (chunk) => this.#chunk(chunk))
    return start
  }

  /** Writes a stream of bytes as bytes, one of text as a string, and any other source as an array. */
  *#source(source: Source): Writing {
    const { output } = this
    const start = output.bytesEnd
    let form = undefined as 'bytes' | 'text' | 'items' | undefined
    yield* this.#each(source, (item, index) => {
      if (!form) {
        form = source.isText ? 'text' : source.isStream && asBytes(item) ? 'bytes' : 'items'
        if (form === 'text') output.add((item as string).charCodeAt(0) === 0 ? ESCAPE : '"')
        if (form === 'items') output.add('[')
      }
      if (form === 'text') return output.addCharacters(item as string)
      return form === 'bytes' ? this.#chunk(item) : this.#item(index, item)
    })
    if (!form) yield* this.#value(source.empty, '')
    else if (form === 'bytes') output.referToBytes(start)
    else output.add(form === 'text' ? '"' : ']')
  }

  /** Writes a response's body: as a string if its type says that it is text and it really is, or else as bytes. */
  *#body(response: Response): Writing {
    const { output } = this
    if (response.bodyUsed) this.#refuse('the body of a Response, and has been read already')
    const start = response.body ? yield* this.#drain(openSource(response.body)) : output.bytesEnd
    const charset = charsetOf(response)
    if (charset === undefined) return output.referToBytes(start)
    const chunks = output.takeBytes(start)
    const texts: string[] = []
    try {
      const decoder = new TextDecoder(charset, { fatal: true })
      for (const chunk of chunks) {
        texts.push(decoder.decode(chunk, { stream: true }))
        yield
      }
      decoder.decode()
    } catch {
      for (const chunk of chunks) yield* output.addBytes(chunk)
      return output.referToBytes(start)
    }
    output.add(texts.find(Boolean)?.charCodeAt(0) === 0 ? ESCAPE : '"')
    for (const text of texts) yield* output.addCharacters(text)
    output.add('"')
  }
}
