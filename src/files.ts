// `sandbox.fs`, `sandbox.changes` and `sandbox.diff`.

import { posix } from 'node:path'
import { invalidOption, SandkeepError } from './errors'
import type {
  BytesResponse,
  ChangedFile,
  EntryKind,
  EntryStats,
  FileOperation,
  JsonResponse,
  ListedEntry,
} from './native-types'
import type { Bytes } from './result'
import { checkKeys, show, toBytes, toMode, toPath } from './validate'

/** The kind of a file, as `node:fs` tells it. */
export interface FileType {
  isFile(): boolean
  isDirectory(): boolean
  isSymbolicLink(): boolean
}

/** What `stat` gives: a part of `fs.Stats`. */
export interface FileStats extends FileType {
  size: number
  mode: number
  mtime: Date
  mtimeMs: number
}

/** What `readdir` gives with `withFileTypes`: a part of `fs.Dirent`. */
export interface FileEntry extends FileType {
  name: string
  parentPath: string
}

/**
 * The sandbox's files, shaped like `node:fs/promises`, with its error codes. A relative path starts at the sandbox's
 * `cwd`. The application may change any path, whatever `writable` says, and may do so while a run is going on.
 */
export interface SandboxFiles {
  readFile(path: string, options?: { encoding?: null } | null): Promise<Bytes>
  readFile(path: string, options: BufferEncoding | { encoding: BufferEncoding }): Promise<string>
  /** Also creates missing parents. If it fails, the old content stays. */
  writeFile(
    path: string,
    data: string | Uint8Array,
    options?: BufferEncoding | { encoding?: BufferEncoding },
  ): Promise<void>
  readdir(path: string, options?: { recursive?: boolean; withFileTypes?: false }): Promise<string[]>
  readdir(path: string, options: { recursive?: boolean; withFileTypes: true }): Promise<FileEntry[]>
  stat(path: string): Promise<FileStats>
  chmod(path: string, mode: number | string): Promise<void>
  mkdir(path: string, options?: { recursive?: boolean }): Promise<void>
  rm(path: string, options?: { recursive?: boolean; force?: boolean }): Promise<void>
}

/** A mounted file that differs from its source. */
export interface FileChange {
  /** From the folder that was asked about. */
  path: string
  kind: 'added' | 'changed' | 'removed'
}

/** Sends an operation to the host. */
export type Send = (
  operation: FileOperation,
  path: string,
  content?: Uint8Array,
  mode?: number,
) => Promise<BytesResponse & JsonResponse>

const TYPE_BITS = { file: 0o100000, directory: 0o040000, symlink: 0o120000 }

const SYSCALLS: Record<FileOperation, string> = {
  read: 'open',
  write: 'open',
  list: 'scandir',
  stat: 'stat',
  changes: 'changes',
  diff: 'diff',
  chmod: 'chmod',
  makeDir: 'mkdir',
  makeDirs: 'mkdir',
  remove: 'rm',
  removeAll: 'rm',
}

function fileType(kind: EntryKind): FileType {
  return {
    isFile: () => kind === 'file',
    isDirectory: () => kind === 'directory',
    isSymbolicLink: () => kind === 'symlink',
  }
}

function encodingOf(
  options: BufferEncoding | { encoding?: BufferEncoding | null } | null | undefined,
): BufferEncoding | undefined {
  if (typeof options !== 'string') checkKeys(options ?? {}, ['encoding'], 'the options')
  const encoding = typeof options === 'string' ? options : (options?.encoding ?? undefined)
  if (encoding !== undefined && !Buffer.isEncoding(encoding))
    throw invalidOption(`${show(encoding)} is not an encoding.`)
  return encoding
}

/** Rethrows a failed file operation as `node:fs` would. */
function failAsNode(error: unknown, operation: FileOperation, path: string): never {
  if (!SandkeepError.isInstance(error) || !/^E[A-Z]+$/.test(error.code)) throw error
  const { code, message } = error
  const syscall = SYSCALLS[operation]
  const text = `${code}: ${message.charAt(0).toLowerCase()}${message.slice(1)}, ${syscall} '${path}'`
  throw Object.assign(new Error(text), { code, syscall, path })
}

async function compare(cwd: string, send: Send, operation: 'changes' | 'diff', folder: string): ReturnType<Send> {
  return send(operation, toPath(folder, cwd, 'The folder')).catch((error) => failAsNode(error, operation, folder))
}

/** `sandbox.changes`. */
export async function listChanges(cwd: string, send: Send, folder: string): Promise<FileChange[]> {
  return JSON.parse((await compare(cwd, send, 'changes', folder)).json) as ChangedFile[]
}

/** `sandbox.diff`. */
export async function writePatch(cwd: string, send: Send, folder: string): Promise<string> {
  return (await compare(cwd, send, 'diff', folder)).bytes.toString()
}

/** Builds `sandbox.fs` on a way to send operations to the host. */
export function createFiles(cwd: string, send: Send): SandboxFiles {
  async function request(...[operation, path, ...rest]: Parameters<Send>): ReturnType<Send> {
    if (typeof path !== 'string') throw invalidOption(`A path must be a string, not ${show(path)}.`)
    const absolute = path === '' || path.startsWith('/') ? path : `${cwd}/${path}`
    return send(operation, absolute, ...rest).catch((error) => failAsNode(error, operation, path))
  }

  async function readdir(
    path: string,
    options: { recursive?: boolean; withFileTypes?: boolean } = {},
  ): Promise<unknown[]> {
    checkKeys(options, ['recursive', 'withFileTypes'], 'the options')
    const found = []
    const folders = ['']
    for (const folder of folders) {
      const parentPath = folder === '' ? path : posix.join(path, folder)
      const entries = JSON.parse((await request('list', parentPath)).json) as ListedEntry[]
      for (const { name, kind } of entries) {
        found.push(options.withFileTypes ? { name, parentPath, ...fileType(kind) } : posix.join(folder, name))
        if (options.recursive && kind === 'directory') folders.push(posix.join(folder, name))
      }
    }
    return found
  }

  async function readFile(path: string, options?: Parameters<typeof encodingOf>[0]): Promise<Buffer | string> {
    const encoding = encodingOf(options)
    const { bytes } = await request('read', path)
    return encoding ? bytes.toString(encoding) : bytes
  }

  return {
    readFile: readFile as SandboxFiles['readFile'],
    readdir: readdir as SandboxFiles['readdir'],

    async writeFile(path, data, options) {
      await request('write', path, toBytes(data, 'The data', encodingOf(options)))
    },

    async stat(path) {
      const { kind, size, mode, modifiedMs: mtimeMs } = JSON.parse((await request('stat', path)).json) as EntryStats
      return { size, mode: mode | TYPE_BITS[kind], mtimeMs, mtime: new Date(mtimeMs), ...fileType(kind) }
    },

    async chmod(path, mode) {
      await request('chmod', path, undefined, toMode(mode, 'The mode'))
    },

    async mkdir(path, options = {}) {
      checkKeys(options, ['recursive'], 'the options')
      await request(options.recursive ? 'makeDirs' : 'makeDir', path)
    },

    async rm(path, options = {}) {
      checkKeys(options, ['recursive', 'force'], 'the options')
      await request(options.recursive ? 'removeAll' : 'remove', path).catch((error: NodeJS.ErrnoException) => {
        if (!options.force || error.code !== 'ENOENT') throw error
      })
    },
  }
}
