// OpenAI's strict mode has no optional fields. The Agents SDK writes one as required, and mostly as nullable or
// with a default. A script is not held to strict mode, and may leave such a field out.

type Node = Record<string, unknown>

const isNode = (value: unknown): value is Node => typeof value === 'object' && value !== null && !Array.isArray(value)

function branchesOf(node: Node): Node[] {
  return Array.isArray(node.anyOf) ? node.anyOf.filter(isNode).flatMap(branchesOf) : [node]
}

function isNullable(node: unknown): boolean {
  return isNode(node) && branchesOf(node).some(({ type }) => [type].flat().includes('null'))
}

function hasDefault(node: unknown): boolean {
  return isNode(node) && [node, ...branchesOf(node)].some((each) => 'default' in each)
}

const LISTS = ['anyOf', 'oneOf', 'allOf', 'prefixItems', 'items']
const TABLES = ['properties', '$defs', 'definitions']

/** A copy of a strict schema that does not require such fields, or with `all` any field. */
export function withOptionalFields(schema: object, all = false): object {
  const loosen = (node: unknown): unknown => {
    if (Array.isArray(node)) return node.map(loosen)
    return isNode(node) ? withOptionalFields(node, all) : node
  }
  const copy: Node = { ...schema }
  for (const key of LISTS) if (key in copy) copy[key] = loosen(copy[key])
  for (const key of TABLES) {
    const table = copy[key]
    if (isNode(table)) copy[key] = Object.fromEntries(Object.entries(table).map(([name, node]) => [name, loosen(node)]))
  }
  const { required, properties } = copy
  if (Array.isArray(required) && isNode(properties))
    copy.required = required.filter(
      (name: string) => !all && !isNullable(properties[name]) && !hasDefault(properties[name]),
    )
  return copy
}

function resolve(node: Node, root: Node): Node {
  const [, table = '', name = ''] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(String(node.$ref)) ?? []
  const target = node.$ref === '#' ? root : (root[table] as Node | undefined)?.[name]
  return isNode(target) ? target : node
}

/** Whether an object could be meant for this branch of a union, by its keys and its constants. */
function mayFit(value: Node, { properties }: Node): boolean {
  if (!isNode(properties)) return false
  return Object.entries(value).every(([key, item]) => {
    const field = Object.hasOwn(properties, key) ? properties[key] : undefined
    return isNode(field) && (!('const' in field) || field.const === item)
  })
}

/** A copy of an input with the nulls that a model would have written for the fields that it lacks. */
export function withNulls(value: unknown, schema: unknown, root = schema): unknown {
  if (!isNode(schema) || typeof value !== 'object' || value === null) return value
  const branches = branchesOf(schema).flatMap((branch) => branchesOf(resolve(branch, root as Node)))
  if (Array.isArray(value)) {
    const items = branches.find((branch) => branch.items)?.items
    return value.map((item) => withNulls(item, items, root))
  }
  const branch = branches.find((each) => mayFit(value as Node, each))
  if (!branch) return value
  const filled: Node = { ...value }
  for (const [name, field] of Object.entries(branch.properties as Node)) {
    if (Object.hasOwn(filled, name) && filled[name] !== undefined) filled[name] = withNulls(filled[name], field, root)
    else if (isNullable(field) && !hasDefault(field)) filled[name] = null
  }
  return filled
}
