// Sends a request, follows its redirects, and reads the response.

import { messageOf, shorten } from '../../failure'
import { JsonText, parseText } from '../json-text'
import type { Payload } from './body'
import { isJsonType } from './document'
import type { HeaderMap } from './parameters'
import { hide, type Secrets } from './secrets'

/** How all of an API's requests are sent. */
export interface Client {
  fetch: (url: string, init: RequestInit) => Promise<Response>
  /** The other origins that a redirect may lead to. */
  redirectOrigins: ReadonlySet<string>
  maxResponseBytes: number
}

/** One request. */
export interface Exchange {
  /** How errors name it. They never show the URL, whose query may hold a key. */
  label: string
  method: string
  url: URL
  headers: HeaderMap
  payload: Payload | undefined
  signal: AbortSignal
  /** What a server may repeat, and a script must not see. */
  secrets: Secrets
}

const MAX_REDIRECTS = 5
const MAX_ERROR_BYTES = 64 * 1024
const MAX_ERROR_LENGTH = 8000
const REDIRECTS = new Set([301, 302, 303, 307, 308])

/** The request that a redirect asks for. Another origin gets neither the headers nor the body. */
function redirected(exchange: Exchange, status: number, location: string, client: Client, home: string): Exchange {
  const { label, method, url: from } = exchange
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined
  const becomesGet = status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST'
  const next = becomesGet ? { ...exchange, method: 'GET', payload: undefined } : exchange
  if (url && !url.username && !url.password) {
    if (url.origin === from.origin) return { ...next, url }
    const isAllowed = url.origin === home || client.redirectOrigins.has(url.origin)
    if (isAllowed && (next.method === 'GET' || next.method === 'HEAD')) return { ...next, url, headers: new Map() }
  }
  const message = `${label} was redirected with ${status} to ${url?.origin ?? 'a malformed address'}, which is not allowed.`
  throw Object.assign(new Error(message), { status })
}

async function send(client: Client, first: Exchange): Promise<Response> {
  let exchange = first
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
    const { method, url, payload, signal } = exchange
    const headers = Object.fromEntries(exchange.headers)
    delete headers['content-type']
    if (payload?.mediaType) headers['content-type'] = exchange.headers.get('content-type') ?? payload.mediaType
    const body = payload?.content as RequestInit['body']
    const response = await client.fetch(url.href, { method, headers, body, signal, redirect: 'manual' })
    const location = REDIRECTS.has(response.status) ? response.headers.get('location') : null
    if (location === null) return response
    void response.body?.cancel().catch(() => {})
    exchange = redirected(exchange, response.status, location, client, first.url.origin)
  }
  throw new Error(`${first.label} was redirected more than ${MAX_REDIRECTS} times.`)
}

/** Reads a body, and stops once it has passed `maxBytes`. */
async function readBytes(response: Response, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = []
  let length = 0
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk)
    if ((length += chunk.length) > maxBytes) break
  }
  return Buffer.concat(chunks)
}

/** JSON as its value, other text as a string, and anything else as bytes. So is text that is not in its own charset. */
function toResult(bytes: Buffer, mediaType: string, secrets: Secrets): unknown {
  if (bytes.length === 0) return null
  const isJson = isJsonType(mediaType)
  if (!isJson && !/^$|^text\/|charset=|[/+](xml|x?-?yaml|x-ndjson|jsonl|x-www-form-urlencoded)\b/i.test(mediaType))
    return bytes
  let text: string
  try {
    text = new TextDecoder(/charset="?([\w-]+)/i.exec(mediaType)?.[1], { fatal: true }).decode(bytes)
  } catch {
    return bytes
  }
  text = hide(text, secrets.inResults)
  if (!isJson) return text
  if (/^\s*[[{]/.test(text)) return parseText(text)
  // In an array, a lone string or number is parsed as exactly as any other.
  const wrapped = parseText(`[${text}]`)
  const items = wrapped instanceof JsonText ? (wrapped.value as unknown[]) : []
  return items.length === 1 ? items[0] : text
}

function statusError({ label, secrets }: Exchange, { status, statusText, headers }: Response, body: Buffer): Error {
  const text = shorten(hide(body.toString().trim(), secrets.inErrors), MAX_ERROR_LENGTH)
  const statusLine = `${status} ${hide(statusText, secrets.inErrors)}`.trim()
  const message = `${label} failed with ${statusLine}${text ? `: ${text}` : '.'}`
  const retryAfter = headers.get('retry-after')
  const details = retryAfter === null ? {} : { retryAfter: /^\d+$/.test(retryAfter) ? Number(retryAfter) : retryAfter }
  return Object.assign(new Error(message), { status }, details)
}

/** Makes the request, and gives the response's content. A status of 400 or more throws. */
export async function perform(client: Client, exchange: Exchange): Promise<unknown> {
  const { label, secrets } = exchange
  let response: Response, bytes: Buffer
  try {
    response = await send(client, exchange)
    bytes = await readBytes(response, response.status >= 400 ? MAX_ERROR_BYTES : client.maxResponseBytes)
  } catch (error) {
    if (messageOf(error).startsWith(label)) throw error
    // `fetch` says only "fetch failed", and keeps the reason in its cause.
    const reason = messageOf((error as Error | null)?.cause ?? error)
    throw new Error(`${label} got no answer: ${hide(reason, secrets.inErrors)}`, { cause: error })
  }
  if (response.status >= 400) throw statusError(exchange, response, bytes)
  if (bytes.length > client.maxResponseBytes) {
    throw new Error(`${label} succeeded, but its response is larger than ${client.maxResponseBytes} bytes.`)
  }
  return toResult(bytes, response.headers.get('content-type') ?? '', secrets)
}
