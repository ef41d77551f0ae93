// The download of the sandbox's WebAssembly.

import { signal } from '@preact/signals'
import { load } from 'sandkeep/web'
import { messageOf } from './text'

export type Download =
  | { state: 'loading'; loadedBytes: number; totalBytes: number }
  | { state: 'ready' }
  | { state: 'failed'; message: string }

export const progress = signal<Download>({ state: 'loading', loadedBytes: 0, totalBytes: 0 })

let attempt: Promise<void> | undefined

async function tryDownload(): Promise<void> {
  progress.value = { state: 'loading', loadedBytes: 0, totalBytes: 0 }
  try {
    await load({ onProgress: (bytes) => (progress.value = { state: 'loading', ...bytes }) })
    progress.value = { state: 'ready' }
  } catch (error) {
    attempt = undefined
    progress.value = { state: 'failed', message: messageOf(error) }
    throw error
  }
}

/** Resolves once sandboxes can be made. After a failure, the next call tries again. */
export const download = (): Promise<void> => (attempt ??= tryDownload())
