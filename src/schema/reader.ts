// Reads a JSON Schema of any dialect into one normal form, from which both its checks and its signature are made.
//
// The normal form is draft 2020-12 with no ids, in which every `$ref` is `#` or `#/$defs/NAME`. Reading finds all that
// would keep a schema from being used, and needs no validator to be loaded.

import { isPlainObject } from '../plain-data'
import { show } from '../validate'
import { annotationsOf, orNull, toDraft2020 } from './dialects'
import { fragmentKeys, IN_PLACE, replaceSubschemas, type SchemaNode } from './keywords'
import { References } from './references'

/** Where the definitions of a normal form are. */
export const DEFINITIONS = '#/$defs/'

const MAX_DEPTH = 200
const REFERRING = ['$ref', '$dynamicRef', '$recursiveRef']

/** How a document's schemas are to be read. */
export interface ReaderOptions {
  /** Whether the keywords beside a `$ref` count for nothing, as in draft 7 and before. */
  ignoresSiblings: boolean
  /** Changes each schema object, in place or not, once it is in draft 2020-12 and before those in it are. */
  adjust?: (node: SchemaNode) => SchemaNode
}

/** A schema that is read whole: the root, or the target of a reference. */
interface Unit {
  readonly schema: unknown
  /** The targets that it refers to. */
  readonly uses: Set<SchemaNode>
  /** Those of them that apply to the same value as it does. */
  readonly usesInPlace: Set<SchemaNode>
}

/** Where in a unit a schema stands. */
interface Position {
  readonly unit: Omit<Unit, 'schema'>
  /** The keywords and names that lead to it. */
  readonly path: string
  readonly name: string
  readonly depth: number
  readonly isInPlace: boolean
}

/** What is wrong with a schema, and where. */
class SchemaFault extends Error {}

const normalForms = new WeakMap<object, SchemaNode>()

/** Reads the schemas of one document. What several of them refer to is read once. */
class SchemaReader {
  readonly #document: SchemaNode
  readonly #options: ReaderOptions
  readonly #references: References
  readonly #names = new Map<SchemaNode, string>()
  readonly #takenNames = new Set<string>(['__proto__'])
  readonly #units = new Map<SchemaNode, Unit>()
  /** The normal forms of the schemas that refer to nothing, which are the same wherever they stand. */
  readonly #plain = new Map<SchemaNode, SchemaNode>()
  #referenceCount = 0
  /** The targets from which no chain of references leads in a circle. */
  readonly #grounded = new Set<SchemaNode>()

  constructor(document: SchemaNode, options: ReaderOptions) {
    this.#document = document
    this.#options = options
    this.#references = new References(document)
  }

