// The checks that take the place of Ajv's own: formats, `multipleOf` and `uniqueItems`.

import type { Ajv } from 'ajv'
import { isPlainObject } from '../plain-data'
import { exactValue } from './long-integers'

const MAX_FORMATTED_LENGTH = 320

/**
 * Parsing a URL cannot be interrupted, and takes time quadratic in the length of a host that is not ASCII. The parser
 * skips some control characters, which no URI has, so those could hide a host.
 */
const SLOW_URL = /\p{Cc}|^ *(?:https?|wss?|ftp|file):[/\\]*[^/\\?#]{1025}/iu

function addFormats(ajv: Ajv): void {
  const { fullFormats } = require('ajv-formats/dist/formats') as typeof import('ajv-formats/dist/formats')
  /** Each of these checks is linear, or its valid values are short enough for a length limit to bound it. */
  function add(name: string, checkedAs = name, prepare = (text: string): string => text): void {
    const format = fullFormats[checkedAs as 'date'] as RegExp | { validate: (text: string) => boolean }
    const accepts = (text: string): boolean => ('validate' in format ? format.validate(text) : format.test(text))
    ajv.addFormat(name, (text) => text.length <= MAX_FORMATTED_LENGTH && accepts(prepare(text)))
  }
  for (const name of ['date', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid']) add(name)
  // Pydantic and zod write these formats for ISO 8601, in which a zone and seconds are optional, and fractions allowed.
  const withSeconds = (text: string): string => text.replace(/(^|[Tt ])(\d\d:\d\d)(?!:)/, '$1$2:00')
  add('date-time', 'iso-date-time', withSeconds)
  add('time', 'iso-time', withSeconds)
  add('duration', 'duration', (text) => text.replace(/^-|(?<=\d)\.\d+(?=[A-Z]$)/g, ''))
  ajv.addFormat('uri', (text) => !SLOW_URL.test(text) && URL.canParse(text))
}

/** A number as it is written: its digits, and the power of ten that they are multiplied by. */
function toDecimal(value: number | bigint): { digits: bigint; exponent: number } {
  const [mantissa = '', exponent = '0'] = String(value).split('e')
  const [whole = '', fraction = ''] = mantissa.split('.')
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length }
}

/** Divides in decimal. In binary, 19.99 is no multiple of 0.01. */
function isMultiple(value: number | bigint, step: number): boolean {
  const [dividend, divisor] = [toDecimal(value), toDecimal(step)]
  const least = Math.min(dividend.exponent, divisor.exponent)
  const scaled = ({ digits, exponent }: typeof dividend): bigint => digits * 10n ** BigInt(exponent - least)
  return scaled(dividend) % scaled(divisor) === 0n
}

/** A member in a form whose JSON is the same for equal values. A replacer would come after a `Buffer`'s slow `toJSON`. */
function comparable(container: object, key: string | number): unknown {
  const value: unknown = exactValue(container, key) ?? Reflect.get(container, key)
  if (typeof value === 'bigint') return ['\0BigInt', value.toString(16)]
  if (value instanceof Uint8Array) {
    return ['\0Bytes', Buffer.from(value.buffer, value.byteOffset, value.length).toString('base64')]
  }
  if (Array.isArray(value)) return value.map((_, index) => comparable(value, index))
  if (!isPlainObject(value)) return value
  const names = Object.keys(value).toSorted()
  return Object.fromEntries(names.map((name) => [name, comparable(value, name)]))
}

/** Ajv's own check compares every pair of items. */
function areUnique(items: unknown[]): boolean {
  const texts = items.map((_, index) => JSON.stringify(comparable(items, index)))
  return new Set(texts).size === items.length
}

/** Gives a validator our checks. */
export function addChecks(ajv: Ajv): void {
  addFormats(ajv)
  ajv.removeKeyword('uniqueItems').addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    error: { message: 'must not have duplicate items' },
    errors: false,
    validate: (unique: boolean, items: unknown[]) => !unique || areUnique(items),
  })
  ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    error: { message: ({ schema }) => `must be a multiple of ${schema}` },
    errors: false,
    validate: (step: number, value: number, _schema, place) =>
      isMultiple((place && exactValue(place.parentData, place.parentDataProperty)) ?? value, step),
  })
}
