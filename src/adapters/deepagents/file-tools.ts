// The file operations of a backend.

import { isUtf8 } from 'node:buffer'
import { posix } from 'node:path'
import type { RunResult } from '../../result'
import { fileScript, type FileScript } from './file-scripts'
import type { OrError, SandboxBackend, TransferError } from './protocol'

/** Runs a script in the sandbox of the current conversation. */
export type RunScript = (code: string, stdin: string | Uint8Array | undefined) => Promise<RunResult>

type Answer<Result> = OrError<Result> & { code?: string }

/** What a model can be shown as it is. */
const MEDIA_TYPES = new Map([
  ['.gif', 'image/gif'],
  ['.jpeg', 'image/jpeg'],
  ['.jpg', 'image/jpeg'],
  ['.pdf', 'application/pdf'],
  ['.png', 'image/png'],
  ['.webp', 'image/webp'],
])

const TRANSFER_ERRORS = new Map<unknown, TransferError>([
  ['ENOENT', 'file_not_found'],
  ['EACCES', 'permission_denied'],
  ['EISDIR', 'is_directory'],
])

/** deepagents refuses to show a model more. */
const MAX_MEDIA_BYTES = 10 * 1024 * 1024
const MAX_DOWNLOAD_BYTES = 32 * 1024 * 1024
const MAX_FOUND = 10_000

const mediaTypeOf = (path: string): string | undefined => MEDIA_TYPES.get(posix.extname(path).toLowerCase())

function transferError({ error, code }: Answer<object>): TransferError | null {
  return error === undefined ? null : (TRANSFER_ERRORS.get(code) ?? 'invalid_path')
}

/** The file operations, over a way to run scripts. */
export function fileTools(run: RunScript): Omit<SandboxBackend, 'id' | 'description' | 'execute'> {
  async function ask<Result>(name: FileScript, request: object, stdin?: string | Uint8Array): Promise<Answer<Result>> {
    const { status, value, output } = await run(fileScript(name, request), stdin)
    return (status === 'ok' ? value : { error: output }) as Answer<Result>
  }

  const readBytes = (path: string, maxBytes: number): Promise<Answer<{ base64: string; modified_at: string }>> =>
    ask('readBytes', { path, maxBytes })

  return {
    ls: (path) => ask('ls', { path }),
    write: (path, content) => ask('write', { path }, content),
    edit: (path, before, after, replaceAll) => ask('edit', { path, replaceAll }, JSON.stringify([before, after])),
    delete: (path) => ask('delete', { path }),
    glob: (pattern, path) => ask('glob', { pattern, path, maxCount: MAX_FOUND }),
    grep: (pattern, path, glob, maxCount) => ask('grep', { pattern, path, glob, maxCount: maxCount ?? MAX_FOUND }),

    async read(path, offset = 0, limit = 500) {
      const mimeType = mediaTypeOf(path)
      if (!mimeType) return { mimeType: 'text/plain', ...(await ask<object>('read', { path, offset, limit })) }
      const { base64, error } = await readBytes(path, MAX_MEDIA_BYTES)
      return base64 === undefined ? { error } : { content: Buffer.from(base64, 'base64'), mimeType }
    },

    async readRaw(path) {
      const { base64, modified_at = '', error } = await readBytes(path, MAX_DOWNLOAD_BYTES)
      if (base64 === undefined) return { error }
      const bytes = Buffer.from(base64, 'base64')
      const mimeType = mediaTypeOf(path) ?? (isUtf8(bytes) ? 'text/plain' : 'application/octet-stream')
      const content = mimeType === 'text/plain' ? bytes.toString() : bytes
      return { data: { content, mimeType, created_at: modified_at, modified_at } }
    },

    async uploadFiles(files) {
      const results = []
      for (const [path, bytes] of files)
        results.push({ path, error: transferError(await ask('write', { path }, bytes)) })
      return results
    },

    async downloadFiles(paths) {
      const results = []
      for (const path of paths) {
        const answer = await readBytes(path, MAX_DOWNLOAD_BYTES)
        const content = answer.base64 === undefined ? null : Buffer.from(answer.base64, 'base64')
        results.push({ path, content, error: transferError(answer) })
      }
      return results
    },
  }
}
