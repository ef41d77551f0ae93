import { Download } from 'lucide-preact'
import type { VNode } from 'preact'
import { save } from '../save'
import { formatBytes, printable } from '../text'
import { Dialog } from '../ui/dialog'
import { Image } from '../ui/image'
import { Empty } from '../ui/panel'
import { MAX_SHOWN_LENGTH, PlainText } from '../ui/plain-text'
import { preview } from './files'

const IMAGE_TYPES = new Map([
  ['gif', 'image/gif'],
  ['jpeg', 'image/jpeg'],
  ['jpg', 'image/jpeg'],
  ['png', 'image/png'],
  ['svg', 'image/svg+xml'],
  ['webp', 'image/webp'],
])

function Content({ name, bytes }: { name: string; bytes: Uint8Array }): VNode {
  const mediaType = IMAGE_TYPES.get(name.slice(name.lastIndexOf('.') + 1).toLowerCase())
  if (mediaType) return <Image name={name} mediaType={mediaType} bytes={bytes} />
  if (bytes.length === 0) return <Empty>This file is empty.</Empty>
  const start = bytes.subarray(0, MAX_SHOWN_LENGTH)
  if (start.includes(0)) return <Empty>This file is not text. Download it to open it.</Empty>
  return (
    <>
      {start.length < bytes.length && <p class="notice label">The first {formatBytes(start.length)}:</p>}
      <PlainText label="Content" text={new TextDecoder().decode(start, { stream: true })} />
    </>
  )
}

/** The file that the visitor has opened. */
export function Preview(): VNode | null {
  if (!preview.value) return null
  const { bytes } = preview.value
  const name = printable(preview.value.name)
  const actions = (
    <button onClick={() => save(name, bytes)}>
      <Download />
      Download {formatBytes(bytes.length)}
    </button>
  )
  return (
    <Dialog title={name} actions={actions} onClose={() => (preview.value = undefined)}>
      <div class="scroll">
        <Content name={name} bytes={bytes} />
      </div>
    </Dialog>
  )
}
