// Finds the parts of a value that `JSON.stringify` writes rightly, and in no more than a moment.

import { types } from 'node:util'
import { MAX_DEPTH, PIECE_BYTES } from './packet'
import { useUpTurn } from './steps'

/** Whether an object is a literal, from this realm or another, or has no prototype. */
export function hasPlainPrototype(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null
}

/** What any member weighs, beside the length of its key and its text. */
export const MEMBER_WEIGHT = 8

/** Whether an object with these keys cannot fit in a piece. V8 lists them in one step, which can take a whole turn. */
export const areMany = (keys: string[]): boolean => keys.length * MEMBER_WEIGHT > PIECE_BYTES

/** The objects that had many keys when they were last listed. Parallel calls often return the same one. */
const wideObjects = new WeakSet<object>()

/** Weighs the parts of one value. It remembers what is not plain, so that nothing is walked once for each level. */
export class Scale {
  /** With their keys, if those have been listed: for a wide object that takes long. */
  #unplain: Map<object, string[] | undefined> | undefined

  /** About the length of a value's JSON. It is `Infinity` unless the value is plain data and fits in a piece. */
  weigh(value: unknown, depth: number): number {
    switch (typeof value) {
      case 'string':
        return value.length > PIECE_BYTES || value.charCodeAt(0) === 0 ? Infinity : MEMBER_WEIGHT + value.length
      case 'number':
        return Number.isFinite(value) ? MEMBER_WEIGHT : Infinity
      case 'boolean':
      case 'undefined':
        return MEMBER_WEIGHT
      case 'object':
        return value === null ? MEMBER_WEIGHT : this.#weighObject(value, depth)
      default:
        return Infinity
    }
  }

  /** An object's keys, which are not listed a second time. */
  keysOf(value: object): string[] {
    const known = this.#unplain?.get(value)
    if (known) return known
    const keys = Object.keys(value)
    if (areMany(keys)) {
      wideObjects.add(value)
      ;(this.#unplain ??= new Map()).set(value, keys)
      useUpTurn()
    } else wideObjects.delete(value)
    return keys
  }

  /** Whether {@link keysOf} is known to take long. */
  isSlowToList(value: object): boolean {
    return wideObjects.has(value) && !this.#unplain?.get(value)
  }

  /** Drops what is known of an object that has been written. */
  forget(value: object): void {
    this.#unplain?.delete(value)
  }

  #weighObject(value: object, depth: number): number {
    if (depth >= MAX_DEPTH || this.#unplain?.has(value)) return Infinity
    if ('toJSON' in value) return types.isDate(value) && !Number.isNaN(value.getTime()) ? 4 * MEMBER_WEIGHT : Infinity
    let weight = MEMBER_WEIGHT
    let keys: string[] | undefined
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length && weight <= PIECE_BYTES; index++) {
        weight += this.weigh(value[index], depth + 1)
      }
    } else {
      if (!hasPlainPrototype(value) || wideObjects.has(value)) return Infinity
      keys = this.keysOf(value)
      if (areMany(keys)) return Infinity
      if (keys.length === 0 && (Symbol.iterator in value || Symbol.asyncIterator in value)) return Infinity
      for (let index = 0; index < keys.length && weight <= PIECE_BYTES; index++) {
        const key = keys[index] as string
        weight += key.length + this.weigh((value as Record<string, unknown>)[key], depth + 1)
      }
    }
    if (weight <= PIECE_BYTES) return weight
    ;(this.#unplain ??= new Map()).set(value, keys)
    return Infinity
  }
}
