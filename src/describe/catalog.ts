import { scriptName } from '../gate/names'
import type { NamedTool, Registry } from '../gate/registry'
import type { Authority } from '../policy/authority'
import { conditionsText } from '../policy/wording'
import { toJsonSchema, type SchemaNode } from '../schema/convert'
import type { Schema } from '../schema/types'
import { commentText, TypeWriter } from './typescript'

/** The guest's JSON parser refuses to nest deeper than 128 levels, and one deep schema must not spoil the list. */
const MAX_SCHEMA_DEPTH = 100

/** A granted tool, as `guest/runtime/src/catalog.rs` reads it. */
export interface CatalogEntry {
  name: string
  description: string
  declaration: string
  inputSchema?: SchemaNode
}

function typeOf(
  writer: TypeWriter,
  schema: Schema | undefined,
  side: 'input' | 'output',
  name: string,
): string | undefined {
  const node = toJsonSchema(schema, side)
  try {
    return node && writer.write(node, `${name} ${side}`)
  } catch {
    return undefined
  }
}

/** A tool's signature, under a comment with its description and the rules in force. */
export function declarationOf({ name, tool }: NamedTool, authority: Authority, takenAliases?: Set<string>): string {
  const writer = new TypeWriter(takenAliases)
  const input = typeOf(writer, tool.inputSchema, 'input', name)
  const output = typeOf(writer, tool.outputSchema, 'output', name) ?? 'unknown'
  const conditions = conditionsText(authority.groupsFor(name))
  const notes = [
    tool.description ?? '',
    conditions && `Allowed: ${conditions}.`,
    tool.needsApproval ? `${tool.needsApproval === true ? 'Needs' : 'May need'} approval.` : '',
  ]
    .map(commentText)
    .filter(Boolean)
  const takesNothing = input === '{}'
  const parameter = takesNothing ? '' : input === undefined ? 'input?: object' : `input: ${input}`
  return [
    ...writer.aliases.values(),
    ...(notes.length > 0 ? [`/** ${notes.join('\n * ')} */`] : []),
    `${scriptName(name)}(${parameter}): Promise<${output}>`,
  ].join('\n')
}

/** The granted tools: those that are registered, then those of the handler that a capability names exactly. */
export function listedTools(registry: Registry, authority: Authority): readonly NamedTool[] {
  const served = authority.handlerPatterns(registry).flatMap((pattern) => registry.resolve(pattern) ?? [])
  return [...authority.grantedTools(registry), ...served]
}

function nestsWithin(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true
  return levels > 0 && Object.values(value).every((item) => nestsWithin(item, levels - 1))
}

const entries = new WeakMap<Authority, WeakMap<NamedTool, CatalogEntry>>()

function entryOf(named: NamedTool, authority: Authority): CatalogEntry {
  let known = entries.get(authority)
  if (!known) entries.set(authority, (known = new WeakMap()))
  let entry = known.get(named)
  if (!entry) {
    const inputSchema = toJsonSchema(named.tool.inputSchema, 'input')
    entry = {
      name: named.name,
      description: named.tool.description ?? '',
      declaration: declarationOf(named, authority),
      ...(inputSchema && nestsWithin(inputSchema, MAX_SCHEMA_DEPTH) && { inputSchema }),
    }
    known.set(named, entry)
  }
  return entry
}

/** Describes every granted tool, or only the named one. */
export function catalogEntries(registry: Registry, authority: Authority, name?: string): CatalogEntry[] {
  if (name === undefined) return listedTools(registry, authority).map((named) => entryOf(named, authority))
  const named = registry.resolve(name)
  return named && authority.grants(named.name) ? [entryOf(named, authority)] : []
}
