// The options of a sandbox that are not the gate's.

import { invalidOption } from './errors'
import type { Gate } from './gate/gate'
import type { DelegateGateOptions, GateOptions, Tools } from './gate/options'
import { hostFolder } from './host'
import { isPlainObject } from './plain-data'
import { DEFAULT_LIMITS, resolveLimits, type Limits } from './limits'
import type { HostConfig } from './native-types'
import type { DefaultLabel } from './policy/capability-types'
import { connectSources, isSource, sourcesOf, type MountSource } from './sources'
import { checkKeys, checkOptional, checkRecord, show, toBytes, toMode, toPath } from './validate'

/** A starting file with its permission bits, such as `0o755` for a command. */
export interface FileWithMode {
  content: string | Uint8Array | ArrayBuffer
  mode?: number
}

/** What scripts find in a sandbox, and what they may use. */
export interface EnvironmentOptions {
  /** Files to start with, by path. A relative path starts at `cwd`. */
  files?: Record<string, string | Uint8Array | ArrayBuffer | FileWithMode>
  /** Your folders or sources to show, by their path in the sandbox. They are read lazily, and changes never reach them. */
  mounts?: Record<string, string | MountSource>
  /** Where scripts may change files. Default: `/workspace`, `/tmp` and the mounts. */
  writable?: readonly string[]
  /** The working directory, which is created. Default `/workspace`. */
  cwd?: string
  /** The environment variables. None of your process's are passed on. */
  env?: Record<string, string>
  /** The limits that differ from the defaults. */
  limits?: Partial<Limits>
  /** Your own text for the model, which `describe()` puts near its start. */
  instructions?: string
  /** Note all that goes into the scripts, for `recording()`. */
  record?: boolean
}

/** The options of `createSandbox`. */
export type SandboxOptions<T extends Tools = Tools, Label extends string = DefaultLabel<T>> = GateOptions<T, Label> &
  EnvironmentOptions

/** The options of `sandbox.delegate`. The limits default to the parent's; nothing else is inherited. */
export type DelegateOptions<
  T extends Tools = Tools,
  Label extends string = DefaultLabel<T>,
  Inherited extends string = never,
> = DelegateGateOptions<T, Label, Inherited> &
  EnvironmentOptions & {
    /** Start with a copy of the parent's files and mounts, and with its `cwd` and `writable`. */
    inheritFiles?: boolean
  }

/** The key of a snapshot: at least 32 bytes or characters, kept secret. */
export interface SnapshotOptions {
  key: string | Uint8Array
}

/** The options of `restoreSandbox`. Tools and grants come from here alone; the rest defaults to the snapshot's. */
export type RestoreOptions<T extends Tools = Tools, Label extends string = DefaultLabel<T>> = Omit<
  SandboxOptions<T, Label>,
  'files'
> &
  SnapshotOptions

export const ENVIRONMENT_OPTIONS = [
  'files',
  'mounts',
  'writable',
  'cwd',
  'env',
  'limits',
  'instructions',
  'record',
] as const

/** The checked form of {@link EnvironmentOptions}. Snapshots store it as JSON. */
export interface Environment {
  cwd: string
  env: [string, string][]
  mounts: [string, string][]
  /** Where sources are mounted. Absent for none. */
  sourceMounts?: string[] | undefined
  /** Absent for the default. */
  writable?: string[] | undefined
  limits: Readonly<Limits>
  instructions?: string | undefined
  /** The starting files, in words for the model. */
  fileList?: string | undefined
  record: boolean
}

export const DEFAULT_ENVIRONMENT: Environment = {
  cwd: '/workspace',
  env: [],
  mounts: [],
  limits: DEFAULT_LIMITS,
  record: false,
}

function textEntries(record: unknown, what: string): [string, string][] {
  checkRecord(record, what)
  return Object.entries(record).map(([key, value]) => {
    if (typeof value !== 'string') throw invalidOption(`${what}[${show(key)}] must be a string, not ${show(value)}.`)
    return [key.toWellFormed(), value.toWellFormed()]
  })
}

/** What is mounted, by absolute path. */
function mountEntries(mounts: unknown, cwd: string): Map<string, string | MountSource> {
  checkRecord(mounts, 'mounts')
  const entries = Object.entries(mounts).map(([path, mounted]) => {
    // An empty string, as from an unset variable, would resolve to the application's own folder.
    if (mounted === '' || !(typeof mounted === 'string' || isSource(mounted))) {
      const expected = 'must name a folder, or be a source with stat, readdir and readFile'
      throw invalidOption(`mounts[${show(path)}] ${expected}, not ${show(mounted)}.`)
    }
    return [toPath(path.toWellFormed(), cwd, 'A key of mounts'), mounted] as const
  })
  return new Map(entries)
}

