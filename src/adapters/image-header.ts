// The format and size of an image. A script chooses these bytes, so only the four formats that models read are looked
// at, and each in time linear in its length.

/** The formats that every provider takes. */
export type ImageType = 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp'

/** What an image says of itself. Sizes are in pixels. */
export interface ImageHeader {
  mediaType: ImageType
  width: number
  height: number
}

type Size = [width: number, height: number]

const hasAt = (bytes: Buffer, offset: number, text: string): boolean =>
  bytes.toString('latin1', offset, offset + text.length) === text

/** The markers from C0 to CF begin a frame, but for these. */
const JPEG_TABLES = [0xc4, 0xc8, 0xcc]

function jpegSize(bytes: Buffer): Size | undefined {
  for (let offset = 2; bytes[offset] === 0xff;) {
    const marker = bytes.readUInt8(offset + 1)
    if (marker >> 4 === 0xc && !JPEG_TABLES.includes(marker))
      return [bytes.readUInt16BE(offset + 7), bytes.readUInt16BE(offset + 5)]
    offset += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(offset + 2)
  }
  return undefined
}

function webpSize(bytes: Buffer): Size | undefined {
  if (hasAt(bytes, 12, 'VP8X')) return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1]
  if (hasAt(bytes, 12, 'VP8 ')) return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff]
  if (!hasAt(bytes, 12, 'VP8L')) return undefined
  const bits = bytes.readUInt32LE(21)
  return [(bits & 0x3fff) + 1, ((bits >> 14) & 0x3fff) + 1]
}

function identify(bytes: Buffer): [ImageType, Size | undefined] | undefined {
  if (hasAt(bytes, 0, '\x89PNG\r\n\x1a\n') && hasAt(bytes, 12, 'IHDR'))
    return ['image/png', [bytes.readUInt32BE(16), bytes.readUInt32BE(20)]]
  if (hasAt(bytes, 0, '\xff\xd8')) return ['image/jpeg', jpegSize(bytes)]
  if (hasAt(bytes, 0, 'GIF8')) return ['image/gif', [bytes.readUInt16LE(6), bytes.readUInt16LE(8)]]
  return hasAt(bytes, 0, 'RIFF') && hasAt(bytes, 8, 'WEBP') ? ['image/webp', webpSize(bytes)] : undefined
}

/** The header of a PNG, JPEG, GIF or WebP image; undefined for anything else, or for one that is cut short. */
export function readImageHeader(bytes: Buffer): ImageHeader | undefined {
  try {
    const [mediaType, [width, height] = [0, 0]] = identify(bytes) ?? []
    return mediaType && width > 0 && height > 0 ? { mediaType, width, height } : undefined
  } catch {
    return undefined
  }
}

/** Whether a GIF has more than one frame. */
export function isAnimatedGif(bytes: Buffer): boolean {
  let frames = 0
  const colourTableBytes = (flags = 0): number => (flags & 0x80 ? 3 << ((flags & 7) + 1) : 0)
  for (let offset = 13 + colourTableBytes(bytes[10]); bytes[offset] === 0x21 || bytes[offset] === 0x2c; offset++) {
    if (bytes[offset] === 0x2c && ++frames > 1) return true
    offset += bytes[offset] === 0x21 ? 2 : 11 + colourTableBytes(bytes[offset + 9])
    for (let length = bytes[offset]; length; length = bytes[offset]) offset += length + 1
  }
  return false
}
