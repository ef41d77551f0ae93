// A result as the content of Anthropic's `tool_result` block.

import type { ImageType } from '../image-header'
import { ANTHROPIC_LIMITS, modelContent, type ResultContent } from '../model-content'

/** A result's text, or blocks if it has images. */
export type ToolResultContent =
  | string
  | (
      | { type: 'text'; text: string }
      | { type: 'image'; source: { type: 'base64'; media_type: ImageType; data: string } }
    )[]

/** The `content` that answers a `tool_use` block. */
export function toToolResultContent(result: ResultContent): ToolResultContent {
  const { text, images } = modelContent(result, ANTHROPIC_LIMITS)
  if (images.length === 0) return text
  const blocks = images.map(
    ({ mediaType, base64 }) =>
      ({ type: 'image', source: { type: 'base64', media_type: mediaType, data: base64 } }) as const,
  )
  return [{ type: 'text', text }, ...blocks]
}
