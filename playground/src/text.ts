// Values as text for people.

/** Spells out each character, but for line feeds and tabs, that could steer a terminal or reorder the text around it. */
export function printable(text: string): string {
  const spell = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\u2028\u2029]/gu, spell)
}

/** The start of a text, marked if there was more. */
export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text

export const formatCount = (count: number): string => Math.round(count).toLocaleString('en-US')

/** Such as "1 call" and "2 calls". */
export const counted = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`
  return bytes < 999_950 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`
}

export const formatDuration = (ms: number): string =>
  ms < 1000 ? `${Math.max(1, Math.round(ms))} ms` : `${(ms / 1000).toFixed(1)} s`

export const formatDollars = (cents: number): string =>
  (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' })

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** Describes what JSON would drop or refuse. */
function describeForJson(this: Record<string, unknown>, key: string, item: unknown): unknown {
  // A `toJSON` method has changed `item` already.
  const original = this[key]
  if (ArrayBuffer.isView(original) || original instanceof ArrayBuffer)
    return `<${counted(original.byteLength, 'byte')}>`
  if (original instanceof Map) return { '<Map>': [...original] }
  if (original instanceof Set) return { '<Set>': [...original] }
  if (original instanceof Error || original instanceof RegExp) return `<${original}>`
  if (typeof item === 'bigint') return `<${item}n>`
  return typeof item === 'number' && !Number.isFinite(item) ? `<${item}>` : item
}

/** A tool's input or result as JSON, or as nothing if there is none. */
export const formatValue = (value: unknown): string => JSON.stringify(value, describeForJson, 2) ?? ''
