// Where a JSON Schema holds other schemas. Anything else in it, such as a `default`, is data and is never searched.

import { isPlainObject } from '../plain-data'

/** A JSON Schema that is an object. */
export type SchemaNode = Record<string, unknown>

function words(text: string): Set<string> {
  return new Set(text.split(' '))
}

/** The keywords that hold one schema. In older drafts `items` may hold a list. */
export const HOLDS_ONE = words(
  'items additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames not if then else',
)

/** The keywords that hold a list of schemas. */
export const HOLDS_LIST = words('allOf anyOf oneOf prefixItems')

/** The keywords that hold schemas by name. */
const HOLDS_NAMED = words('properties patternProperties dependentSchemas dependencies $defs definitions')

/** The keywords whose schemas apply to the value itself, and not to a part of it. */
export const IN_PLACE = words('allOf anyOf oneOf not if then else dependentSchemas dependencies')

/** How a keyword holds schemas, if it does. */
const HOLDS = new Map<string, 'one' | 'list' | 'named'>([
  ...[...HOLDS_ONE].map((keyword) => [keyword, 'one'] as const),
  ...[...HOLDS_LIST].map((keyword) => [keyword, 'list'] as const),
  ...[...HOLDS_NAMED].map((keyword) => [keyword, 'named'] as const),
])

/** Under `dependencies`, an array holds names and no schemas. */
const isNameList = (keyword: string, member: unknown): boolean => keyword === 'dependencies' && Array.isArray(member)

/** Calls `visit` with each schema directly in `node`. */
export function forEachSubschema(node: SchemaNode, visit: (schema: unknown) => void): void {
  for (const keyword in node) {
    const holds = HOLDS.get(keyword)
    if (holds === undefined) continue
    const value = node[keyword]
    if (Array.isArray(value)) value.forEach(visit)
    else if (holds === 'one') visit(value)
    else if (isPlainObject(value)) for (const name in value) visit(value[name])
  }
}

/** Replaces each schema directly in `node`, which is the caller's own copy. `name` is that of a named schema. */
export function replaceSubschemas(
  node: SchemaNode,
  change: (schema: unknown, keyword: string, name?: string) => unknown,
): SchemaNode {
  for (const keyword in node) {
    const holds = HOLDS.get(keyword)
    if (holds === undefined) continue
    const value = node[keyword]
    if (holds === 'one') node[keyword] = change(value, keyword)
    else if (holds === 'list') node[keyword] = (value as unknown[]).map((member) => change(member, keyword))
    else {
      // Spreading makes `__proto__` an own key, so assigning to it cannot reach the prototype.
      const members = { ...(value as SchemaNode) }
      for (const name in members) {
        if (!isNameList(keyword, members[name])) members[name] = change(members[name], keyword, name)
      }
      node[keyword] = members
    }
  }
  return node
}

/** The keys in a JSON Pointer, such as `/a/b~1c`. */
export function pointerKeys(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
}

/** The keys in the pointer of a reference, such as `#/a/b%20c`. Many generators leave a `%` unescaped. */
export function fragmentKeys(fragment: string): string[] {
  try {
    return pointerKeys(decodeURIComponent(fragment))
  } catch {
    return pointerKeys(fragment)
  }
}

/** What `keys` lead to in `root`, if anything. */
export function follow(root: unknown, keys: readonly string[]): unknown {
  return keys.reduce((node, key) => (Object.hasOwn(Object(node), key) ? (node as SchemaNode)[key] : undefined), root)
}
