// The styles in which OpenAPI writes a value into a path, a query, a header or a form.

import { escaped, isContainer, membersOf, plainText } from './text'

/** How one value is written. */
export interface Style {
  /** Its name in the request. */
  name: string
  /** Its name in the tool's input. */
  field: string
  style: string
  explode: boolean
}

/** A name and a value, both escaped. */
export type Pair = [name: string, value: string]

const DELIMITERS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|' }

/** A value as a flat list: itself, an array's items, or an object's keys and values in turn. */
function flatten(value: unknown, field: string): string[] {
  if (!isContainer(value)) return [plainText(value, field)]
  const members = membersOf(value).map(([key, member]) => [key, plainText(member, field)] as const)
  return Array.isArray(value) ? members.map(([, text]) => text) : members.flat()
}

/** Escaping cannot tell these delimiters from the same character in an item. */
function refuseWithin(items: readonly string[], delimiter: string, field: string): void {
  if (items.some((item) => item.includes(delimiter))) {
    throw new TypeError(`An item of ${field} has "${delimiter}", which separates its items.`)
  }
}

function bracketed(name: string, value: unknown, field: string): Pair[] {
  if (!isContainer(value)) return [[escaped(name), escaped(plainText(value, field))]]
  const members = membersOf(value)
  for (const bracket of '[]') refuseWithin(Object.keys(value), bracket, field)
  return members.flatMap(([key, member]) => bracketed(`${name}[${key}]`, member, field))
}

/** A value as pairs of a query or a form. */
export function toPairs({ name, field, style, explode }: Style, value: unknown): Pair[] {
  if (style === 'deepObject') return bracketed(name, value, field)
  if (explode && isContainer(value)) {
    return membersOf(value).flatMap(([key, member]): Pair[] => {
      if (Array.isArray(value)) return [[escaped(name), escaped(plainText(member, field))]]
      return [member].flat().map((item) => [escaped(key), escaped(plainText(item, field))])
    })
  }
  const items = flatten(value, field)
  const delimiter = isContainer(value) ? DELIMITERS[style] : undefined
  if (delimiter) refuseWithin(items, delimiter, field)
  return items.length === 0 ? [] : [[escaped(name), items.map(escaped).join(delimiter ? escaped(delimiter) : ',')]]
}

/** The items of a value in a path or a header. An exploded object gives `key=value`. */
function toItems({ field, explode }: Style, value: unknown, escape: (text: string) => string): string[] {
  if (!explode || !isContainer(value) || Array.isArray(value)) return flatten(value, field).map(escape)
  return membersOf(value).map(([key, member]) => `${escape(key)}=${escape(plainText(member, field))}`)
}

/** A value as part of a path. */
export function toPathText(parameter: Style, value: unknown): string {
  const { name, style, explode } = parameter
  const items = toItems(parameter, value, escaped)
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`
  if (style !== 'matrix') return items.join(',')
  if (!explode) return `;${escaped(name)}=${items.join(',')}`
  const prefix = isContainer(value) && !Array.isArray(value) ? ';' : `;${escaped(name)}=`
  return items.map((item) => prefix + item).join('')
}

/** A value as a header's. */
export function toHeaderText(parameter: Style, value: unknown): string {
  const items = toItems(parameter, value, (text) => text)
  if (isContainer(value)) refuseWithin(items, ',', parameter.field)
  const text = items.join(',')
  if (/[^\t -~\xa0-\xff]/.test(text)) {
    throw new TypeError(
      `${parameter.field} is sent as a header, which cannot hold a line break or text beyond Latin-1.`,
    )
  }
  return text
}
