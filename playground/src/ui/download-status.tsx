import type { VNode } from 'preact'
import { download, progress } from '../download'
import { formatBytes } from '../text'

/** How far the sandbox has been downloaded. */
export function DownloadStatus(): VNode {
  const now = progress.value
  if (now.state !== 'loading') {
    return (
      <p class={`download ${now.state}`} role="status">
        {now.state === 'ready' ? 'Ready' : 'Not loaded'}
        {now.state === 'ready' && <span class="wide-only">· nothing leaves this tab</span>}
      </p>
    )
  }
  const { loadedBytes, totalBytes } = now
  const isDownloaded = totalBytes > 0 && loadedBytes >= totalBytes
  return (
    <p class="download loading">
      <span class="wide-only">{isDownloaded ? 'Starting the sandbox' : 'Downloading the sandbox'}</span>
      <progress aria-label="Downloading the sandbox" max={totalBytes || 1} value={loadedBytes} />
      <span class="amount">{formatBytes(loadedBytes)}</span>
    </p>
  )
}

export function DownloadFailure(): VNode | null {
  const now = progress.value
  if (now.state !== 'failed') return null
  return (
    <p class="notice bad banner" role="alert">
      <span>{now.message}</span>
      <button onClick={() => download().catch(() => {})}>Try again</button>
    </p>
  )
}
