// Answers the host's questions about a source, from the application's functions.

import { clearTimeout, setTimeout } from 'node:timers'
import { messageOf } from './failure'
import { native, type NativeSourceLine } from './native'
import type { ListedEntry, SourceErrorCode, SourceQuestion, SourceReply, SourceRequest } from './native-types'
import type { MountSource, SourceStats } from './sources'
import { show, toBytes } from './validate'

/** An operation of a sandbox, which may wait for a source. */
interface Waiter {
  signal?: AbortSignal
  timeoutMs: number
}

const CALL_TIMEOUT_MS = 30_000
const CONCURRENT_STATS = 32
const MAX_KEPT_STATS = 100_000

/** A script may try a failing source without end. */
const MAX_WARNINGS = 10

/** Scripts read a file piece by piece, so the last few are kept whatever their size. */
const MIN_KEPT_FILES = 8
const MAX_KEPT_BYTES = 64 * 1024 * 1024

/** The errors of a source that a script is told as they are. Any other is `EIO`, with a warning. */
const ERROR_CODES: readonly SourceErrorCode[] = ['ENOENT', 'ENOTDIR', 'EACCES', 'ENOSPC', 'ECANCELED']
const CANCELED: SourceReply = { type: 'failed', code: 'ECANCELED' }

const fileError = (code: string): Error => Object.assign(new Error(code), { code })

function within<Result>(timeoutMs: number, work: () => Result | PromiseLike<Result>): Promise<Result> {
  let timer: NodeJS.Timeout
  return new Promise<Result>((resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`it gave no answer in ${timeoutMs} ms`)), timeoutMs).unref()
    Promise.resolve(work()).then(resolve, reject)
  }).finally(() => clearTimeout(timer))
}

function checkStats(stats: SourceStats | null | undefined): SourceStats | undefined {
  if (stats === undefined || stats === null) return undefined
  const { type, size } = stats
  if (type === 'directory') return { type, size: 4096 }
  if (type === 'file' && Number.isSafeInteger(size) && (size as number) >= 0) return { type, size }
  throw new TypeError(`stat must give { type: 'file', size }, { type: 'directory' } or undefined, not ${show(stats)}`)
}

/** Answers the host's questions for a sandbox and its forks. What it has read is kept until they are all at rest. */
export class SourceReader {
  readonly line: NativeSourceLine
  readonly sources: ReadonlyMap<string, MountSource>
  readonly #maxFileBytes: number
  readonly #waiters = new Set<Waiter>()
  readonly #unanswered = new Set<number>()
  readonly #stats = new Map<string, SourceStats | undefined>()
  /** The least recently read come first. */
  readonly #contents = new Map<string, Uint8Array>()
  #keptBytes = 0
  #warningCount = 0

  constructor(sources: ReadonlyMap<string, MountSource>, maxFileBytes: number) {
    this.sources = sources
    this.#maxFileBytes = maxFileBytes
    this.line = new (native().SourceLine)(SourceReader.#listener(new WeakRef(this)))
  }

  /** The addon holds this for good. Were its hold strong, a source that refers to its sandbox would keep that alive. */
  static #listener(weak: WeakRef<SourceReader>): (question: string) => void {
    return (question) => {
      const reader = weak.deref()
      if (reader) void reader.#serve(question)
    }
  }

