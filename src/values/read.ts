// From text to values.

import { copyBytes, ESCAPE } from './packet'

/** What a string that starts with U+0000 stands for. */
export function unescape(text: string, bytes: Buffer | undefined): unknown {
  const content = text.slice(2)
  switch (text[1]) {
    case 'n':
      return BigInt(content)
    case 'f':
      return Number(content)
    case 'b':
      return copyBytes(Buffer.from(content, 'base64'))
    case 'r': {
      const [start, end] = content.split('-').map(Number)
      const part = bytes?.subarray(start, end) ?? Buffer.alloc(0)
      return part.length > 0 && part.length === part.buffer.byteLength ? part : copyBytes(part)
    }
    default:
      return text.slice(1)
  }
}

/** Replaces the escapes in parsed JSON. A reviver would do the same many times more slowly. */
function revive(value: unknown, bytes: Buffer | undefined): unknown {
  if (typeof value === 'string') return value.charCodeAt(0) === 0 ? unescape(value, bytes) : value
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map((item) => revive(item, bytes))
  const record = value as Record<string, unknown>
  for (const key of Object.keys(record)) record[key] = revive(record[key], bytes)
  return record
}

/** Reads JSON in one piece. `bytes` are those that lie beside it. */
export function readText(text: string, bytes?: Buffer): unknown {
  if (text === '') return undefined
  return text.includes(ESCAPE) ? revive(JSON.parse(text), bytes) : JSON.parse(text)
}

/** Adds an own property, also where its name is one of `Object.prototype`'s. */
export function define(record: Record<string, unknown>, key: string, value: unknown): void {
  if (key in record) Object.defineProperty(record, key, { value, writable: true, enumerable: true, configurable: true })
  else record[key] = value
}
