// A result as the content of a LangChain message.

import { COMMON_LIMITS, modelContent, type ResultContent } from '../model-content'

/** A result's text, or LangChain's standard blocks if it has images. */
export function toMessageContent(result: ResultContent): string | Record<string, string>[] {
  const { text, images } = modelContent(result, COMMON_LIMITS)
  if (images.length === 0) return text
  return [
    { type: 'text', text },
    ...images.map(({ mediaType, base64 }) => ({ type: 'image', mimeType: mediaType, data: base64 })),
  ]
}
