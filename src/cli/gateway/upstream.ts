// One server behind the gateway. It is started again after it exits, and gets a new session when one expires.

import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SseError } from '@modelcontextprotocol/sdk/client/sse.js'
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import { version } from '../../../package.json'
import type { McpClient } from '../../mcp'
import type { ServerConfig } from './config'
import { MessageTooLarge, transportFor } from './transport'

export const IDENTITY = { name: 'sandkeep', version }

/** Results are not checked against their schemas: a call that took effect would be reported as one that failed. */
const ACCEPT_ALL = { getValidator: () => (data: unknown) => ({ valid: true, data }) }

interface Connection {
  client: Client
  ready: Promise<void>
  requests: number
  isClosed: boolean
  /** Why it was closed from this side. */
  fault?: string
}

/**
 * Whether a request was turned away because its session has ended, so that it did nothing. The protocol's status for
 * that is 404, but servers built from the SDK's examples answer 400.
 */
function hasExpired({ client }: Connection, error: unknown): boolean {
  const { code, message } = error as { code?: unknown; message: string }
  if (message.startsWith('Error POSTing to endpoint (HTTP 404)')) return true
  const isRefusal = message.startsWith('Streamable HTTP error') && client.transport?.sessionId !== undefined
  return isRefusal && (code === 404 || (code === 400 && /session/i.test(message)))
}

/** A client that outlasts its connections. */
export class Upstream implements McpClient {
  readonly name: string
  readonly #config: ServerConfig
  readonly #onToolsChanged: () => void
  readonly #open = new Set<Connection>()
  #current: Connection | undefined
  #hasConnected = false
  #isClosed = false

  constructor(name: string, config: ServerConfig, onToolsChanged: () => void) {
    this.name = name
    this.#config = config
    this.#onToolsChanged = onToolsChanged
  }

  listTools(params?: { cursor?: string }): ReturnType<McpClient['listTools']> {
    return this.#request(async (client) =>
      client.getServerCapabilities()?.tools ? client.listTools(params) : { tools: [] },
    )
  }

  callTool(params: never, options: never): Promise<unknown> {
    return this.#request((client) => client.callTool(params, undefined, options))
  }

  /** Ends every connection, for good. */
  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.allSettled([...this.#open].map(({ client }) => client.close()))
  }

  /** A request is sent again only where the server has said that it did not take it. */
  async #request<Result>(send: (client: Client) => Promise<Result>, mayRepeat = true): Promise<Result> {
    if (this.#isClosed) throw new Error('The gateway is closing.')
    const connection = (this.#current ??= this.#connect())
    await connection.ready
    connection.requests++
    try {
      return await send(connection.client)
    } catch (error) {
      if (connection.isClosed) {
        const cause = connection.fault ?? 'it closed the connection'
        const advice = 'The call may have taken effect. The next call connects to it again.'
        throw new Error(`The MCP server "${this.name}" gave no answer, because ${cause}. ${advice}`, { cause: error })
      }
      if (!hasExpired(connection, error)) throw error
      this.#retire(connection)
      if (!mayRepeat) throw error
    } finally {
      if (--connection.requests === 0 && connection !== this.#current) void connection.client.close()
    }
    return this.#request(send, false)
  }

  /** Later requests get a new connection. Those in flight on this one may still be answered. */
  #retire(connection: Connection): void {
    if (this.#current === connection) this.#current = undefined
  }

  #connect(): Connection {
    const client = new Client(IDENTITY, { jsonSchemaValidator: ACCEPT_ALL as never })
    const connection: Connection = {
      client,
      ready: client.connect(transportFor(this.#config)),
      requests: 0,
      isClosed: false,
    }
    const onclose = (): void => {
      connection.isClosed = true
      this.#open.delete(connection)
      this.#retire(connection)
    }
    const onerror = (error: Error): void => {
      if (error instanceof MessageTooLarge) connection.fault = error.message
      // Its stream would reconnect by itself, to a session that was never initialised.
      if (error instanceof SseError) void client.close()
    }
    Object.assign(client, { onclose, onerror })
    client.setNotificationHandler(ToolListChangedNotificationSchema, this.#onToolsChanged)
    this.#open.add(connection)
    connection.ready.then(
      () => {
        if (this.#hasConnected) this.#onToolsChanged()
        this.#hasConnected = true
      },
      () => {
        this.#retire(connection)
        void client.close()
      },
    )
    return connection
  }
}
