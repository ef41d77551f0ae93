// The folder that the file browser shows, and what a visitor can do there.

import { effect, signal } from '@preact/signals'
import { progress } from '../download'
import { save } from '../save'
import { counted, messageOf } from '../text'
import { filesVersion, HOME, workbench } from './workbench'

export interface Entry {
  name: string
  path: string
  isFolder: boolean
  /** Undefined for a link that leads nowhere. */
  size: number | undefined
}

const MAX_ENTRIES = 300

export const folder = signal(HOME)
/** The first entries of the folder, and how many it has. */
export const listing = signal<{ entries: Entry[]; total: number }>()
/** What came of the visitor's last action. */
export const notice = signal<{ text: string; isProblem: boolean }>()
export const preview = signal<{ name: string; bytes: Uint8Array }>()

const join = (parent: string, name: string): string => `${parent === '/' ? '' : parent}/${name}`

async function list(path: string): Promise<{ entries: Entry[]; total: number }> {
  const { fs } = await workbench()
  const names = (await fs.readdir(path)).toSorted()
  const describe = async (name: string): Promise<Entry> => {
    const stats = await fs.stat(join(path, name)).catch(() => undefined)
    return { name, path: join(path, name), isFolder: stats?.isDirectory() ?? false, size: stats?.size }
  }
  const entries = await Promise.all(names.slice(0, MAX_ENTRIES).map(describe))
  return { entries: entries.toSorted((a, b) => Number(b.isFolder) - Number(a.isFolder)), total: names.length }
}

async function refresh(path: string, version: number): Promise<void> {
  const found = await list(path).catch(() => undefined)
  if (path !== folder.value || version !== filesVersion.value) return
  if (found) listing.value = found
  // A script has removed the folder.
  else folder.value = path.slice(0, path.lastIndexOf('/')) || '/'
}

effect(() => {
  if (progress.value.state === 'ready') void refresh(folder.value, filesVersion.value)
})

/** Does what the visitor asked for. If that fails, the notice says why. */
async function attempt(action: string, work: () => Promise<void>): Promise<boolean> {
  notice.value = undefined
  try {
    await work()
    return true
  } catch (error) {
    notice.value = { text: `Could not ${action}: ${messageOf(error)}`, isProblem: true }
    return false
  }
}

async function read(path: string): Promise<Uint8Array> {
  return (await workbench()).fs.readFile(path)
}

export async function openEntry({ name, path, isFolder }: Entry): Promise<void> {
  await attempt(`open ${name}`, async () => {
    if (isFolder) folder.value = path
    else preview.value = { name, bytes: await read(path) }
  })
}

export async function downloadEntry({ name, path }: Entry): Promise<void> {
  await attempt(`download ${name}`, async () => save(name, await read(path)))
}

/** Copies the visitor's files into the folder, up to the first that fails. */
export async function addFiles(files: File[]): Promise<void> {
  const into = folder.value
  for (const file of files) {
    const isAdded = await attempt(`add ${file.name}`, async () => {
      const { fs } = await workbench()
      await fs.writeFile(join(into, file.name), new Uint8Array(await file.arrayBuffer()))
      filesVersion.value++
    })
    if (!isAdded) return
  }
  const added = files.length === 1 ? files[0]!.name : counted(files.length, 'file')
  notice.value = { text: `Added ${added} to ${into}.`, isProblem: false }
}
