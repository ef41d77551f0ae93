import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'

interface Props {
  name: string
  mediaType: string
  bytes: Uint8Array
}

/** An image that a script made. An SVG at a `blob:` URL would have the page's origin if it were opened in a tab. */
export function Image({ name, mediaType, bytes }: Props): VNode {
  const [url, setUrl] = useState<string>()
  useEffect(() => {
    const reader = new FileReader()
    reader.addEventListener('load', () => setUrl(reader.result as string))
    reader.readAsDataURL(new Blob([bytes as BlobPart], { type: mediaType }))
    return () => reader.abort()
  }, [bytes, mediaType])
  return <img class="picture" src={url} alt={name} />
}
