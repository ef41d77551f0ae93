// Content blocks, in the forms that MCP and each framework give them, as the values that scripts get.

import { types } from 'node:util'
import { parseText, valueOf } from './json-text'

type Fields = Record<string, unknown>

/** An image, a sound or another file in a tool's result. */
export interface Media {
  type: 'image' | 'audio' | 'file'
  mediaType: string
  bytes: Uint8Array
  uri?: string
  filename?: string
}

const TEXT_TYPES: readonly unknown[] = ['text', 'input_text', 'output_text']

/** The `type` of a block with media, in MCP, the AI SDK, LangChain, OpenAI's SDKs or Anthropic's. */
const MEDIA_TYPE = /^(audio|resource|media|document|(input_)?(image|file)([-_](data|url))?)$/

/** Where a block keeps its data, or the object that has it. */
const DATA_KEYS = ['data', 'blob', 'url', 'source', 'resource', 'image', 'file', 'image_url', 'imageUrl', 'file_data']
const MEDIA_TYPE_KEYS = ['mediaType', 'mimeType', 'media_type', 'mime_type']

const DATA_URL = /^data:([^;,]*)(?:;[^;,]*)*;base64,/
const NOT_BASE64 = /[^\w+/=\s-]/

const fieldsOf = (value: unknown): Fields => Object(value) as Fields

/** The text of a text block. */
export function textOf(block: unknown): string | undefined {
  const { type, text } = fieldsOf(block)
  return TEXT_TYPES.includes(type) && typeof text === 'string' ? text : undefined
}

/** The data that a block carries itself. One that only points to it, by a URL or a file's id, has none. */
function dataIn(fields: Fields, outerType: unknown, levels: number): Pick<Media, 'bytes' | 'mediaType'> | undefined {
  const mediaType = MEDIA_TYPE_KEYS.map((key) => fields[key]).find((each) => typeof each === 'string') ?? outerType
  const data = DATA_KEYS.map((key) => fields[key]).find((each) => each != null)
  // Anthropic's document of plain text.
  if (fields.type === 'text') return undefined
  if (typeof data === 'string') {
    const [prefix, declared] = DATA_URL.exec(data.slice(0, 256)) ?? []
    if (prefix)
      return { mediaType: String(declared || mediaType), bytes: Buffer.from(data.slice(prefix.length), 'base64') }
    if (fields.url === data || (mediaType === undefined && fields.blob !== data) || NOT_BASE64.test(data))
      return undefined
    return { mediaType: String(mediaType ?? 'application/octet-stream'), bytes: Buffer.from(data, 'base64') }
  }
  if (types.isUint8Array(data)) return { mediaType: String(mediaType ?? 'application/octet-stream'), bytes: data }
  return typeof data === 'object' && levels > 0 ? dataIn(fieldsOf(data), mediaType, levels - 1) : undefined
}

/** The image, sound or file in a block. */
export function mediaOf(block: unknown): Media | undefined {
  const fields = fieldsOf(block)
  const data =
    typeof fields.type === 'string' && MEDIA_TYPE.test(fields.type) ? dataIn(fields, undefined, 1) : undefined
  if (!data) return undefined
  const [kind] = data.mediaType.split('/')
  const { uri } = fieldsOf(fields.resource ?? fields.metadata)
  const filename = fields.filename ?? fieldsOf(fields.file).filename
  return {
    type: kind === 'image' || kind === 'audio' ? kind : 'file',
    ...data,
    ...(typeof uri === 'string' && { uri }),
    ...(typeof filename === 'string' && { filename }),
  }
}

/** Whether a value is a block of text or media, or a list with such a block in which all have a `type`. */
export function areBlocks(value: unknown): boolean {
  const isKnown = (block: unknown): boolean => textOf(block) !== undefined || mediaOf(block) !== undefined
  if (!Array.isArray(value)) return isKnown(value)
  return value.every((block) => typeof fieldsOf(block).type === 'string') && value.some(isKnown)
}

/** One block's value. Text is parsed, media becomes {@link Media}, and any other block stays as it is. */
export function fromBlock(block: unknown): unknown {
  const text = textOf(block)
  return text === undefined ? (mediaOf(block) ?? block) : parseText(text, true)
}

/** The value in a list of blocks: that of its only block, or else an array. */
export function fromBlocks(blocks: readonly unknown[]): unknown {
  return blocks.length <= 1 ? (fromBlock(blocks[0]) ?? null) : blocks.map((block) => valueOf(fromBlock(block)))
}

/** The error that a failed call's blocks describe. */
export function errorIn(blocks: readonly unknown[]): Error {
  const describe = (block: unknown): string => {
    const media = mediaOf(block)
    return textOf(block) ?? (media ? `[${media.mediaType}, ${media.bytes.length} bytes]` : JSON.stringify(block))
  }
  return new Error(blocks.map(describe).filter(Boolean).join('\n') || 'The tool reported an error.')
}
