// A result as the AI SDK's model output.

import { COMMON_LIMITS, modelContent, type ModelImage, type ResultContent } from '../model-content'

/** Both majors take this form. */
interface ImagePart {
  type: 'image-data'
  data: string
  mediaType: string
}

/** What `toModelOutput` gives the model. */
export type AiModelOutput =
  { type: 'text'; value: string } | { type: 'content'; value: ({ type: 'text'; text: string } | ImagePart)[] }

/** Major 7 warns of `image-data`, and major 6 does not know the form that replaces it. */
function toPart({ mediaType, base64: data }: ModelImage, isMajor7: boolean): ImagePart {
  if (!isMajor7) return { type: 'image-data', data, mediaType }
  return { type: 'file', data: { type: 'data', data }, mediaType } as unknown as ImagePart
}

/** A result's text, with its images if it has any. */
export function toModelOutput(result: ResultContent, isMajor7: boolean): AiModelOutput {
  const { text, images } = modelContent(result, COMMON_LIMITS)
  if (images.length === 0) return { type: 'text', value: text }
  return { type: 'content', value: [{ type: 'text', text }, ...images.map((image) => toPart(image, isMajor7))] }
}
