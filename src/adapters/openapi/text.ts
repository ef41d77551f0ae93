// A script's values as the text of a request.

import { types } from 'node:util'

/** JSON in which a `BigInt` keeps every digit. What JSON cannot hold throws, by its field. */
export function jsonText(value: unknown, field: string): string {
  if (typeof value === 'bigint') return String(value)
  if (typeof value === 'number' && !Number.isFinite(value))
    throw new TypeError(`${field} is ${value}, which JSON lacks.`)
  if (typeof value !== 'object' || value === null || types.isDate(value)) return JSON.stringify(value) ?? 'null'
  if (Array.isArray(value)) return `[${value.map((item, index) => jsonText(item, `${field}.${index}`)).join(',')}]`
  if (Symbol.iterator in value) throw new TypeError(`${field} is bytes or a collection, which JSON lacks.`)
  const members = Object.entries(value).filter(([, member]) => member !== undefined)
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${jsonText(member, `${field}.${key}`)}`).join(',')}}`
}

/** A string as it is, and anything else as JSON. */
export function plainText(value: unknown, field: string): string {
  return typeof value === 'string' ? value : jsonText(value, field)
}

/** Text in which no character has a meaning for a URL. */
export function escaped(text: string): string {
  if (!text.isWellFormed()) throw new TypeError('The input has half of a surrogate pair, which a URL cannot hold.')
  return encodeURIComponent(text)
}

/** Whether a value has members. */
export function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !types.isUint8Array(value) && !types.isDate(value)
}

/** The members of an object or array that have a value. */
export function membersOf(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, member]) => member !== undefined && member !== null)
}
