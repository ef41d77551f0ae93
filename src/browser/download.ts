// Fetches a module and compiles it as it arrives. It is shipped in gzip, since many static hosts compress nothing
// that is not text, and is not named .gz, since others would then undo that.

import { SandkeepError } from '../errors'

const FIX =
  "The page's origin must serve the files of @sandkeep/wasm/dist as they are. If your bundler does not carry them " +
  'along, copy them and call load({ baseUrl }).'

/** Rejects unless the file has `size` bytes, as one from another release or a server's fallback page would not. */
export async function download(
  url: URL,
  size: number,
  onBytes: (count: number) => void,
  signal: AbortSignal,
): Promise<WebAssembly.Module> {
  let received = 0
  const counter = new TransformStream<Uint8Array<ArrayBuffer>, BufferSource>({
    transform(chunk, stream) {
      received += chunk.length
      onBytes(chunk.length)
      stream.enqueue(chunk)
    },
  })
  const failure = (problem: string, cause?: unknown): SandkeepError =>
    new SandkeepError('UNSUPPORTED_PLATFORM', `sandkeep/web cannot load ${url}: ${problem}`, { cause })

  const response = await fetch(url, { signal }).catch((cause: Error) => {
    throw failure(`${cause.message}.`, cause)
  })
  if (!response.ok || !response.body) throw failure(`the server answered ${response.status}. ${FIX}`)
  if (response.headers.get('content-type')?.startsWith('text/html')) throw failure(`the server sent a page. ${FIX}`)

  const bytes = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream('gzip'))
  const headers = { 'content-type': 'application/wasm' }
  const module = await WebAssembly.compileStreaming(new Response(bytes, { headers })).catch((cause: Error) => {
    throw failure(cause.message, cause)
  })
  if (received !== size) throw failure(`it is from another release. ${FIX}`)
  return module
}
