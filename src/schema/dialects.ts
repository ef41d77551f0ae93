// Rewrites one schema object, of any dialect, in the terms of draft 2020-12. The shape of a keyword's value says which
// draft's it is, so no dialect is ever guessed.

import { isPlainObject } from '../gate/plain-data'
import { show } from '../validate'
import { HOLDS_LIST, HOLDS_NAMED, type SchemaNode } from './keywords'
import { checkPattern } from './pattern'

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'null', 'array', 'object'])

/** What says where a schema is, or holds schemas only to be referred to. References are resolved beforehand. */
const STRUCTURAL = /^(id|definitions|\$(?!ref$).*)$/

/** What stays beside a `$ref` in the drafts that ignore its siblings, and outside a union with null. */
const ANNOTATIONS = ['title', 'description', 'default', 'deprecated', 'readOnly', 'writeOnly']

const isNumber = (value: unknown): boolean => typeof value === 'number'
const isText = (value: unknown): boolean => typeof value === 'string'
const isNames = (value: unknown): boolean => Array.isArray(value) && value.every(isText)

function expectation(keyword: string): [accepts: (value: unknown) => boolean, expected: string] | undefined {
  if (HOLDS_LIST.has(keyword) || keyword === 'enum') return [Array.isArray, 'an array']
  if (HOLDS_NAMED.has(keyword)) return [isPlainObject, 'an object']
  if (/^(m|exclusiveM)(in|ax)(imum|Length|Items|Properties|Contains)$/.test(keyword)) return [isNumber, 'a number']
  switch (keyword) {
    case 'multipleOf':
      return [(value) => Number.isFinite(value) && (value as number) > 0, 'a number above 0']
    case 'required':
      return [isNames, 'an array of names']
    case 'dependentRequired':
      return [(value) => isPlainObject(value) && Object.values(value).every(isNames), 'arrays of names']
    case 'uniqueItems':
      return [(value) => typeof value === 'boolean', 'a boolean']
    case '$ref':
    case 'format':
    case 'pattern':
      return [isText, 'a string']
  }
  return undefined
}

function check(node: SchemaNode): void {
  for (const [keyword, value] of Object.entries(node)) {
    const [accepts, expected] = expectation(keyword) ?? []
    if (accepts && !accepts(value)) throw new Error(`${keyword} must be ${expected}, not ${show(value)}`)
  }
  if (node.pattern !== undefined) checkPattern(node.pattern as string)
  Object.keys(node.patternProperties ?? {}).forEach(checkPattern)
}

/** Gemini writes types in capitals, Go leaves one empty, and draft 3 has `any`. */
function rewriteType(node: SchemaNode): void {
  if (node.type === undefined || TYPES.has(node.type as string)) return
  const names = [node.type].flat().map((name) => (isText(name) || name === null ? String(name).toLowerCase() : name))
  if (names.length === 0 || names.includes('') || names.includes('any')) return void delete node.type
  const unknown = names.findIndex((name) => !TYPES.has(name as string))
  if (unknown >= 0) throw new Error(`${show(names[unknown])} is not a type. The types are ${[...TYPES].join(', ')}`)
  node.type = names.length === 1 ? names[0] : names
}

/** In draft 4 and OpenAPI 3.0, an exclusive bound is a flag on the inclusive one. */
function rewriteBound(node: SchemaNode, inclusive: string, exclusive: string): void {
  if (typeof node[exclusive] !== 'boolean') return
  if (node[exclusive] && inclusive in node) {
    node[exclusive] = node[inclusive]
    delete node[inclusive]
  } else delete node[exclusive]
}

/** Before 2020-12, a tuple is an array of `items`. */
function rewriteTuple(node: SchemaNode): void {
  if (Array.isArray(node.items)) {
    node.prefixItems = node.items
    if ('additionalItems' in node) node.items = node.additionalItems
    else delete node.items
  }
  if ('additionalItems' in node) delete node.additionalItems
}

/** In draft 3, each property says whether it is required. */
function rewriteRequired(node: SchemaNode): void {
  if (typeof node.required === 'boolean') delete node.required
  if (!isPlainObject(node.properties) || !(node.required === undefined || Array.isArray(node.required))) return
  const marked = Object.entries(node.properties).filter(([, field]) => isPlainObject(field) && field.required === true)
  if (marked.length > 0) node.required = [...new Set([...(node.required ?? []), ...marked.map(([name]) => name)])]
}

/** The annotations of a schema. */
export function annotationsOf(node: SchemaNode): SchemaNode {
  return Object.fromEntries(Object.entries(node).filter(([keyword]) => ANNOTATIONS.includes(keyword)))
}

/** A schema that also takes null, as OpenAPI 3.0's `nullable` asks. */
export function orNull(node: SchemaNode): SchemaNode {
  if (['$ref', 'const', 'allOf', 'anyOf', 'oneOf', 'not', 'if'].some((keyword) => keyword in node)) {
    const rest = Object.entries(node).filter(([keyword]) => !ANNOTATIONS.includes(keyword))
    return { ...annotationsOf(node), anyOf: [Object.fromEntries(rest), { type: 'null' }] }
  }
  return {
    ...node,
    ...('type' in node && { type: [...new Set([node.type, 'null'].flat())] }),
    ...(Array.isArray(node.enum) && { enum: [...new Set([...node.enum, null])] }),
  }
}

/** A checked copy of `given` in draft 2020-12, without `nullable`. The schemas in it are as they were. */
export function toDraft2020(given: SchemaNode): SchemaNode {
  // Go and Python write null for a keyword that they leave out.
  const isKept = ([keyword, value]: [string, unknown]): boolean =>
    keyword !== 'nullable' &&
    !STRUCTURAL.test(keyword) &&
    value !== undefined &&
    (value !== null || keyword === 'const' || keyword === 'default')
  const node = Object.fromEntries(Object.entries(given).filter(isKept))
  rewriteType(node)
  rewriteBound(node, 'minimum', 'exclusiveMinimum')
  rewriteBound(node, 'maximum', 'exclusiveMaximum')
  rewriteTuple(node)
  rewriteRequired(node)
  check(node)
  if ((node.enum as unknown[] | undefined)?.length === 0) {
    delete node.enum
    node.not = true
  }
  return node
}