  async during<Result>(waiter: Waiter, work: () => Promise<Result>): Promise<Result> {
    const giveUp = (): void => {
      if (!this.#isWanted()) for (const id of this.#unanswered) this.#reply(id, CANCELED)
    }
    if (this.#waiters.size === 0) this.#forget()
    this.#waiters.add(waiter)
    waiter.signal?.addEventListener('abort', giveUp)
    try {
      return await work()
    } finally {
      waiter.signal?.removeEventListener('abort', giveUp)
      this.#waiters.delete(waiter)
      if (this.#waiters.size === 0) this.#forget()
      giveUp()
    }
  }

  #forget(): void {
    this.#stats.clear()
    this.#contents.clear()
    this.#keptBytes = 0
    this.#warningCount = 0
  }

  /** With no waiter at all, the question is that of a sandbox which is being created. */
  #isWanted(): boolean {
    return this.#waiters.size === 0 || [...this.#waiters].some(({ signal }) => !signal?.aborted)
  }

  async #serve(question: string): Promise<void> {
    const { id, mount, path, request } = JSON.parse(question) as SourceQuestion
    if (!this.#isWanted()) return this.#reply(id, CANCELED)
    const timeouts = [...this.#waiters].map(({ timeoutMs }) => timeoutMs)
    const timeoutMs = Math.min(Math.max(0, ...timeouts) || CALL_TIMEOUT_MS, 2 ** 31 - 1)
    this.#unanswered.add(id)
    try {
      const answer = await within(timeoutMs, () => this.#answer(id, mount, path, request))
      if (answer instanceof Uint8Array) this.line.answerBytes(id, answer)
      else this.#reply(id, answer)
    } catch (error) {
      const code = ERROR_CODES.find((known) => known === (error as { code?: unknown } | null)?.code)
      this.#reply(id, { type: 'failed', code: code ?? 'EIO' })
      const warning = `The source at ${mount} failed for ${show(path)}: ${messageOf(error)}`
      if (!code && ++this.#warningCount <= MAX_WARNINGS) process.emitWarning(warning, 'SandkeepWarning')
    } finally {
      this.#unanswered.delete(id)
    }
  }

  #reply(id: number, reply: SourceReply): void {
    this.line.answer(id, JSON.stringify(reply))
  }

  async #answer(id: number, mount: string, path: string, request: SourceRequest): Promise<SourceReply | Uint8Array> {
    if (request.type === 'list') return { type: 'entries', entries: await this.#list(id, mount, path) }
    const stats = await this.#stat(mount, path)
    if (!stats || request.type === 'readLink') throw fileError('ENOENT')
    const { type, size = 0 } = stats
    if (request.type === 'stat') return { type, size }
    if (size > this.#maxFileBytes) throw fileError('ENOSPC')
    const { offset, length } = request
    return (await this.#read(mount, path)).subarray(offset, offset + length)
  }

  #call<Result>(mount: string, call: (source: MountSource) => Result | PromiseLike<Result>): Promise<Result> {
    return within(CALL_TIMEOUT_MS, () => call(this.sources.get(mount) as MountSource))
  }

  async #stat(mount: string, path: string): Promise<SourceStats | undefined> {
    if (path === '') return checkStats({ type: 'directory' })
    const key = `${mount}\0${path}`
    if (this.#stats.has(key)) return this.#stats.get(key)
    const stats = checkStats(await this.#call(mount, (source) => source.stat(path)))
    if (this.#stats.size >= MAX_KEPT_STATS) this.#stats.clear()
    this.#stats.set(key, stats)
    return stats
  }

  async #list(id: number, mount: string, path: string): Promise<ListedEntry[]> {
    const names: unknown = await this.#call(mount, (source) => source.readdir(path))
    if (!Array.isArray(names) || names.some((name) => typeof name !== 'string' || /^\.{0,2}$|[/\0]/.test(name))) {
      throw new TypeError(`readdir must give an array of names, without slashes, not ${show(names)}`)
    }
    const entries: ListedEntry[] = []
    const queue = (names as string[]).values()
    const work = async (): Promise<void> => {
      for (const name of queue) {
        if (!this.#unanswered.has(id) || !this.#isWanted()) throw fileError('ECANCELED')
        const stats = await this.#stat(mount, path === '' ? name : `${path}/${name}`)
        if (stats) entries.push({ name: name.toWellFormed(), kind: stats.type })
      }
    }
    await Promise.all(Array.from({ length: CONCURRENT_STATS }, work))
    return entries
  }

  async #read(mount: string, path: string): Promise<Uint8Array> {
    const key = `${mount}\0${path}`
    const bytes =
      this.#contents.get(key) ??
      toBytes(await this.#call(mount, (source) => source.readFile(path)), "readFile's result")
    this.#drop(key)
    this.#contents.set(key, bytes)
    this.#keptBytes += bytes.length
    for (const oldest of this.#contents.keys()) {
      if (this.#keptBytes <= MAX_KEPT_BYTES || this.#contents.size <= MIN_KEPT_FILES) break
      this.#drop(oldest)
    }
    // A size that was counted in characters would cut the file short.
    this.#stats.set(key, { type: 'file', size: bytes.length })
    return bytes
  }

  #drop(key: string): void {
    this.#keptBytes -= this.#contents.get(key)?.length ?? 0
    this.#contents.delete(key)
  }
}
