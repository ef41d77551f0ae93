import { isPlainObject } from '../plain-data'
import { introspect } from './introspect'
import type { SchemaNode } from './keywords'
import { normalForm, schemaFault } from './reader'
import { isStandardSchema, type Schema } from './types'

/** What goes into a schema, or what comes out of it. */
export type Side = 'input' | 'output'

type Converters = Record<Side, (options: { target: string; libraryOptions: object }) => unknown>

/** Ask zod, arktype and valibot to describe what they can, and not to throw for a Date or a transform. */
const LIBRARY_OPTIONS = { unrepresentable: 'any', fallback: ({ base }: { base: unknown }) => base, errorMode: 'ignore' }

const converted = { input: new WeakMap<Schema, SchemaNode | null>(), output: new WeakMap<Schema, SchemaNode | null>() }

function convert(schema: Schema, side: Side): unknown {
  if (!isStandardSchema(schema)) return schema
  const { jsonSchema } = schema['~standard'] as { jsonSchema?: Converters }
  return jsonSchema
    ? jsonSchema[side]({ target: 'draft-2020-12', libraryOptions: LIBRARY_OPTIONS })
    : introspect(schema, side)
}

/** zod writes the draft that it is asked for. Other libraries may hand on any JSON Schema that they were given. */
function inDraft2020(given: unknown, schema: Schema): unknown {
  if (isStandardSchema(schema) && schema['~standard'].vendor === 'zod') return given
  return isPlainObject(given) && !schemaFault(given) ? normalForm(given) : given
}

/** A schema as plain JSON Schema, for showing and not for checking; undefined if it cannot be had. Never throws. */
export function toJsonSchema(schema: Schema | undefined, side: Side): SchemaNode | undefined {
  if (!schema) return undefined
  let node = converted[side].get(schema)
  if (node === undefined) {
    try {
      const readable = inDraft2020(convert(schema, side), schema)
      // An input's schema is sent to the guest, so it must be JSON.
      const json: unknown = side === 'input' ? JSON.parse(JSON.stringify(readable)) : readable
      node = isPlainObject(json) ? json : null
    } catch {
      node = null
    }
    converted[side].set(schema, node)
  }
  return node ?? undefined
}
