import { setImmediate as nextTurn } from 'node:timers'
import type { NamedTool, Registry } from '../registry'
import type { Authority } from '../policy/authority'
import { toJsonSchema } from '../schema/convert'
import type { SchemaNode } from '../schema/keywords'
import { declarationOf } from './declaration'

/** The guest's JSON parser refuses to nest deeper than 128 levels, and one deep schema must not spoil the list. */
const MAX_SCHEMA_DEPTH = 100

/** Converting a schema takes about a millisecond, and the event loop should not wait for a thousand. */
const ENTRIES_PER_TURN = 8

/** A search shows 20 tools, and a run's output holds 16 KiB by default. */
const MAX_FOUND_LENGTH = 600

/** A granted tool, as `guest/runtime/src/catalog.rs` reads it. */
interface CatalogEntry {
  name: string
  description: string
  declaration: string
  /** What a search shows in place of a long declaration. */
  brief?: string
  inputSchema?: SchemaNode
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

function briefOf(named: NamedTool, authority: Authority): string {
  const typed = declarationOf(named, authority, 'types')
  const brief = typed.length <= MAX_FOUND_LENGTH ? typed : declarationOf(named, authority, 'fields')
  return `${brief} // Abridged: look it up for more.`
}

function entryJson(named: NamedTool, authority: Authority): string {
  const inputSchema = toJsonSchema(named.tool.inputSchema, 'input')
  const declaration = declarationOf(named, authority)
  const entry: CatalogEntry = {
    name: named.name,
    description: named.tool.description ?? '',
    declaration,
    ...(declaration.length > MAX_FOUND_LENGTH && { brief: briefOf(named, authority) }),
    ...(inputSchema && nestsWithin(inputSchema, MAX_SCHEMA_DEPTH) && { inputSchema }),
  }
  // Half a surrogate pair in one description would make the whole list unreadable to the guest.
  return JSON.stringify(entry).replace(/\\(?:\\|ud[89a-f]..)/g, (escape) => (escape === '\\\\' ? escape : '\ufffd'))
}

/** The granted tools as JSON for the guest, each written once however often a script asks. */
export class Catalog {
  readonly #registry: Registry
  readonly #authority: Authority
  readonly #entries = new WeakMap<NamedTool, string>()
  #all: Promise<string> | undefined

  constructor(registry: Registry, authority: Authority) {
    this.#registry = registry
    this.#authority = authority
  }

  /** An array of the named tool, which is empty unless it is granted. */
  one(name: string): string {
    const named = this.#registry.resolve(name)
    return named && this.#authority.grants(named.name) ? `[${this.#entry(named)}]` : '[]'
  }

  /** An array of them all. */
  all(): Promise<string> {
    return (this.#all ??= this.#writeAll())
  }

  async #writeAll(): Promise<string> {
    const entries: string[] = []
    for (const named of listedTools(this.#registry, this.#authority)) {
      if (entries.push(this.#entry(named)) % ENTRIES_PER_TURN === 0) await new Promise((resolve) => nextTurn(resolve))
    }
    return `[${entries.join(',')}]`
  }

  #entry(named: NamedTool): string {
    const entry = this.#entries.get(named) ?? entryJson(named, this.#authority)
    this.#entries.set(named, entry)
    return entry
  }
}
