// The connection to one server, by its kind.

import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { deserializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { ServerConfig } from './config'

/** Servers send a result twice, as text and as a structure, so this leaves room for any that a script can take. */
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024

/** A message past {@link MAX_MESSAGE_BYTES}. */
export class MessageTooLarge extends Error {}

/** Splits a stream into messages. The SDK's own buffer copies all that it holds for each chunk, in quadratic time. */
class LineBuffer {
  readonly #lines: Buffer[] = []
  #chunks: Buffer[] = []
  #bytes = 0

  append(chunk: Buffer): void {
    let rest = chunk
    for (let end = rest.indexOf('\n'); end >= 0; end = rest.indexOf('\n')) {
      this.#lines.push(Buffer.concat([...this.#chunks, rest.subarray(0, end)]))
      this.clear()
      rest = rest.subarray(end + 1)
    }
    this.#chunks.push(rest)
    this.#bytes += rest.length
    if (this.#bytes <= MAX_MESSAGE_BYTES) return
    this.clear()
    throw new MessageTooLarge(`it sent a message of over ${MAX_MESSAGE_BYTES} bytes`)
  }

  readMessage(): unknown {
    const line = this.#lines.shift()
    return line ? deserializeMessage(line.toString()) : null
  }

  clear(): void {
    this.#chunks = []
    this.#bytes = 0
  }
}

/** A transport that has not been started. */
export function transportFor({ type, command, args, env, cwd, url, headers }: ServerConfig): Transport {
  if (command) {
    const transport = new StdioClientTransport({ command, args, env, cwd, maxBufferSize: MAX_MESSAGE_BYTES })
    Reflect.set(transport, '_readBuffer', new LineBuffer())
    return transport
  }
  if (!url) throw new Error('it has neither a command nor a url')
  return new (type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), {
    requestInit: { headers },
  })
}
