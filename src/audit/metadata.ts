import { invalidOption } from '../errors'
import { isPlainObject } from '../plain-data'
import { show } from '../validate'

/** The application's own facts about a sandbox or a run, such as `{ userId: 'u1' }`. It must be JSON. */
export type Metadata = Readonly<Record<string, unknown>>

const MAX_DEPTH = 32

function assertJson(value: unknown, path: string, depth: number): void {
  if (depth > MAX_DEPTH) throw invalidOption(`metadata nests deeper than ${MAX_DEPTH} levels, or is circular.`)
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) assertJson(item, `${path}[${index}]`, depth + 1)
  } else if (isPlainObject(value)) {
    for (const [key, member] of Object.entries(value)) {
      if (member !== undefined) assertJson(member, `${path}.${key}`, depth + 1)
    }
  } else {
    throw invalidOption(`${path} must be a string, number, boolean, null, array or plain object, not ${show(value)}.`)
  }
}

/** Checks a `metadata` option, and lays a copy of it over `base`. */
export function mergeMetadata(base: Metadata | undefined, given: unknown): Metadata | undefined {
  if (given === undefined) return base
  if (!isPlainObject(given)) throw invalidOption(`metadata must be a plain object, not ${show(given)}.`)
  assertJson(given, 'metadata', 0)
  return { ...base, ...(JSON.parse(JSON.stringify(given)) as Metadata) }
}
