import { useSignal } from '@preact/signals'
import type { ComponentChildren, VNode } from 'preact'
import { page, type PageName } from '../route'

interface Props {
  name: PageName
  title: string
  summary: string
  /** The buttons that get a visitor started. */
  starters: ComponentChildren
  /** What happens to files that are dropped on the page. */
  drop?: { hint: string; onFiles: (files: File[]) => void }
  children: ComponentChildren
}

const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false

/** A page stays in the document while another is shown, so that it keeps its editors and its terminal. */
export function Page({ name, title, summary, starters, drop, children }: Props): VNode {
  const isTarget = useSignal(false)

  function onDragOver(event: DragEvent): void {
    if (!drop || !hasFiles(event)) return
    event.preventDefault()
    isTarget.value = true
  }

  function onDrop(event: DragEvent): void {
    isTarget.value = false
    if (!drop || !hasFiles(event)) return
    event.preventDefault()
    event.stopPropagation()
    drop.onFiles([...event.dataTransfer!.files])
  }

  return (
    <div class={`page page-${name}`} hidden={page.value !== name} onDragOver={onDragOver} onDropCapture={onDrop}>
      <div class="intro">
        <h1>{title}</h1>
        <p>{summary}</p>
      </div>
      <div class="starters">{starters}</div>
      <div class="panels">{children}</div>
      {isTarget.value && (
        <div class="drop-target" onDragLeave={() => (isTarget.value = false)}>
          {drop?.hint}
        </div>
      )}
    </div>
  )
}
