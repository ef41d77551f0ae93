// Images, a server and helpers that the frameworks' tests share.

import { createSandbox } from 'sandkeep'
import { onTestFinished } from 'vitest'

/** The header of a PNG, padded to a length. */
export function png({ width = 1, height = 1, length = 33 } = {}) {
  const bytes = Buffer.alloc(length)
  bytes.write('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1')
  bytes.writeUInt32BE(width, 16)
  bytes.writeUInt32BE(height, 20)
  return bytes
}

export const PNG = png()
export const BASE64 = PNG.toString('base64')
export const IMAGE = { type: 'image', mediaType: 'image/png', bytes: BASE64 }

export const text = (value) => ({ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) })
export const image = { type: 'image', mimeType: 'image/png', data: BASE64 }

/** What each call resolves to, with bytes in base64, or else `CODE: message`. */
export async function outcomes(tools, calls, { context, ...options } = {}) {
  const { value, output, status } = await createSandbox({ tools, ...options }).run(
    `const toBase64 = (value) => {
      if (value instanceof Uint8Array) return Buffer.from(value).toString('base64')
      if (typeof value !== 'object' || value === null) return value
      return Array.isArray(value) ? value.map(toBase64) : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toBase64(item)]))
    }
    return Promise.all([${calls}].map((call) => call.then(toBase64, (error) => error.code + ': ' + error.message)))`,
    { context },
  )
  if (status !== 'ok') throw new Error(output)
  return value
}

/** The messages of the warnings that the process emits during this test. */
export function warnings() {
  const messages = []
  const listen = ({ name, message }) => messages.push(`${name}: ${message}`)
  process.on('warning', listen)
  onTestFinished(() => process.off('warning', listen))
  return messages
}
