import { shorten } from '../failure'
import { isIdentifierName, toIdentifier } from '../tool-names'
import { isPlainObject } from '../plain-data'
import { follow, fragmentKeys, type SchemaNode } from '../schema/keywords'

const MAX_DEPTH = 12
const MAX_ENUM_VALUES = 50
const MAX_BRIEF_ENUM_VALUES = 8
const MAX_NODES = 2000
const MAX_FIELD_NAMES = 12
const MAX_NOTE_LENGTH = 300

const BOUNDS = {
  minimum: '>= ',
  exclusiveMinimum: '> ',
  maximum: '<= ',
  exclusiveMaximum: '< ',
  minLength: 'length >= ',
  maxLength: 'length <= ',
  minItems: 'length >= ',
  maxItems: 'length <= ',
}

/** A type, and the operator that joins its top level if one does. */
interface TypeText {
  text: string
  operator?: '|' | '&'
}

const UNKNOWN: TypeText = { text: 'unknown' }

/** Text made safe to stand on one line of a comment. */
export function commentText(text: string): string {
  return text.replace(/\s+/g, ' ').replaceAll('*/', '*\\/').replaceAll('```', "'''").trim()
}

function join(types: readonly TypeText[], operator: '|' | '&'): TypeText {
  if (operator === '|' && types.includes(UNKNOWN)) return UNKNOWN
  const members = [...new Map(types.filter((type) => type !== UNKNOWN).map((type) => [type.text, type])).values()]
  if (members.length <= 1) return members[0] ?? (operator === '|' ? { text: 'never' } : UNKNOWN)
  const texts = members.map((type) => (type.operator === '|' && operator === '&' ? `(${type.text})` : type.text))
  return { text: texts.join(` ${operator} `), operator }
}

function arrayOf({ text, operator }: TypeText): string {
  return operator ? `(${text})[]` : `${text}[]`
}

/** What a field's type cannot say. */
function noteFor(node: unknown): string {
  if (!isPlainObject(node)) return ''
  const notes = [node.description, node.format].filter((note) => typeof note === 'string' && note !== '')
  if (node.type === 'integer') notes.push('integer')
  for (const [keyword, prefix] of Object.entries(BOUNDS)) {
    const bound = node[keyword]
    if (typeof bound === 'number' && Math.abs(bound) < Number.MAX_SAFE_INTEGER) notes.push(prefix + bound)
  }
  if (typeof node.multipleOf === 'number') notes.push(`multiple of ${node.multipleOf}`)
  if (typeof node.pattern === 'string' && !node.format && node.pattern.length <= 80)
    notes.push(`matches ${node.pattern}`)
  // Python writes a default of null for a field that may be left out, whether or not it takes null.
  if ((node.default ?? null) !== null) notes.push(`default ${JSON.stringify(node.default)}`)
  return notes.length > 0 ? ` /* ${commentText(shorten(notes.join(', '), MAX_NOTE_LENGTH))} */` : ''
}

function keyText(key: string): string {
  return isIdentifierName(key) ? key : JSON.stringify(key)
}

/** An object schema as the names of its fields, the required ones first. Any other schema is just `input`. */
export function fieldNames({ properties, required }: SchemaNode): string {
  if (!isPlainObject(properties)) return 'input'
  const needed = new Set<unknown>(Array.isArray(required) ? required : [])
  const keys = Object.keys(properties).toSorted((a, b) => Number(needed.has(b)) - Number(needed.has(a)))
  const names = keys.slice(0, MAX_FIELD_NAMES).map((key) => keyText(key) + (needed.has(key) ? '' : '?'))
  return names.length === 0 ? '' : `{ ${names.join(', ')}${keys.length > names.length ? ', …' : ''} }`
}

/** Writes JSON Schemas as TypeScript types, with an alias for each schema that is referred to. */
export class TypeWriter {
  /** The declarations of the aliases that have been used, by name. */
  readonly aliases: Map<string, string>
  readonly #taken: Set<string>
  readonly #names = new Map<unknown, string>()
  readonly #isBrief: boolean
  /** How many more levels of objects show their fields. */
  #levels: number
  #root: SchemaNode = {}
  #rootName = ''
  #nodes = 0

  /**
   * `taken` holds the names that other aliases in the same text have. With `levels` the types are brief: they have no
   * aliases or notes, and show the fields of objects only so many levels deep.
   */
  constructor(taken: Set<string>, levels = Infinity) {
    this.#isBrief = levels < Infinity
    this.#levels = levels
    this.aliases = new Map()
    this.#taken = taken
  }

  /** The type of a whole schema. If it refers to itself, its alias is made from `name`. */
  write(schema: SchemaNode, name: string): string {
    this.#root = schema
    this.#rootName = name
    this.#nodes = 0
    const { text } = this.#type(schema, 0)
    return this.#names.get(schema) ?? text
  }

