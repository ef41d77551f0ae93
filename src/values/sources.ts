// The parts of a tool's result that come later: promises, streams, responses and blobs.

import { types } from 'node:util'
import { hasMethod, isObject } from './kinds'
import { hasPlainPrototype, type Scale } from './plain'

const ignore = (): void => {}

interface NodeStream extends AsyncIterable<unknown> {
  readableObjectMode: boolean
  readableEncoding: string | null
  on(event: 'error', listener: () => void): unknown
  destroy(): unknown
}

/** By its tag, so that a library's own classes count, and Node need not load `fetch`. */
const tagOf = (value: object): unknown => Reflect.get(value, Symbol.toStringTag)

export const isResponse = (value: object): value is Response => tagOf(value) === 'Response'

export const isBlob = (value: object): value is Blob => tagOf(value) === 'Blob' || tagOf(value) === 'File'

const isNodeStream = (value: object): value is NodeStream =>
  hasMethod(value, 'pipe') && hasMethod(value, 'destroy') && hasMethod(value, Symbol.asyncIterator)

const isWebStream = (value: object): value is ReadableStream => hasMethod(value, 'getReader')

/** Something that gives its items one by one. */
export interface Source {
  /** Whether bytes that come from it are pieces of one whole. */
  readonly isStream: boolean
  /** What it is if it gives nothing. */
  readonly empty: unknown
  /** Whether its items are pieces of one text. */
  readonly isText: boolean
  next(): PromiseLike<{ done?: boolean | undefined; value?: unknown }>
  /** Frees what it holds, even while {@link next} is pending. */
  close(): void
}

/** Begins to read a stream or an async iterable. */
export function openSource(iterable: AsyncIterable<unknown>): Source {
  if (isWebStream(iterable)) {
    const reader = iterable.getReader()
    const close = (): void => void reader.cancel().catch(ignore)
    return { isStream: true, isText: false, empty: [], next: () => reader.read(), close }
  }
  const iterator = iterable[Symbol.asyncIterator]()
  const next = (): Promise<IteratorResult<unknown>> => Promise.resolve(iterator.next())
  if (!isNodeStream(iterable)) {
    const close = (): void => void new Promise((resolve) => resolve(iterator.return?.())).catch(ignore)
    return { isStream: false, isText: false, empty: [], next, close }
  }
  const isText = !iterable.readableObjectMode && Boolean(iterable.readableEncoding)
  const empty = iterable.readableObjectMode ? [] : isText ? '' : new Uint8Array()
  return { isStream: true, isText, empty, next, close: () => void iterable.destroy() }
}

/**
 * Sources are read one after another, and one that failed before its turn would end the process as an unhandled
 * error. This listens to those among the first `maxMembers` of a value, level by level, and gives a function that closes
 * the streams that were never read.
 */
export function watchSources(root: unknown, maxMembers: number, scale: Scale): () => void {
  const streams: (NodeStream | ReadableStream)[] = []
  const found = new Set<unknown>()
  function visit(start: unknown): void {
    const queue = [start]
    for (const value of queue) {
      if (!isObject(value) || found.has(value) || ArrayBuffer.isView(value)) continue
      found.add(value)
      if (types.isPromise(value)) value.then(visit).catch(ignore)
      else if (isResponse(value)) queue.push(value.body)
      else if (isWebStream(value)) streams.push(value)
      else if (isNodeStream(value)) {
        value.on('error', ignore)
        streams.push(value)
      } else if (queue.length < maxMembers && !scale.isSlowToList(value)) {
        const isCollection = Array.isArray(value) || types.isMap(value) || types.isSet(value)
        if (!isCollection && !hasPlainPrototype(value)) continue
        for (const item of isCollection ? value.values() : scale.keysOf(value)) {
          if (queue.length >= maxMembers) break
          queue.push(isCollection ? item : Reflect.get(value, item as string))
        }
      }
    }
  }
  visit(root)
  return () => {
    for (const stream of streams) {
      if (isWebStream(stream)) stream.cancel().catch(ignore)
      else stream.destroy()
    }
  }
}

const TEXT_TYPE = /^text\/|[/+](json|xml|javascript|yaml|x-ndjson|x-www-form-urlencoded)\s*(;|$)/i

/** The character set of a response whose body is text. */
export function charsetOf({ headers }: Response): string | undefined {
  const type = headers.get('content-type') ?? ''
  return TEXT_TYPE.test(type) ? (/;\s*charset="?([^\s";]+)/i.exec(type)?.[1] ?? 'utf-8') : undefined
}

/** All of a response but its body. Like a browser, this keeps cookies from scripts. */
export function responseFields({ status, ok, headers }: Response): Record<string, unknown> {
  return { status, ok, headers: Object.fromEntries([...headers].filter(([name]) => name !== 'set-cookie')) }
}
