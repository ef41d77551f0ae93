// valibot, zod 3 and zod/mini do not offer Standard JSON Schema. This reads their common types from their public
// structure, so that a model still gets a signature and the shell can type its flags. Anything else is left open.

import type { Side } from './convert'
import type { SchemaNode } from './keywords'
import type { StandardSchema } from './types'

type Fields = Record<string, unknown>

/** One node of a library's schema, in terms that are the same for all of them. */
interface Definition {
  kind: string
  description?: unknown
  /** What a wrapper wraps, an array's item or a record's value. */
  inner?: unknown
  shape?: unknown
  members?: unknown
  values?: unknown
  /** Whether the output is no longer what the rest describes. */
  transforms?: boolean
}

const MAX_NODES = 2000

function call(value: unknown): unknown {
  return typeof value === 'function' ? value() : value
}

function readValibot(schema: Fields): Definition {
  const pipe = (schema.pipe ?? []) as Fields[]
  return {
    kind: String(schema.type).replace(/^(loose|strict|exact)_|_with_rest$/, ''),
    description: pipe.findLast(({ type }) => type === 'description')?.description,
    inner: schema.wrapped ?? schema.item ?? schema.value ?? call(schema.getter),
    shape: schema.entries,
    members: schema.options ?? schema.items,
    values: schema.type === 'literal' ? [schema.literal] : schema.options,
    transforms: pipe.some(({ kind }) => kind === 'transformation'),
  }
}

function readZod(schema: Fields): Definition {
  const definition = (schema.def ?? schema._def) as Fields
  const kind = String(definition.typeName ?? definition.type)
    .replace(/^Zod/, '')
    .toLowerCase()
  const { innerType, element, valueType, getter, left, right } = definition
  return {
    kind,
    description: definition.description,
    inner: innerType ?? element ?? valueType ?? definition.schema ?? definition.in ?? call(getter) ?? definition.type,
    shape: call(definition.shape),
    members: definition.options ?? definition.items ?? [left, right],
    values: Object.values((definition.values ?? definition.entries ?? [definition.value]) as object),
    transforms: kind.startsWith('pipe') || (definition.effect as Fields | undefined)?.type === 'transform',
  }
}

const OPTIONAL_KINDS = new Set(['optional', 'nullish', 'default', 'prefault', 'catch'])
const WRAPPER_KINDS = new Set(['effects', 'pipe', 'pipeline', 'branded', 'readonly', 'lazy', ...OPTIONAL_KINDS])

/** The JSON Schema of a valibot or zod schema; undefined for another library's. */
export function introspect(root: StandardSchema, side: Side): SchemaNode | undefined {
  const { vendor } = root['~standard']
  if (vendor !== 'valibot' && vendor !== 'zod') return undefined
  const read = (schema: unknown): Definition => (vendor === 'zod' ? readZod : readValibot)(schema as Fields)
  const ancestors = new Set<unknown>()
  let count = 0

  function convert(schema: unknown): SchemaNode {
    if (ancestors.has(schema) || ancestors.size > 16 || ++count > MAX_NODES) return {}
    const definition = read(schema)
    ancestors.add(schema)
    const node = side === 'output' && definition.transforms ? {} : convertKind(definition)
    ancestors.delete(schema)
    return definition.description === undefined ? node : { ...node, description: definition.description }
  }

  function convertKind({ kind, inner, shape, members, values }: Definition): SchemaNode {
    const convertMembers = (): SchemaNode[] => (members as unknown[]).map(convert)
    if (kind === 'nullable' || kind === 'nullish') return { anyOf: [convert(inner), { type: 'null' }] }
    if (WRAPPER_KINDS.has(kind)) return convert(inner)
    if (['string', 'number', 'boolean', 'null'].includes(kind)) return { type: kind }
    if (['literal', 'enum', 'nativeenum', 'picklist'].includes(kind)) return { enum: values }
    if (['union', 'discriminatedunion', 'variant'].includes(kind)) return { anyOf: convertMembers() }
    if (kind.startsWith('intersect')) return { allOf: convertMembers() }
    if (kind === 'tuple') return { type: 'array', prefixItems: convertMembers() }
    if (kind === 'array') return { type: 'array', items: convert(inner) }
    if (kind === 'record') return { type: 'object', additionalProperties: convert(inner) }
    if (kind !== 'object') return {}
    const entries = Object.entries(shape as Fields)
    return {
      type: 'object',
      properties: Object.fromEntries(entries.map(([key, member]) => [key, convert(member)])),
      required: entries.filter(([, member]) => !OPTIONAL_KINDS.has(read(member).kind)).map(([key]) => key),
    }
  }

  return convert(root)
}
