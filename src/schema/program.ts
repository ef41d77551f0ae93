// Turns a normal form into the schema that Ajv compiles: with only the defaults that may be filled in, and with each
// alternative of a union marked.

import { isPlainObject } from '../plain-data'
import { replaceSubschemas, type SchemaNode } from './keywords'
import { DEFINITIONS, targetOf } from './reader'

/** The keywords whose schemas are only tried. A default from one that failed would stay in the input. */
const TRIED = new Set(['anyOf', 'oneOf', 'not', 'if', 'contains', 'propertyNames'])

/** Compiles a schema into a function that says whether a value is valid, and fills in its defaults. */
export type Compile = (schema: SchemaNode) => (value: unknown) => boolean

/** One version of the schema for Ajv. */
class Program {
  /** The fields that have a default which is not known to fit. */
  readonly doubtful = new Set<SchemaNode>()
  readonly #root: SchemaNode
  readonly #fitting: ReadonlySet<SchemaNode>
  readonly #definitions = new Map<string, { target: SchemaNode; fills: boolean }>()

  constructor(root: SchemaNode, fitting: ReadonlySet<SchemaNode>) {
    this.#root = root
    this.#fitting = fitting
  }

  /** `top`, which may refer to the definitions of the normal form, as a whole schema. */
  write(top: SchemaNode): SchemaNode {
    const schema = this.#copy(top, true, false) as SchemaNode
    const $defs: SchemaNode = {}
    for (const [name, { target, fills }] of this.#definitions) $defs[name] = this.#copy(target, fills, false)
    return { ...schema, $defs }
  }

  #copy(node: unknown, fills: boolean, isField: boolean): unknown {
    if (!isPlainObject(node)) return node
    const { default: value, $defs: _, ...rest } = node
    const copy = replaceSubschemas(rest, (child, keyword) => {
      const member = this.#copy(child, fills && !TRIED.has(keyword), keyword === 'properties')
      // Ajv lists the errors of all alternatives in one row. The error of this wrapper shows where each one's end.
      return keyword === 'anyOf' || keyword === 'oneOf' ? { anyOf: [member] } : member
    })
    if (typeof node.$ref === 'string') {
      const name = `${fills ? 'filling' : 'trying'}${node.$ref.slice(DEFINITIONS.length - 1).replace('/', '.')}`
      this.#definitions.set(name, { target: targetOf(this.#root, node.$ref), fills })
      copy.$ref = DEFINITIONS + name
    }
    if (value !== undefined && fills && isField) {
      if (this.#fitting.has(node)) copy.default = value
      else this.doubtful.add(node)
    }
    return copy
  }
}

/** The schema for Ajv. A default that does not fit its own field is left out: Pydantic writes one for `x: str = None`. */
export function toProgram(root: SchemaNode, compile: Compile): SchemaNode {
  const fitting = new Set<SchemaNode>()
  for (let isFirstRound = true; ; isFirstRound = false) {
    const program = new Program(root, fitting)
    const schema = program.write(root)
    // An object may come to fit once the defaults of its own fields are filled in.
    const fields = [...program.doubtful].filter((field) => isFirstRound || isPlainObject(field.default))
    if (fields.length === 0) return schema
    const properties = Object.fromEntries(fields.map((field, index) => [index, field]))
    const accepts = compile(new Program(root, fitting).write({ properties }))
    const found = fields.filter((field, index) => accepts({ [index]: structuredClone(field.default) }))
    if (found.length === 0) return schema
    for (const field of found) fitting.add(field)
  }
}