/** The options of a delegate that inherits its parent's files. */
export function inheritedOptions(options: EnvironmentOptions, parent: Environment): EnvironmentOptions {
  const cwd = toPath(options.cwd ?? parent.cwd, parent.cwd, 'cwd')
  const mounts = [...parent.mounts, ...sourcesOf(parent), ...mountEntries(options.mounts ?? {}, cwd)]
  return { ...options, cwd, writable: options.writable ?? parent.writable, mounts: Object.fromEntries(mounts) }
}

/** Checks the options that were given, and takes the others from `base`. */
export function resolveEnvironment(options: EnvironmentOptions, base: Environment): Environment {
  checkOptional(options.record, 'boolean', 'record')
  checkOptional(options.instructions, 'string', 'instructions')
  const cwd = options.cwd === undefined ? base.cwd : toPath(options.cwd, DEFAULT_ENVIRONMENT.cwd, 'cwd')
  const environment = {
    ...base,
    cwd,
    limits: resolveLimits(options.limits, base.limits),
    instructions: options.instructions?.toWellFormed() ?? base.instructions,
    record: options.record ?? false,
  }
  if (options.env !== undefined) {
    environment.env = textEntries(options.env, 'env')
    const bad = environment.env.find(([name, value]) => !/^[^=]+$/.test(name) || (name + value).includes('\0'))
    if (bad) throw invalidOption(`env[${show(bad[0])}] is not a valid environment variable.`)
  }
  const sources = new Map<string, MountSource>()
  if (options.mounts !== undefined) {
    const folders = new Map<string, string>()
    for (const [path, mounted] of mountEntries(options.mounts, cwd)) {
      if (typeof mounted === 'string') folders.set(path, hostFolder(mounted.toWellFormed()))
      else sources.set(path, mounted)
    }
    environment.mounts = [...folders]
    environment.sourceMounts = sources.size > 0 ? [...sources.keys()] : undefined
  }
  if (options.writable !== undefined) {
    if (!Array.isArray(options.writable))
      throw invalidOption(`writable must be an array of paths, not ${show(options.writable)}.`)
    environment.writable = options.writable.map((path) => toPath(path, cwd, 'An entry of writable'))
  }
  connectSources(environment, sources)
  return environment
}

/** Where folders and sources are mounted. */
export function mountPaths({ mounts, sourceMounts = [] }: Environment): string[] {
  return [...mounts.map(([path]) => path), ...sourceMounts]
}

/** Where scripts may change files. */
export function writablePaths(environment: Environment): string[] {
  return environment.writable ?? ['/workspace', '/tmp', ...mountPaths(environment)]
}

/** The starting files, in the form that the host takes. */
export interface StartingFiles {
  paths: string[]
  contents: Uint8Array[]
  modes: [path: string, mode: number][]
}

/** Checks the starting files. */
export function resolveFiles({ files = {} }: EnvironmentOptions, cwd: string): StartingFiles {
  checkRecord(files, 'files')
  const resolved: StartingFiles = { paths: [], contents: [], modes: [] }
  for (const [key, file] of Object.entries(files)) {
    const [path, what] = [toPath(key, cwd, 'A key of files'), `files[${show(key)}]`]
    const hasParts = isPlainObject(file) && 'content' in file
    if (hasParts) checkKeys(file, ['content', 'mode'], what)
    resolved.paths.push(path)
    resolved.contents.push(toBytes(hasParts ? file.content : file, what))
    if (hasParts && file.mode !== undefined) resolved.modes.push([path, toMode(file.mode, `${what}.mode`)])
  }
  return resolved
}

const MIN_KEY_LENGTH = 32

/** Checks a snapshot's key, and never shows it. */
export function resolveKey(key: unknown): Uint8Array {
  const length = typeof key === 'string' ? key.length : ArrayBuffer.isView(key) ? key.byteLength : 0
  if (length < MIN_KEY_LENGTH) throw invalidOption(`key must be a string or bytes, at least ${MIN_KEY_LENGTH} long.`)
  return toBytes(key, 'key')
}

/** A `HostConfig`, as JSON. `once` holds what matters only as the sandbox is created or restored. */
export function hostConfig(
  environment: Environment,
  gate: Gate,
  once: Pick<StartingFiles, 'modes'> | { lost: string[] },
): string {
  const { cwd, env, mounts, limits, record } = environment
  return JSON.stringify({
    setup: { tools: gate.toolNames, has_handler: gate.hasHandler, env, cwd },
    storageBytes: limits.storageBytes,
    writable: writablePaths(environment),
    mounts,
    sourceMounts: environment.sourceMounts,
    ...once,
    features: { records: record, mayPause: gate.mayPause, reportsChanges: gate.audit !== undefined },
  } satisfies HostConfig)
}
