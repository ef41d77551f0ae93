// What a model gets of a result: its text, and those of its images that the provider will take. A provider refuses a
// whole request for one bad image, and would go on refusing it for as long as the image stayed in the history.

import { isAnimatedGif, readImageHeader, type ImageHeader, type ImageType } from './image-header'

/** What is used of a result. One that has been through JSON has its bytes in base64. */
export interface ResultContent {
  output: string
  attachments?: readonly { path: string; mediaType: string; bytes: Uint8Array | string }[] | undefined
}

/** What a provider takes in one result. */
export interface ImageLimits {
  maxImages: number
  maxImageBytes: number
  maxTotalBytes: number
  maxSidePixels: number
  takesAnimation: boolean
}

const MIB = 1024 * 1024

/** Anthropic counts 5 MiB for an image and 32 MB for a request, in base64. Past 20 images, each must be smaller. */
export const ANTHROPIC_LIMITS: ImageLimits = {
  maxImages: 20,
  maxImageBytes: 3.75 * MIB,
  maxTotalBytes: 15 * MIB,
  maxSidePixels: 8000,
  takesAnimation: true,
}

/** OpenAI counts 50 MB for a request, in base64. */
export const OPENAI_LIMITS: ImageLimits = {
  maxImages: 100,
  maxImageBytes: 20_000_000,
  maxTotalBytes: 30_000_000,
  maxSidePixels: Infinity,
  takesAnimation: false,
}

/** For a framework that may have either provider behind it. */
export const COMMON_LIMITS: ImageLimits = { ...ANTHROPIC_LIMITS, takesAnimation: false }

/** An image for the model. */
export interface ModelImage {
  mediaType: ImageType
  base64: string
}

/** The text for the model, and the images that follow it. */
export interface ModelContent {
  text: string
  images: ModelImage[]
}

/** An attachment's bytes. */
export function bytesOf({ bytes }: { bytes: Uint8Array | string }): Buffer {
  return typeof bytes === 'string'
    ? Buffer.from(bytes, 'base64')
    : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
}

/** An image as a URL. */
export const dataUrlOf = ({ mediaType, base64 }: ModelImage): string => `data:${mediaType};base64,${base64}`

function faultOf(bytes: Buffer, { mediaType, width, height }: ImageHeader, limits: ImageLimits): string | undefined {
  if (bytes.length > limits.maxImageBytes)
    return `it has ${bytes.length} bytes, and the limit is ${limits.maxImageBytes}`
  if (Math.max(width, height) > limits.maxSidePixels)
    return `it is ${width} by ${height} pixels, and the limit for each side is ${limits.maxSidePixels}`
  if (mediaType === 'image/gif' && !limits.takesAnimation && isAnimatedGif(bytes)) return 'it is an animated GIF'
  return undefined
}

/** Picks the images that fit the limits. The text names each one that does not, and says why. */
export function modelContent({ output, attachments = [] }: ResultContent, limits: ImageLimits): ModelContent {
  // Some APIs refuse an empty text.
  const lines = [output || '(no output)']
  const images: ModelImage[] = []
  let totalBytes = 0
  for (const attachment of attachments.filter(({ mediaType }) => mediaType.startsWith('image/'))) {
    const bytes = bytesOf(attachment)
    const header = readImageHeader(bytes)
    let fault = header ? faultOf(bytes, header, limits) : 'it is not a valid PNG, JPEG, GIF or WebP image'
    if (images.length === limits.maxImages) fault ??= `one result can show at most ${limits.maxImages} images`
    if (totalBytes + bytes.length > limits.maxTotalBytes)
      fault ??= `the limit for the images of one result is ${limits.maxTotalBytes} bytes`
    if (header && !fault) {
      images.push({ mediaType: header.mediaType, base64: bytes.toString('base64') })
      totalBytes += bytes.length
    } else lines.push(`Error: ${attachment.path} cannot be shown to you, because ${fault}.`)
  }
  return { text: lines.join('\n'), images }
}
