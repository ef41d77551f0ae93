// Mounts whose files come from the application's own async functions.

import type { NativeSourceLine } from './native'
import type { Environment } from './options'
import { SourceReader } from './source-reader'

/** What a {@link MountSource} says of a path. */
export interface SourceStats {
  type: 'file' | 'directory'
  /** A file's length in bytes. */
  size?: number
}

/** Files that are read only when a script asks, as from a bucket or a table. Paths start at the mount, which is `''`. */
export interface MountSource {
  /** What is at a path; `undefined` if nothing is. */
  stat(path: string): SourceStats | undefined | PromiseLike<SourceStats | undefined>
  /** The names in a directory. */
  readdir(path: string): readonly string[] | PromiseLike<readonly string[]>
  /** A file's content. */
  readFile(path: string): string | Uint8Array | ArrayBuffer | PromiseLike<string | Uint8Array | ArrayBuffer>
}

function absent(): never {
  throw new Error('the sandbox was restored without it')
}

const ABSENT_SOURCE: MountSource = { stat: absent, readdir: absent, readFile: absent }

/** Whether a value has the methods of a source. */
export function isSource(value: unknown): value is MountSource {
  const { stat, readdir, readFile } = (value ?? {}) as MountSource
  return [stat, readdir, readFile].every((method) => typeof method === 'function')
}

/** A snapshot stores an environment, which therefore holds only the paths of its sources. */
const readers = new WeakMap<Environment, SourceReader>()

/** Connects the environment's source mounts with `sources`. Reading one that is not among them fails. */
export function connectSources(environment: Environment, sources: ReadonlyMap<string, MountSource>): void {
  const paths = environment.sourceMounts ?? []
  if (paths.length === 0) return
  const all = new Map(paths.map((path) => [path, sources.get(path) ?? ABSENT_SOURCE]))
  readers.set(environment, new SourceReader(all, environment.limits.storageBytes))
}

/** The environment's sources by path. */
export function sourcesOf(environment: Environment): ReadonlyMap<string, MountSource> {
  return readers.get(environment)?.sources ?? new Map()
}

/** What the host asks for the environment's sources, if it has any. */
export function lineOf(environment: Environment): NativeSourceLine | undefined {
  return readers.get(environment)?.line
}

/** What to say of each source that `stored` had and `restored` lacks. */
export function lostSources(stored: Environment, restored: Environment): string[] {
  const isPresent = (path: string): boolean =>
    (sourcesOf(restored).get(path) ?? ABSENT_SOURCE) !== ABSENT_SOURCE || restored.mounts.some(([at]) => at === path)
  const lost = (stored.sourceMounts ?? []).filter((path) => !isPresent(path))
  return lost.map((path) => `the source that was mounted at ${path} (pass it in mounts again)`)
}

/** Does an operation that may read sources. Waiting for them ends with `run`, or after its timeout. */
export function withSources<Result>(
  environment: Environment,
  work: () => Promise<Result>,
  run?: { readonly signal: AbortSignal },
  timeoutMs = environment.limits.timeoutMs,
): Promise<Result> {
  const reader = readers.get(environment)
  return reader ? reader.during({ signal: run?.signal, timeoutMs }, work) : work()
}
