// What the core uses of Node's globals. The bundler puts each of these in place of the name that it is exported as.

import { Buffer as Library } from 'buffer/'

const Buffer = Library as unknown as BufferConstructor

// The library converts UTF-8 a character at a time, which for a large file would hold the page for seconds.
const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
const isUtf8 = (encoding: unknown): boolean => encoding === undefined || /^utf-?8$/i.test(String(encoding))

const from = Buffer.from as (value: unknown, ...more: unknown[]) => Buffer
const { toString } = Buffer.prototype as Buffer

Object.assign(Buffer, {
  from: (value: unknown, ...more: unknown[]): Buffer =>
    typeof value === 'string' && isUtf8(more[0]) ? from(encoder.encode(value).buffer) : from(value, ...more),
})

Buffer.prototype.toString = function (this: Buffer, encoding?: BufferEncoding, start = 0, end = this.length): string {
  if (!isUtf8(encoding)) return toString.call(this, encoding, start, end)
  return decoder.decode(this.subarray(Math.max(start, 0), Math.max(end, 0)))
}

const cwd = (): string => '/'
const uptime = (): number => performance.now() / 1000
const emitWarning = (message: string, type: string): void => console.warn(`${type}: ${message}`)

export { Buffer, cwd as 'process.cwd', emitWarning as 'process.emitWarning', uptime as 'process.uptime' }
