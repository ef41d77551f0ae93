// The body of a request.

import { types } from 'node:util'
import { fieldsOf, isJsonType, resolved, type Fields, type Operation } from './document'
import { toPairs } from './styles'
import { isContainer, jsonText, membersOf, plainText } from './text'

/** The body that an operation takes, in the one of its media types that is sent. */
export interface Body {
  mediaType: string
  kind: (typeof KINDS)[number]
  schema: Fields
  /** How each field of a form is written. */
  encoding: Fields
  isRequired: boolean
}

/** A body as `fetch` takes it. `fetch` names the type of a multipart form itself. */
export interface Payload {
  content: string | Uint8Array | FormData
  mediaType?: string
}

/** In order of preference. */
const KINDS = ['json', 'form', 'multipart', 'raw'] as const

function kindOf(mediaType: string, schema: Fields): Body['kind'] {
  if (isJsonType(mediaType) || (mediaType === '*/*' && schema.type !== 'string')) return 'json'
  if (/^application\/x-www-form-urlencoded\b/i.test(mediaType)) return 'form'
  return /^multipart\/form-data\b/i.test(mediaType) ? 'multipart' : 'raw'
}

/** The body of an operation, if it takes one. */
export function bodyOf(document: Fields, { method, fields }: Operation): Body | undefined {
  if (method === 'GET' || method === 'HEAD') return undefined
  const { content, description, required } = resolved(document, fields.requestBody)
  const bodies = Object.entries(fieldsOf(content)).map(([declaredType, media]): Body => {
    const declared = fieldsOf(fieldsOf(media).schema)
    const kind = kindOf(declaredType, declared)
    const anyType = kind === 'json' ? 'application/json' : 'application/octet-stream'
    // XML, for one, is described as an object and sent as the script's own text.
    const schema =
      kind === 'raw'
        ? { format: 'binary', description: declaredType }
        : { ...(description ? { description } : {}), ...declared }
    const mediaType = declaredType.includes('*') ? anyType : declaredType
    return { mediaType, kind, schema, encoding: fieldsOf(fieldsOf(media).encoding), isRequired: required === true }
  })
  return bodies.toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))[0]
}

function toForm({ encoding }: Body, value: object): string {
  const pairs = membersOf(value).flatMap(([name, member]) => {
    const { style, explode } = fieldsOf(encoding[name])
    const field = `body.${name}`
    // Where no style is given, an object is sent as JSON.
    const isJson = style === undefined && explode === undefined && isContainer(member) && !Array.isArray(member)
    const written = {
      name,
      field,
      style: String(style ?? 'form'),
      explode: Boolean(explode ?? (style ?? 'form') === 'form'),
    }
    return toPairs(written, isJson ? jsonText(member, field) : member)
  })
  return pairs.map((pair) => pair.join('=')).join('&')
}

/** Whether the schema of a form says that a field, or each of its items, is a file. */
function isFileField(document: Fields, { schema }: Body, name: string): boolean {
  const field = resolved(document, fieldsOf(resolved(document, schema).properties)[name])
  return [field, resolved(document, field.items)].some((each) => each.format === 'binary' || each.contentMediaType)
}

function toMultipart(document: Fields, body: Body, value: object): FormData {
  const form = new FormData()
  for (const [name, member] of membersOf(value)) {
    const type = /^[\w.+-]+\/[\w.+-]+/.exec(String(fieldsOf(body.encoding[name]).contentType))?.[0]
    for (const item of Array.isArray(member) ? (member as unknown[]) : [member]) {
      const isFile = types.isUint8Array(item) || (typeof item === 'string' && isFileField(document, body, name))
      if (isFile) form.append(name, new Blob([item as string], { type }), name)
      else form.append(name, plainText(item, `body.${name}`))
    }
  }
  return form
}

/** Writes the script's `value` as the body. */
export function toPayload(document: Fields, body: Body, value: unknown): Payload {
  const { kind, mediaType } = body
  if (kind === 'json') return { content: jsonText(value, 'body'), mediaType }
  if (kind === 'raw') {
    if (typeof value === 'string' || types.isUint8Array(value)) return { content: value, mediaType }
    throw new TypeError(`body is sent as ${mediaType}, so it must be text or bytes.`)
  }
  if (!isContainer(value)) throw new TypeError('body is sent as a form, so it must be an object.')
  return kind === 'form' ? { content: toForm(body, value), mediaType } : { content: toMultipart(document, body, value) }
}