  #type(node: unknown, depth: number): TypeText {
    if (node === false) return { text: 'never' }
    if (!isPlainObject(node) || depth > MAX_DEPTH || ++this.#nodes > MAX_NODES) return UNKNOWN
    const types = (list: unknown[]): TypeText[] => list.map((member) => this.#type(member, depth + 1))
    const parts = [this.#ownType(node, depth)]
    if (typeof node.$ref === 'string') parts.push(this.#reference(node.$ref, depth))
    for (const members of [node.anyOf, node.oneOf]) if (Array.isArray(members)) parts.push(join(types(members), '|'))
    if (Array.isArray(node.allOf)) parts.push(...types(node.allOf))
    const type = join(parts, '&')
    return node.nullable === true ? join([type, { text: 'null' }], '|') : type
  }

  #ownType(node: SchemaNode, depth: number): TypeText {
    if ('const' in node) return { text: JSON.stringify(node.const) }
    if (Array.isArray(node.enum)) {
      const values = node.enum
        .slice(0, this.#isBrief ? MAX_BRIEF_ENUM_VALUES : MAX_ENUM_VALUES)
        .map((value) => ({ text: JSON.stringify(value) }))
      const more = node.enum.length - values.length
      return join(more > 0 ? [...values, { text: `${typeof node.enum.at(-1)} /* ${more} more */` }] : values, '|')
    }
    const implied =
      node.properties || node.additionalProperties ? 'object' : node.items || node.prefixItems ? 'array' : ''
    const names: unknown[] = Array.isArray(node.type) ? node.type : [node.type ?? implied]
    const typeNamed = (name: unknown): TypeText => {
      if (name === 'object') return this.#object(node, depth)
      if (name === 'array') return { text: this.#array(node, depth) }
      if (name === 'integer') return { text: 'number' }
      return ['string', 'number', 'boolean', 'null'].includes(name as string) ? { text: name as string } : UNKNOWN
    }
    return join(names.map(typeNamed), '|')
  }

  #object(node: SchemaNode, depth: number): TypeText {
    if (this.#levels === 0) return { text: 'object' }
    this.#levels -= 1
    const type = this.#members(node, depth)
    this.#levels += 1
    return type
  }

  #members(node: SchemaNode, depth: number): TypeText {
    const required = new Set<unknown>(Array.isArray(node.required) ? node.required : [])
    const members = Object.entries(isPlainObject(node.properties) ? node.properties : {}).map(([key, property]) => {
      const note = this.#isBrief ? '' : noteFor(property)
      return `${keyText(key)}${required.has(key) ? '' : '?'}: ${this.#type(property, depth + 1).text}${note}`
    })
    const others = this.#type(node.additionalProperties, depth + 1)
    const record = { text: `Record<string, ${others.text}>` }
    if (members.length === 0) {
      if (node.anyOf || node.oneOf || node.allOf || node.$ref) return UNKNOWN
      return others.text === 'never' || (node.properties && others === UNKNOWN) ? { text: '{}' } : record
    }
    const literal = { text: `{ ${members.join('; ')} }` }
    return others === UNKNOWN || others.text === 'never' ? literal : join([literal, record], '&')
  }

  #array(node: SchemaNode, depth: number): string {
    const [fixed, rest] = Array.isArray(node.items)
      ? [node.items, node.additionalItems]
      : [node.prefixItems, node.items]
    if (!Array.isArray(fixed)) return arrayOf(this.#type(rest, depth + 1))
    const items = fixed.map((item) => this.#type(item, depth + 1).text)
    return `[${(rest ? [...items, `...${arrayOf(this.#type(rest, depth + 1))}`] : items).join(', ')}]`
  }

  #reference(pointer: string, depth: number): TypeText {
    if (pointer !== '#' && !pointer.startsWith('#/')) return UNKNOWN
    const keys = fragmentKeys(pointer)
    const target = follow(this.#root, keys)
    if (!isPlainObject(target)) return UNKNOWN
    if (this.#isBrief) return this.#type(target, depth + 1)
    let name = this.#names.get(target)
    if (name === undefined) {
      name = this.#freeName(keys.at(-1) ?? this.#rootName)
      this.#names.set(target, name)
      this.aliases.set(name, `type ${name} = ${this.#type(target, 0).text}`)
    }
    return { text: name }
  }

  #freeName(wanted: string): string {
    const words = wanted.split(/[\s./_-]+/).map((word) => word.charAt(0).toUpperCase() + word.slice(1))
    const base = toIdentifier(words.join('') || 'Type')
    let name = base
    for (let suffix = 2; this.#taken.has(name) || name === 'Promise' || name === 'Record'; suffix += 1)
      name = base + suffix
    this.#taken.add(name)
    return name
  }
}
