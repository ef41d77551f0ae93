// Reads host folders on Node for Linux, and never outside them. No link is followed here: the filesystem in Rust does that.

import * as fs from 'node:fs'
import type { Folders } from './folders'
import { compose, type Message } from './wire'

type Question =
  | { ask: 'open'; path: string }
  | { ask: 'close'; folder: number }
  | { ask: 'stat' | 'list' | 'link'; folder: number; path: string }
  | { ask: 'read'; folder: number; path: string; offset: number; length: number }

const { O_DIRECTORY, O_NOCTTY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants

/** Opens a directory only to look up names in it. Node has no constant for it. */
const O_PATH = 0o10000000

/** Whether this system lets a folder be read with no way out of it. */
export const canHoldFolders = (): boolean => process.platform === 'linux' && fs.existsSync('/proc/self/fd')

const refusal = (): Error => Object.assign(new Error('permission denied'), { code: 'EACCES' })

const pathOf = (descriptor: number): string => `/proc/self/fd/${descriptor}`
const openDirectory = (path: string): number => fs.openSync(path, O_PATH | O_DIRECTORY | O_NOFOLLOW)

/**
 * Calls `use` with a path of the directory that these names lead to from the open directory `root`. Node has no `openat`,
 * but on Linux a descriptor has a path. So no change to the folder can lead a look-up out of it.
 */
function enter<Result>(root: number, names: string[], use: (directory: string) => Result): Result {
  let current = root
  try {
    for (const name of names) {
      const parent = current
      current = openDirectory(`${pathOf(parent)}/${name}`)
      if (parent !== root) fs.closeSync(parent)
    }
    return use(pathOf(current))
  } finally {
    if (current !== root) fs.closeSync(current)
  }
}

function namesOf(path: string): string[] {
  const names = path.split('/').filter((name) => name !== '' && name !== '.')
  if (names.includes('..')) throw refusal()
  return names
}

function atEntry<Result>(root: number, path: string, use: (entry: string) => Result): Result {
  const names = namesOf(path)
  const name = names.pop() ?? '.'
  return enter(root, names, (directory) => use(`${directory}/${name}`))
}

/** FIFOs, sockets and devices appear as empty files that cannot be read. */
function kindOf(entry: fs.Stats | fs.Dirent): string {
  if (entry.isSymbolicLink()) return 'Symlink'
  return entry.isDirectory() ? 'Directory' : 'File'
}

function stat(entry: string): object {
  const stats = fs.lstatSync(entry)
  const size = stats.isFile() ? stats.size : 0
  return { kind: kindOf(stats), size, mode: stats.mode, modifiedMs: Math.max(Math.floor(stats.mtimeMs), 0) }
}

function list(directory: string): unknown[] {
  return fs.readdirSync(directory, { withFileTypes: true }).map((entry) => ({ name: entry.name, kind: kindOf(entry) }))
}

function read(entry: string, offset: number, length: number): Uint8Array {
  // Merely opening a device can have effects. The flags and the second look cover a swap in between.
  if (!fs.lstatSync(entry).isFile()) throw refusal()
  const descriptor = fs.openSync(entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
  try {
    const stats = fs.fstatSync(descriptor)
    if (!stats.isFile()) throw refusal()
    const bytes = new Uint8Array(Math.min(Math.max(stats.size - offset, 0), length))
    let filled = 0
    while (filled < bytes.length) {
      const count = fs.readSync(descriptor, bytes, filled, bytes.length - filled, offset + filled)
      if (count === 0) break
      filled += count
    }
    return bytes.subarray(0, filled)
  } finally {
    fs.closeSync(descriptor)
  }
}

/** The descriptor of each mounted folder. */
const roots = new Map<number, number>()
let lastFolder = 0

function open(path: string): object {
  const real = fs.realpathSync.native(path)
  roots.set(++lastFolder, openDirectory(real))
  return { id: lastFolder, roots: [path, real] }
}

function answer(question: Question): Message {
  if (question.ask === 'open') return compose({ Ok: open(question.path) })
  const root = roots.get(question.folder) as number
  switch (question.ask) {
    case 'close':
      roots.delete(question.folder)
      fs.closeSync(root)
      return compose({ Ok: null })
    case 'stat':
      return compose({ Ok: atEntry(root, question.path, stat) })
    case 'list':
      return compose({ Ok: enter(root, namesOf(question.path), list) })
    case 'link':
      return compose({ Ok: atEntry(root, question.path, (entry) => fs.readlinkSync(entry)) })
    case 'read':
      return compose({ Ok: null }, [
        atEntry(root, question.path, (entry) => read(entry, question.offset, question.length)),
      ])
  }
}

export const nodeFolders: Folders = (question) => {
  try {
    return answer(JSON.parse(question) as Question)
  } catch (error) {
    const { code = 'EIO', message } = error as NodeJS.ErrnoException
    return compose({ Err: [code, message] })
  }
}
