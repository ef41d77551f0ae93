// A result as MCP content.

import { readImageHeader } from '../image-header'
import { bytesOf, COMMON_LIMITS, modelContent, type ResultContent } from '../model-content'

/** The SDK's clients close the connection on a message over 10 MiB, and base64 adds a third. */
const MAX_ATTACHED_BYTES = 7 * 1024 * 1024

interface TextBlock {
  type: 'text'
  text: string
}

interface FileBlock {
  type: 'resource'
  resource: { uri: string; mimeType: string; blob: string }
  annotations: { audience: ['user'] }
}

/** The result's text, then its images, then its other files. */
export type McpContent = [TextBlock, ...({ type: 'image'; mimeType: string; data: string } | FileBlock)[]]

/** A result for an MCP client. The client is the application, so it gets the files that are not images too. */
export function toMcpContent(result: ResultContent): McpContent {
  const { text, images } = modelContent(result, { ...COMMON_LIMITS, maxTotalBytes: MAX_ATTACHED_BYTES })
  const lines = [text]
  const files: FileBlock[] = []
  let totalBytes = images.reduce((sum, { base64 }) => sum + Buffer.byteLength(base64, 'base64'), 0)
  for (const attachment of result.attachments ?? []) {
    const { path, mediaType } = attachment
    const bytes = bytesOf(attachment)
    if (mediaType.startsWith('image/') && readImageHeader(bytes)) continue
    if (totalBytes + bytes.length > MAX_ATTACHED_BYTES) {
      lines.push(
        `Error: ${path} was not sent, because the limit for the files of one result is ${MAX_ATTACHED_BYTES} bytes.`,
      )
      continue
    }
    totalBytes += bytes.length
    const uri = `sandkeep://${path.toWellFormed().split('/').map(encodeURIComponent).join('/')}`
    const resource = { uri, mimeType: mediaType, blob: bytes.toString('base64') }
    files.push({ type: 'resource', resource, annotations: { audience: ['user'] } })
  }
  const blocks = images.map(({ mediaType, base64 }) => ({ type: 'image', mimeType: mediaType, data: base64 }) as const)
  return [{ type: 'text', text: lines.join('\n') }, ...blocks, ...files]
}
