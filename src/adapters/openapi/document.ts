// Reads an OpenAPI document, and finds its operations.

import { CORE_SCHEMA, load, mergeTag } from 'js-yaml'
import { invalidOption, show } from '../../core'
import { isPlainObject } from '../../plain-data'
import { follow, fragmentKeys } from '../../schema/keywords'

/** An object of the document, whose fields have not been checked. */
export type Fields = Record<string, unknown>

/** One method of one path. */
export interface Operation {
  /** In capitals. */
  method: string
  path: string
  fields: Fields
  /** The path's own fields, which its operations share. */
  shared: Fields
}

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'query'])

/** `value` if it is an object, or else an empty one. */
export function fieldsOf(value: unknown): Fields {
  return isPlainObject(value) ? value : {}
}

/** `value` if it is an array, or else an empty one. */
export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}

function parse(text: string): unknown {
  try {
    if (/^\s*\{\s*"/.test(text)) return JSON.parse(text)
    return load(text, { schema: CORE_SCHEMA.withTags(mergeTag) })
  } catch (error) {
    throw invalidOption(`fromOpenApi: the document is neither JSON nor YAML: ${(error as Error).message}`)
  }
}

/** Parses a document if it is text or bytes, and checks its version. */
export function readDocument(given: unknown): Fields {
  const text = given instanceof Uint8Array ? new TextDecoder().decode(given) : given
  const document = typeof text === 'string' ? parse(text.replace(/^\ufeff/, '')) : text
  if (!isPlainObject(document)) {
    throw invalidOption(
      `fromOpenApi takes a document as an object, JSON or YAML. It reads no path or URL: ${show(given)}`,
    )
  }
  // Unquoted in YAML, 3.0 is the number 3.
  if (!/^3(\.|$)/.test(String(document.openapi))) {
    const found = document.swagger
      ? 'this one is Swagger 2: convert it first'
      : `its "openapi" is ${show(document.openapi)}`
    throw invalidOption(`fromOpenApi takes a document of OpenAPI 3, and ${found}.`)
  }
  // The copy is ours alone, so nothing that is remembered of it outlives a change of the original.
  return { ...document }
}

/** What the references of each document lead to. Thousands of operations share a few parameters. */
const targets = new WeakMap<Fields, Map<string, unknown>>()

/** The object that `value` is or refers to. Throws for a reference that leaves the document. */
export function resolved(document: Fields, value: unknown, chain: readonly string[] = []): Fields {
  const fields = fieldsOf(value)
  const { $ref } = fields
  if (typeof $ref !== 'string') return fields
  const known = targets.get(document) ?? new Map<string, unknown>()
  if (!known.has($ref)) targets.set(document, known.set($ref, follow(document, fragmentKeys($ref))))
  const target = known.get($ref)
  if (!$ref.startsWith('#/') || chain.includes($ref) || !isPlainObject(target)) {
    throw new Error(`$ref ${show($ref)} leads to nothing in this document`)
  }
  const found = resolved(document, target, [...chain, $ref])
  if (Object.keys(fields).length === 1) return found
  const { $ref: _, ...beside } = fields
  return { ...found, ...beside }
}

/** The operations of one path. */
export function operationsAt(document: Fields, path: string): Operation[] {
  const shared = resolved(document, fieldsOf(document.paths)[path])
  return Object.entries(shared)
    .filter(([method]) => METHODS.has(method))
    .map(([method, fields]) => ({ method: method.toUpperCase(), path, fields: fieldsOf(fields), shared }))
}

/** The address of the first of `servers`, with its variables at their defaults. */
export function serverUrl(servers: unknown): string | undefined {
  const { url, variables } = fieldsOf(itemsOf(servers)[0])
  if (typeof url !== 'string') return undefined
  return url.replace(/\{([^{}]+)\}/g, (whole, name: string) =>
    String(fieldsOf(fieldsOf(variables)[name]).default ?? whole),
  )
}

/** Whether a media type is JSON's, or built on it. */
export function isJsonType(mediaType: string): boolean {
  return /^[^;]*[/+]json\s*(;|$)/i.test(mediaType)
}
