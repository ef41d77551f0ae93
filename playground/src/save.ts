const KEEP_URL_MS = 60_000

/** Hands bytes to the browser as a download. Their type keeps it from ever showing them as a page. */
export function save(name: string, bytes: Uint8Array): void {
  const link = document.createElement('a')
  link.href = URL.createObjectURL(new Blob([bytes as BlobPart], { type: 'application/octet-stream' }))
  link.download = name
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_URL_MS)
}
