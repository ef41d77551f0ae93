// The shape that deepagents asks of a sandbox backend, so that our types do not need its own.

/** Any result may be an error for the model instead. */
export type OrError<Result> = Partial<Result> & { error?: string }

/** A file or a directory. A directory's path ends in a slash. */
export interface FileInfo {
  path: string
  is_dir?: boolean
  size?: number
  modified_at?: string
}

/** Some lines of a text, or the bytes of an image or a PDF. */
export interface FileContent {
  content: string | Uint8Array
  mimeType: string
  totalLines: number
  startLine: number
  endLine: number
  nextOffset: number
}

/** A whole file. */
export interface FileData {
  content: string | Uint8Array
  mimeType: string
  created_at: string
  modified_at: string
}

/** Why a file could not be uploaded or downloaded. */
export type TransferError = 'file_not_found' | 'permission_denied' | 'is_directory' | 'invalid_path'

/** A sandbox as the `backend` of `createDeepAgent`. */
export interface SandboxBackend {
  readonly id: string
  /** What the model should know of the shell and its tools, for the `systemPrompt`. */
  readonly description: string
  execute(command: string): Promise<{ output: string; exitCode: number; truncated: boolean }>
  ls(path: string): Promise<OrError<{ files: FileInfo[] }>>
  read(path: string, offset?: number, limit?: number): Promise<OrError<FileContent>>
  readRaw(path: string): Promise<OrError<{ data: FileData }>>
  write(path: string, content: string): Promise<OrError<{ path: string }>>
  edit(
    path: string,
    oldString: string,
    newString: string,
    replaceAll?: boolean,
  ): Promise<OrError<{ path: string; occurrences: number }>>
  delete(path: string): Promise<OrError<{ path: string }>>
  glob(pattern: string, path?: string): Promise<OrError<{ files: FileInfo[]; truncated: boolean }>>
  grep(
    pattern: string,
    path?: string | null,
    glob?: string | null,
    maxCount?: number | null,
  ): Promise<OrError<{ matches: { path: string; line: number; text: string }[]; truncated: boolean }>>
  uploadFiles(files: [string, Uint8Array][]): Promise<{ path: string; error: TransferError | null }[]>
  downloadFiles(paths: string[]): Promise<{ path: string; content: Uint8Array | null; error: TransferError | null }[]>
}
