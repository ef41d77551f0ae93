// Finds what a `$ref` means. Nothing outside the document is ever read.

import { isPlainObject } from '../plain-data'
import { follow, forEachSubschema, fragmentKeys, type SchemaNode } from './keywords'

/** An object that stands in two places is copied to both, unless it holds more schemas than this. */
const MAX_COPIED_SCHEMAS = 20

/** A field that takes a schema refers to one of these. */
const META_SCHEMA = /^https?:\/\/json-schema\.org\/(draft-\d+\/|draft\/[\d-]+\/)?schema#?$/
const ANY_SCHEMA: SchemaNode = { type: ['object', 'boolean'] }

/** The base of relative ids. The name is reserved, and is never looked up. */
const DOCUMENT_URL = 'https://schema.invalid/'

function idOf(node: SchemaNode): string {
  const id = node.$id ?? node.id
  return typeof id === 'string' ? id : ''
}

function isResource(node: SchemaNode): boolean {
  return /^[^#]/.test(idOf(node))
}

function resolveUrl(relative: string, base: string): string {
  return (URL.canParse(relative, base) ? new URL(relative, base).href : relative).replace(/#.*/s, '')
}

/** The schemas of one document, and how they refer to each other. */
export class References {
  readonly #document: SchemaNode
  /** What each schema is in, and how many it holds. That is infinite while they are being counted. */
  readonly #places = new Map<SchemaNode, { parent: SchemaNode | undefined; size: number }>()
  readonly #shared = new Set<SchemaNode>()
  /** Those with an id or an anchor. */
  readonly #named: SchemaNode[] = []

  constructor(document: SchemaNode) {
    this.#document = document
  }

  /** Learns of `root` and all that is in it. */
  add(root: SchemaNode): void {
    if (!this.#places.has(root)) this.#visit(root, undefined)
  }

  /** Whether an object holds itself, or is large and stands in several places, as in a dereferenced document. */
  isShared(node: SchemaNode): boolean {
    return this.#shared.has(node)
  }

  #visit(node: unknown, parent: SchemaNode | undefined): number {
    if (!isPlainObject(node)) return 1
    const known = this.#places.get(node)
    if (known) {
      if (known.size <= MAX_COPIED_SCHEMAS) return known.size
      this.#shared.add(node)
      return 1
    }
    const place = { parent, size: Infinity }
    this.#places.set(node, place)
    if (idOf(node) || node.$anchor || node.$dynamicAnchor) this.#named.push(node)
    let size = 1
    forEachSubschema(node, (child) => (size += this.#visit(child, node)))
    place.size = size
    return size
  }

  /** A schema, and those around it from the nearest outwards. */
  #lineage(node: SchemaNode): SchemaNode[] {
    const lineage = []
    for (let next: SchemaNode | undefined = node; next; next = this.#places.get(next)?.parent) lineage.push(next)
    return lineage
  }

  #resourceOf(node: SchemaNode): SchemaNode {
    return this.#lineage(node).find(isResource) ?? this.#document
  }

  #urlOf(node: SchemaNode): string {
    return this.#lineage(node)
      .filter(isResource)
      .reduceRight((base, resource) => resolveUrl(idOf(resource), base), DOCUMENT_URL)
  }

  #within(scope: SchemaNode, fragment: string): unknown {
    if (fragment === '' || fragment === '/') return scope
    if (fragment.startsWith('/')) return follow(scope, fragmentKeys(fragment))
    return this.#named.find(
      (node) =>
        (node.$anchor === fragment || node.$dynamicAnchor === fragment || idOf(node) === `#${fragment}`) &&
        this.#resourceOf(node) === this.#resourceOf(scope),
    )
  }

  /** What the reference under `keyword` in `from` leads to; undefined if that is not in the document. */
  resolve(from: SchemaNode, keyword: string): unknown {
    const reference = String(from[keyword])
    const [address = '', fragment = ''] = reference.split(/#(.*)/s)
    if (address !== '') {
      const url = resolveUrl(address, this.#urlOf(from))
      const resource = this.#named.find((node) => isResource(node) && this.#urlOf(node) === url)
      if (resource) return this.#within(resource, fragment)
      return META_SCHEMA.test(reference) ? ANY_SCHEMA : undefined
    }
    const lineage = this.#lineage(from)
    const resources = [...lineage.filter(isResource), this.#document]
    if (keyword !== '$ref') {
      const isDynamic = (node: unknown): boolean =>
        isPlainObject(node) && (keyword === '$recursiveRef' ? node.$recursiveAnchor === true : !!node.$dynamicAnchor)
      const targets = resources.map((resource) => this.#within(resource, fragment))
      if (isDynamic(targets[0])) return targets.findLast(isDynamic)
    }
    // A schema that was pasted into another still refers to its own `$defs`, though it has no id.
    for (const scope of [...resources, ...lineage]) {
      const target = this.#within(scope, fragment)
      if (target !== undefined) return target
    }
    return undefined
  }
}
