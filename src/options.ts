// The options of a sandbox that are not the gate's.

import { resolve } from 'node:path'
import { invalidOption } from './errors'
import type { Gate } from './gate/gate'
import type { DelegateGateOptions, GateOptions, Tools } from './gate/options'
import { DEFAULT_LIMITS, resolveLimits, type Limits } from './limits'
import type { DefaultLabel } from './policy/capability-types'
import { checkOptional, checkRecord, show, toBytes, toPath } from './validate'

/** What scripts find in a sandbox, and what they may use. */
export interface EnvironmentOptions {
  /** Files to start with, by path. A relative path starts at `cwd`. */
  files?: Record<string, string | Uint8Array | ArrayBuffer>
  /** Host folders to show, by their path in the sandbox. They are read lazily, and changes never reach them. */
  mounts?: Record<string, string>
  /** Where scripts may change files. Default: `/workspace`, `/tmp` and the mounts. */
  writable?: readonly string[]
  /** The working directory, which is created. Default `/workspace`. */
  cwd?: string
  /** The environment variables. None of the host's are passed on. */
  env?: Record<string, string>
  /** The limits that differ from the defaults. */
  limits?: Partial<Limits>
  /** Keep a journal of everything, for `recording()`. */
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
> = DelegateGateOptions<T, Label, Inherited> & EnvironmentOptions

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

export const ENVIRONMENT_OPTIONS = ['files', 'mounts', 'writable', 'cwd', 'env', 'limits', 'record'] as const

/** The checked form of {@link EnvironmentOptions}. Snapshots store it as JSON. */
export interface Environment {
  cwd: string
  env: [string, string][]
  mounts: [string, string][]
  /** Absent for the default. */
  writable?: string[] | undefined
  limits: Readonly<Limits>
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

/** Checks the options that were given, and takes the others from `base`. */
export function resolveEnvironment(options: EnvironmentOptions, base: Environment): Environment {
  checkOptional(options.record, 'boolean', 'record')
  const cwd = options.cwd === undefined ? base.cwd : toPath(options.cwd, DEFAULT_ENVIRONMENT.cwd, 'cwd')
  const environment = {
    ...base,
    cwd,
    limits: resolveLimits(options.limits, base.limits),
    record: options.record ?? false,
  }
  if (options.env !== undefined) {
    environment.env = textEntries(options.env, 'env')
    const bad = environment.env.find(([name, value]) => !/^[^=]+$/.test(name) || (name + value).includes('\0'))
    if (bad) throw invalidOption(`env[${show(bad[0])}] is not a valid environment variable.`)
  }
  if (options.mounts !== undefined) {
    environment.mounts = textEntries(options.mounts, 'mounts').map(([path, folder]) => {
      // An empty string, as from an unset variable, would resolve to the application's own folder.
      if (folder === '') throw invalidOption(`mounts[${show(path)}] must name a folder.`)
      return [toPath(path, cwd, 'A key of mounts'), resolve(folder)]
    })
  }
  if (options.writable !== undefined) {
    if (!Array.isArray(options.writable))
      throw invalidOption(`writable must be an array of paths, not ${show(options.writable)}.`)
    environment.writable = options.writable.map((path) => toPath(path, cwd, 'An entry of writable'))
  }
  return environment
}

/** Where scripts may change files. */
export function writablePaths({ writable, mounts }: Environment): string[] {
  return writable ?? ['/workspace', '/tmp', ...mounts.map(([path]) => path)]
}

/** The paths and the contents of the starting files. */
export function resolveFiles({ files = {} }: EnvironmentOptions, cwd: string): [string[], Uint8Array[]] {
  checkRecord(files, 'files')
  return [
    Object.keys(files).map((path) => toPath(path, cwd, 'A key of files')),
    Object.entries(files).map(([path, content]) => toBytes(content, `files[${show(path)}]`)),
  ]
}

const MIN_KEY_LENGTH = 32

/** Checks a snapshot's key, and never shows it. */
export function resolveKey(key: unknown): Uint8Array {
  const length = typeof key === 'string' ? key.length : ArrayBuffer.isView(key) ? key.byteLength : 0
  if (length < MIN_KEY_LENGTH) throw invalidOption(`key must be a string or bytes, at least ${MIN_KEY_LENGTH} long.`)
  return toBytes(key, 'key')
}

/** The host's `Config`, as JSON. */
export function hostConfig(environment: Environment, gate: Gate): string {
  const { cwd, env, mounts, limits, record } = environment
  return JSON.stringify({
    setup: { tools: gate.toolNames, has_handler: gate.hasHandler, env, cwd },
    storageBytes: limits.storageBytes,
    writable: writablePaths(environment),
    mounts,
    features: { records: record, mayPause: gate.mayPause, reportsChanges: gate.audit !== undefined },
  })
}
