// The host of a browser, in place of `../host.ts`. Bundlers carry a file along only if its URL is written out whole.

import { SandkeepError } from '../errors'
import type { Addon } from '../native'
import { webAddon } from '../portable/addon-web'
import { show } from '../validate'
import type { LoadOptions, LoadProgress } from '../web'
import { download } from './download'

/** What a device is taken to have where the browser does not tell. */
const ASSUMED_GIB = 4

let host: Addon | undefined
let loading: Promise<void> | undefined
const watchers = new Set<(progress: LoadProgress) => void>()

function report(progress: LoadProgress): void {
  // A listener that throws is reported like any of the page's, and the download goes on.
  for (const watcher of watchers) queueMicrotask(() => watcher({ ...progress }))
}

function locate(baseUrl: LoadOptions['baseUrl']): { guest: URL; host: URL; startWorker(): Worker } {
  if (baseUrl === undefined) {
    return {
      guest: new URL('./guest.bin', import.meta.url),
      host: new URL('./host.bin', import.meta.url),
      startWorker: () => new Worker(new URL('./web-worker.js', import.meta.url), { type: 'module' }),
    }
  }
  const folder = new URL(String(baseUrl).replace(/\/?$/, '/'), globalThis.document?.baseURI ?? location.href)
  return {
    guest: new URL('guest.bin', folder),
    host: new URL('host.bin', folder),
    startWorker: () => new Worker(new URL('web-worker.js', folder), { type: 'module' }),
  }
}

async function start(baseUrl: LoadOptions['baseUrl']): Promise<void> {
  const lacking = ['WebAssembly', 'Worker'].find((name) => !(name in globalThis))
  if (lacking) throw new SandkeepError('UNSUPPORTED_PLATFORM', `sandkeep/web needs ${lacking}, which is missing here.`)

  const { bytes, guestBuild } = PORTABLE_BUILD
  const files = locate(baseUrl)
  const progress = { loadedBytes: 0, totalBytes: bytes.guest + bytes.host }
  const onBytes = (count: number): void => {
    progress.loadedBytes += count
    report(progress)
  }
  report(progress)
  const controller = new AbortController()
  const [hostModule, guestModule] = await Promise.all([
    download(files.host, bytes.host, onBytes, controller.signal),
    download(files.guest, bytes.guest, onBytes, controller.signal),
  ]).finally(() => controller.abort())

  const modules = { host: hostModule, guest: async () => guestModule, guestBuild: () => guestBuild }
  host = webAddon(modules, files.startWorker)
  const { deviceMemory = ASSUMED_GIB } = navigator as { deviceMemory?: number }
  host.limitMemoryByDefault((deviceMemory * 2 ** 30) / 2)
}

/** Downloads the host, unless that is done or under way. */
export function loadHost({ onProgress, baseUrl }: LoadOptions): Promise<void> {
  if (onProgress && !host) watchers.add(onProgress)
  return (loading ??= start(baseUrl).finally(() => {
    watchers.clear()
    if (!host) loading = undefined
  }))
}

/** The host, once it has been loaded. */
export function openHost(): Addon {
  if (host) return host
  throw new SandkeepError(
    'INVALID_STATE',
    'sandkeep/web has not been loaded yet. Await load() or createSandbox() first.',
  )
}

/** Refuses to mount a folder. */
export function hostFolder(path: string): string {
  const fix = 'Pass its files in `files`, or mount a source with stat, readdir and readFile.'
  throw new SandkeepError('UNSUPPORTED_PLATFORM', `A browser cannot mount the host folder ${show(path)}. ${fix}`)
}
