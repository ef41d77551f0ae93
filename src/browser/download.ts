// Fetches a module, and decompresses it as it arrives. Many static hosts compress nothing but text, so it is shipped
// compressed. gzip, which browsers could undo themselves, would make it a third larger than zstd does.

import { Decompress } from 'fzstd'
import { SandkeepError } from '../errors'
import { endOfTurn, isOverdue } from '../values/steps'

const FIX =
  "The page's origin must serve the files of @sandkeep/wasm/dist as they are. If your bundler does not carry them " +
  'along, copy them and call load({ baseUrl }). Before Vite 8, list both packages in optimizeDeps.exclude.'

/** How much is decompressed at once: a few milliseconds' worth. */
const PIECE_BYTES = 64 * 1024

type Bytes = Uint8Array<ArrayBuffer>

/** Gives `onChunk` each part of a body, decompressed, and `onBytes` how much of the body has been read for that. */
async function decompress(
  body: ReadableStream<Bytes>,
  onChunk: (chunk: Bytes) => void,
  onBytes: (count: number) => void,
): Promise<void> {
  const decoder = new Decompress((chunk) => onChunk(chunk as Bytes))
  const reader = body.getReader()
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    for (let start = 0; start < read.value.length; start += PIECE_BYTES) {
      const piece = read.value.subarray(start, start + PIECE_BYTES)
      decoder.push(piece)
      onBytes(piece.length)
      if (isOverdue()) await endOfTurn()
    }
  }
  decoder.push(new Uint8Array(), true)
}

/** Rejects unless the file has `size` bytes, as one from another release would not. */
export async function download(
  url: URL,
  size: number,
  onBytes: (count: number) => void,
  signal: AbortSignal,
): Promise<WebAssembly.Module> {
  const failure = (problem: string, cause?: unknown): SandkeepError =>
    new SandkeepError('UNSUPPORTED_PLATFORM', `sandkeep/web cannot load ${url}: ${problem}`, { cause })
  const failing =
    (advice: string) =>
    (cause: Error): never => {
      throw failure(`${cause.message.replace(/\.$/, '')}. ${advice}`.trim(), cause)
    }

  const response = await fetch(url, { signal }).catch(failing(''))
  if (!response.ok || !response.body) throw failure(`the server answered ${response.status}. ${FIX}`)
  if (response.headers.get('content-type')?.startsWith('text/html')) throw failure(`the server sent a page. ${FIX}`)

  const chunks: Bytes[] = []
  let received = 0
  function count(bytes: number): void {
    signal.throwIfAborted()
    received += bytes
    onBytes(bytes)
  }
  await decompress(response.body, (chunk) => chunks.push(chunk), count).catch(failing(FIX))
  if (received !== size) throw failure(`it is from another release. ${FIX}`)
  return WebAssembly.compile(Buffer.concat(chunks)).catch(failing(''))
}
