// `sandkeep/web`. In a browser it runs on the portable host, which has to be downloaded first. On Node it is `sandkeep`.

import {
  checkKeys,
  checkOptional,
  createSandbox as create,
  invalidOption,
  loadHost,
  replay as replayLoaded,
  restoreSandbox as restore,
  show,
  timeline as timelineLoaded,
} from './core'
import type { DefaultLabel, RestoreOptions, RunResult, Sandbox, SandboxOptions, TimelineEvent, Tools } from './index'

export type * from './index'
export {
  allOf,
  anyOf,
  attenuateToken,
  createMemoryStore,
  DEFAULT_LIMITS,
  generateKeyPair,
  mintToken,
  param,
  processStats,
  SandkeepError,
  setProcessLimits,
  tokenIds,
  tool,
} from './core'

/** How far the download has come. */
export interface LoadProgress {
  loadedBytes: number
  totalBytes: number
}

/** The options of {@link load}. */
export interface LoadOptions {
  /** Told how far the download has come, again and again until it is complete. */
  onProgress?: (progress: LoadProgress) => void
  /** Where the page's own origin serves the files of `@sandkeep/wasm/dist`, if the bundler does not carry them along. */
  baseUrl?: string | URL
}

/**
 * Downloads and compiles what sandboxes need, once. The other async functions do that by themselves: call this to start
 * early, or to show progress. After a failure the next call tries again.
 */
export async function load(options: LoadOptions = {}): Promise<void> {
  checkKeys(options, ['onProgress', 'baseUrl'], 'the options of load')
  const { onProgress, baseUrl } = options as LoadOptions
  checkOptional(onProgress, 'function', 'onProgress')
  if (baseUrl !== undefined && typeof baseUrl !== 'string' && !(baseUrl instanceof URL)) {
    throw invalidOption(`baseUrl must be a string or a URL, not ${show(baseUrl)}.`)
  }
  await loadHost(options)
}

/** Creates a sandbox, whose scripts run in a worker. An unknown or malformed option rejects. */
export async function createSandbox<const T extends Tools = Tools, const Label extends string = DefaultLabel<T>>(
  options: SandboxOptions<T, Label> = {},
): Promise<Sandbox<T, Label>> {
  await load()
  return create<T, Label>(options)
}

/** Opens a snapshot, also one that was made on Node. The bytes can only narrow what the options grant. */
export async function restoreSandbox<const T extends Tools = Tools, const Label extends string = DefaultLabel<T>>(
  bytes: Uint8Array,
  options: RestoreOptions<T, Label>,
): Promise<Sandbox<T, Label>> {
  await load()
  return restore<T, Label>(bytes, options)
}

/** Runs a recording's scripts again with no tool, and resolves to what each `run` and `resume` resolved to. */
export async function replay(recording: Uint8Array): Promise<RunResult[]> {
  await load()
  return replayLoaded(recording)
}

/** Lists a recording's runs, calls and decisions in order, without running anything. */
export async function timeline(recording: Uint8Array): Promise<TimelineEvent[]> {
  await load()
  return timelineLoaded(recording)
}
