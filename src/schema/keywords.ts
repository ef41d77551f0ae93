// Where a JSON Schema holds other schemas. Anything else in it, such as a `default`, is data and is never searched.

import { isPlainObject } from '../gate/plain-data'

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
export const HOLDS_NAMED = words('properties patternProperties dependentSchemas dependencies $defs definitions')

/** The keywords whose schemas apply to the value itself, and not to a part of it. */
export const IN_PLACE = words('allOf anyOf oneOf not if then else dependentSchemas dependencies')

/** A copy of `node` with `change` applied to each schema directly in it. `name` is that of a named schema. */
export function mapSubschemas(
  node: SchemaNode,
  change: (schema: unknown, keyword: string, name?: string) => unknown,
): SchemaNode {
  const copy = { ...node }
  for (const keyword of Object.keys(node)) {
    const value = node[keyword]
    if (Array.isArray(value) && (HOLDS_LIST.has(keyword) || keyword === 'items')) {
      copy[keyword] = value.map((member) => change(member, keyword))
    } else if (HOLDS_ONE.has(keyword)) {
      copy[keyword] = change(value, keyword)
    } else if (HOLDS_NAMED.has(keyword) && isPlainObject(value)) {
      const isNameList = (member: unknown): boolean => keyword === 'dependencies' && Array.isArray(member)
      copy[keyword] = Object.fromEntries(
        Object.entries(value).map(([name, member]) => [
          name,
          isNameList(member) ? member : change(member, keyword, name),
        ]),
      )
    }
  }
  return copy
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
