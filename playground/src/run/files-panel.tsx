import { Download, File, FilePlus, Folder } from 'lucide-preact'
import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { formatBytes, formatCount, printable } from '../text'
import { FileButton } from '../ui/file-button'
import { Empty, Footnote, Panel } from '../ui/panel'
import { addFiles, downloadEntry, folder, listing, notice, openEntry, type Entry } from './files'
import { Preview } from './preview'

function Breadcrumbs(): VNode {
  const names = folder.value.split('/').filter(Boolean)
  return (
    <nav class="breadcrumbs" aria-label="Folder">
      <button aria-label="Root folder" onClick={() => (folder.value = '/')}>
        /
      </button>
      {names.map((name, index) => (
        <button key={index} onClick={() => (folder.value = `/${names.slice(0, index + 1).join('/')}`)}>
          {printable(name)}/
        </button>
      ))}
    </nav>
  )
}

function Row({ entry, onOpen }: { entry: Entry; onOpen: (entry: Entry) => void }): VNode {
  const name = printable(entry.name)
  return (
    <li>
      <button class="name" onClick={() => onOpen(entry)}>
        {entry.isFolder ? <Folder /> : <File />}
        <span>{name}</span>
      </button>
      {!entry.isFolder && entry.size !== undefined && (
        <>
          <span class="size">{formatBytes(entry.size)}</span>
          <button class="icon" aria-label={`Download ${name}`} title="Download" onClick={() => downloadEntry(entry)}>
            <Download />
          </button>
        </>
      )}
    </li>
  )
}

export function FilesPanel(): VNode {
  const list = useRef<HTMLDivElement>(null)
  const { entries = [], total = 0 } = listing.value ?? {}

  function onOpen(entry: Entry): void {
    // A folder's row is about to go, and would take the focus with it.
    if (entry.isFolder) list.current?.focus()
    void openEntry(entry)
  }

  const actions = (
    <>
      <Breadcrumbs />
      <FileButton multiple onFiles={addFiles}>
        <FilePlus />
        Add files
      </FileButton>
    </>
  )
  return (
    <Panel title="Files" class="files" actions={actions}>
      <div class="scroll" ref={list} tabIndex={-1}>
        <ul>
          {entries.map((entry) => (
            <Row key={entry.path} entry={entry} onOpen={onOpen} />
          ))}
        </ul>
        {!listing.value && <Empty>The files appear once the sandbox is ready.</Empty>}
        {listing.value && total === 0 && <Empty>This folder is empty.</Empty>}
        {total > entries.length && <Empty>And {formatCount(total - entries.length)} more, which ls can list.</Empty>}
      </div>
      <Footnote isProblem={notice.value?.isProblem ?? false}>
        {printable(notice.value?.text ?? 'Drop a file of your own on this page. It stays in this tab.')}
      </Footnote>
      <Preview />
    </Panel>
  )
}