  /** The normal form of `root`, with all that it refers to. Throws if it cannot be used. */
  read(root: SchemaNode): SchemaNode {
    const targets = new Set([root])
    for (const target of targets) for (const used of this.#unit(target).uses) targets.add(used)
    const chain = new Set<SchemaNode>()
    for (const target of targets) this.#checkGrounded(target, chain)
    const isDefinition = (target: SchemaNode): boolean => target !== this.#document && this.#names.has(target)
    const definitions = [...targets]
      .filter(isDefinition)
      .map((each) => [this.#names.get(each), this.#unit(each).schema])
    const normal = {
      ...(this.#unit(root).schema as SchemaNode),
      ...(definitions.length > 0 && { $defs: Object.fromEntries(definitions) as SchemaNode }),
    }
    normalForms.set(normal, normal)
    return normal
  }

  #adjust(node: SchemaNode): SchemaNode {
    return this.#options.adjust?.(node) ?? node
  }

  #unit(target: SchemaNode): Unit {
    let unit = this.#units.get(target)
    if (!unit) {
      this.#references.add(target)
      const found = { uses: new Set<SchemaNode>(), usesInPlace: new Set<SchemaNode>() }
      const name = this.#names.get(target) ?? ''
      unit = { ...found, schema: this.#node(target, { unit: found, path: name, name, depth: 0, isInPlace: true }) }
      this.#units.set(target, unit)
    }
    return unit
  }

  #checkGrounded(target: SchemaNode, chain: Set<SchemaNode>): void {
    if (this.#grounded.has(target)) return
    if (chain.has(target)) throw new SchemaFault(`${this.#names.get(target) ?? 'it'} is defined as itself`)
    chain.add(target)
    for (const used of this.#unit(target).usesInPlace) this.#checkGrounded(used, chain)
    this.#grounded.add(target)
  }

  /** The reference by which the normal form reaches `target`. */
  #refer(target: SchemaNode, wantedName: string, { unit, isInPlace }: Position): string {
    this.#referenceCount += 1
    unit.uses.add(target)
    if (isInPlace) unit.usesInPlace.add(target)
    if (target === this.#document) return '#'
    let name = this.#names.get(target)
    if (name === undefined) {
      const base = wantedName.replace(/[^\w.-]+/g, '_') || 'Type'
      name = base
      for (let suffix = 2; this.#takenNames.has(name); suffix += 1) name = base + suffix
      this.#takenNames.add(name)
      this.#names.set(target, name)
    }
    return DEFINITIONS + name
  }

  #resolveReferences(given: SchemaNode, node: SchemaNode, position: Position): void {
    for (const keyword of REFERRING) {
      const reference = given[keyword]
      if (typeof reference !== 'string') continue
      const target = this.#references.resolve(given, keyword)
      if (keyword === '$ref') delete node.$ref
      if (target === true) continue
      if (target !== false && !isPlainObject(target)) {
        throw new Error(`${keyword} ${show(reference)} leads to no schema in this document`)
      }
      const name = fragmentKeys(`/${reference.replace(/^.*#(?=.)/s, '')}`).at(-1) ?? ''
      const part = target && { $ref: this.#refer(target, name, position) }
      if (part && !('$ref' in node)) node.$ref = part.$ref
      else node.allOf = [...((node.allOf as unknown[] | undefined) ?? []), part]
    }
  }

  #node(given: SchemaNode, position: Position): SchemaNode {
    const { unit, path, depth, isInPlace } = position
    try {
      if (depth > MAX_DEPTH) throw new SchemaFault(`it nests deeper than ${MAX_DEPTH} levels`)
      const counted =
        this.#options.ignoresSiblings && given.$ref ? { ...annotationsOf(given), $ref: given.$ref } : given
      const node = replaceSubschemas(this.#adjust(toDraft2020(counted)), (child, keyword, name) =>
        this.#child(child, {
          unit,
          path: name === undefined ? `${path}.${keyword}` : `${path}.${keyword}.${name}`,
          name: name ?? '',
          depth: depth + 1,
          isInPlace: isInPlace && IN_PLACE.has(keyword),
        }),
      )
      this.#resolveReferences(given, node, position)
      return given.nullable === true ? orNull(node) : node
    } catch (error) {
      throw error instanceof SchemaFault ? error : faultAt(path, (error as Error).message)
    }
  }

  #child(child: unknown, position: Position): unknown {
    if (typeof child === 'boolean') return child
    if (!isPlainObject(child) || '~standard' in child) {
      throw faultAt(position.path, `it must be a JSON Schema, not ${show(child)}`)
    }
    if (this.#references.isShared(child)) {
      const name = typeof child.title === 'string' ? child.title : position.name
      return { ...this.#adjust(annotationsOf(child)), $ref: this.#refer(child, name, position) }
    }
    const countBefore = this.#referenceCount
    const node = this.#plain.get(child) ?? this.#node(child, position)
    if (this.#referenceCount === countBefore) this.#plain.set(child, node)
    return node
  }
}

function faultAt(path: string, message: string): SchemaFault {
  return new SchemaFault(path === '' ? message : `at ${path.replace(/^\./, '')}, ${message}`)
}

/** The normal form of a JSON Schema. Throws if it cannot be used. */
export function normalForm(schema: object): SchemaNode {
  let normal = normalForms.get(schema)
  if (!normal) {
    const root = schema as SchemaNode
    normal = new SchemaReader(root, { ignoresSiblings: /\/draft-0\d\//.test(String(root.$schema)) }).read(root)
    normalForms.set(schema, normal)
  }
  return normal
}

/** The schema that a reference in the normal form `root` leads to. */
export function targetOf(root: SchemaNode, reference: string): SchemaNode {
  return reference === '#' ? root : ((root.$defs as SchemaNode)[reference.slice(DEFINITIONS.length)] as SchemaNode)
}

/** Why a schema cannot check inputs; undefined if it can. A Standard Schema checks them itself. */
export function schemaFault(schema: object): string | undefined {
  if ('~standard' in schema) return undefined
  try {
    normalForm(schema)
    return undefined
  } catch (error) {
    return (error as Error).message
  }
}

/** A reader for the schemas of one document. */
export function createSchemaReader(document: SchemaNode, options: ReaderOptions): Pick<SchemaReader, 'read'> {
  return new SchemaReader(document, options)
}
