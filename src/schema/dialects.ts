// Rewrites one schema object, of any dialect, in the terms of draft 2020-12. The shape of a keyword's value says which
// draft's it is, so no dialect is ever guessed.

import { isPlainObject } from '../plain-data'
import { show } from '../validate'
import { HOLDS_LIST, HOLDS_ONE, type SchemaNode } from './keywords'
import { checkPattern } from './pattern'

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'null', 'array', 'object'])

/** What stays beside a `$ref` in the drafts that ignore its siblings, and outside a union with null. */
const ANNOTATIONS = ['title', 'description', 'default', 'deprecated', 'readOnly', 'writeOnly']

const isNumber = (value: unknown): boolean => typeof value === 'number'
const isText = (value: unknown): boolean => typeof value === 'string'
const isNames = (value: unknown): boolean => Array.isArray(value) && value.every(isText)

type Expectation = readonly [accepts: (value: unknown) => boolean, expected: string]

const each = (keywords: Iterable<string>, ...expectation: Expectation): [string, Expectation][] =>
  [...keywords].map((keyword) => [keyword, expectation])

const COUNTS = ['Length', 'Items', 'Properties', 'Contains'].flatMap((counted) => [`min${counted}`, `max${counted}`])

/** The keywords that are kept, and what their values must be. No other affects a check or a signature. */
const KEYWORDS = new Map([
  ...each([...ANNOTATIONS, ...HOLDS_ONE, 'type', 'const', 'contentMediaType', 'contentEncoding'], () => true, ''),
  ...each([...HOLDS_LIST, 'enum'], Array.isArray, 'an array'),
  ...each(['properties', 'patternProperties', 'dependentSchemas', 'dependencies'], isPlainObject, 'an object'),
  ...each([...COUNTS, 'minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'], isNumber, 'a number'),
  ...each(['multipleOf'], (value) => Number.isFinite(value) && (value as number) > 0, 'a number above 0'),
  ...each(['required'], isNames, 'an array of names'),
  ...each(
    ['dependentRequired'],
    (value) => isPlainObject(value) && Object.values(value).every(isNames),
    'arrays of names',
  ),
  ...each(['uniqueItems'], (value) => typeof value === 'boolean', 'a boolean'),
  ...each(['$ref', 'format', 'pattern'], isText, 'a string'),
])

function check(node: SchemaNode): void {
  for (const keyword in node) {
    const expectation = KEYWORDS.get(keyword)
    if (expectation?.[0](node[keyword])) continue
    throw new Error(`${keyword} must be ${expectation?.[1]}, not ${show(node[keyword])}`)
  }
  if (node.pattern !== undefined) checkPattern(node.pattern as string)
  if (node.patternProperties) Object.keys(node.patternProperties).forEach(checkPattern)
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
  for (const name in node.properties) {
    if ((node.properties[name] as SchemaNode | null)?.required !== true) continue
    node.required = [...new Set([...((node.required ?? []) as unknown[]), name])]
  }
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

/** A checked copy of `given` in draft 2020-12, without ids, definitions or `nullable`. The schemas in it are as they were. */
export function toDraft2020(given: SchemaNode): SchemaNode {
  const node: SchemaNode = {}
  for (const keyword in given) {
    const value = given[keyword]
    // Go and Python write null for a keyword that they leave out.
    const isLeftOut = value === undefined || (value === null && keyword !== 'const' && keyword !== 'default')
    if (!isLeftOut && KEYWORDS.has(keyword)) node[keyword] = value
  }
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
