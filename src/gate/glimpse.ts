import { types } from 'node:util'
import { shorten } from '../failure'

/** The start of a value as JSON, for a message. It stops reading once it has `length` characters. */
export function glimpse(value: unknown, length: number): string {
  let text = ''

  function writeAll<Item>(open: string, items: Iterable<Item>, writeItem: (item: Item) => void, close: string): void {
    text += open
    let separator = ''
    for (const item of items) {
      if (text.length > length) return
      text += separator
      separator = ','
      writeItem(item)
    }
    text += close
  }

  function writeEntry(key: unknown, item: unknown): void {
    write(String(key))
    text += ':'
    write(item)
  }

  function write(item: unknown): void {
    if (typeof item === 'string') text += JSON.stringify(item.slice(0, length))
    else if (typeof item !== 'object' || item === null) text += String(item)
    else if (ArrayBuffer.isView(item)) text += `<${item.byteLength} bytes>`
    else if (types.isDate(item) || item instanceof URL) write(item.toJSON())
    else if (Array.isArray(item) || types.isSet(item)) writeAll('[', item, write, ']')
    else if (types.isMap(item)) writeAll('{', item, ([key, entry]) => writeEntry(key, entry), '}')
    else writeAll('{', Object.keys(item), (key) => writeEntry(key, (item as Record<string, unknown>)[key]), '}')
  }

  write(value)
  return shorten(text, length)
}
