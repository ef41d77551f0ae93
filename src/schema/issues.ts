// Ajv's errors in words. Of a union, only those of the alternative that was meant are told.

import type { ErrorObject } from 'ajv'
import { isPlainObject } from '../plain-data'
import { pointerKeys, type SchemaNode } from './keywords'
import { targetOf } from './reader'
import type { SchemaIssue } from './types'

const MAX_ISSUES = 100
const MAX_LISTED_ALTERNATIVES = 4

/** A tag says more about the alternative that was meant than any number of other fields. */
const TAG_WEIGHT = 1e6

/** One alternative of a union, and why the value does not fit it. */
interface Alternative {
  schema: unknown
  errors: ErrorObject[]
}

/** What an alternative asks of an object. */
interface Outline {
  fields: Set<string>
  required: Set<string>
  /** The fields that take only certain values, and those values. */
  choices: Map<string, unknown[]>
}

function toIssue({ instancePath, keyword, params, message = 'is invalid' }: ErrorObject): SchemaIssue {
  const path = pointerKeys(instancePath)
  const unexpected: unknown = params.additionalProperty ?? params.unevaluatedProperty
  if (typeof unexpected === 'string') return { path: [...path, unexpected], message: 'is not a known field' }
  if (keyword === 'required') return { path: [...path, String(params.missingProperty)], message: 'is required' }
  if (keyword === 'enum') return { path, message: `must be one of ${JSON.stringify(params.allowedValues)}` }
  if (keyword === 'const') return { path, message: `must be ${JSON.stringify(params.allowedValue)}` }
  if (keyword === 'type') return { path, message: `must be ${[params.type].flat().join(' or ')}` }
  if (keyword === 'oneOf') return { path, message: 'fits several of its alternatives, and must fit only one' }
  return { path, message }
}

/** Whether an error says that a value fits no alternative. */
function isUnion(error: ErrorObject | undefined): error is ErrorObject {
  return error?.keyword === 'anyOf' || (error?.keyword === 'oneOf' && !error.params.passingSchemas)
}

/** Splits errors that end in a union's by its alternatives. A union that is itself an alternative gives its own. */
function alternativesOf(errors: ErrorObject[]): Alternative[] {
  const union = errors.at(-1) as ErrorObject
  const wrappers = new Set(union.schema as unknown[])
  let start = 0
  return errors.flatMap(({ parentSchema, schema, instancePath }, index) => {
    if (instancePath !== union.instancePath || !wrappers.has(parentSchema)) return []
    const own = errors.slice(start, index)
    start = index + 1
    const last = own.at(-1)
    if (isUnion(last) && last.instancePath === instancePath) return alternativesOf(own)
    return { schema: (schema as unknown[])[0], errors: own }
  })
}

/** A schema, and those that apply to the same value whatever it is. */
function partsOf(root: SchemaNode, schema: unknown): SchemaNode[] {
  const parts = new Set([schema].filter(isPlainObject))
  for (const { $ref, allOf = [] } of parts) {
    if (typeof $ref === 'string') parts.add(targetOf(root, $ref))
    for (const member of allOf as unknown[]) if (isPlainObject(member)) parts.add(member)
  }
  return [...parts]
}

function outlineOf(root: SchemaNode, schema: unknown): Outline {
  const outline: Outline = { fields: new Set(), required: new Set(), choices: new Map() }
  for (const { properties = {}, required = [] } of partsOf(root, schema)) {
    for (const name of required as string[]) outline.required.add(name)
    for (const [name, field] of Object.entries(properties as SchemaNode)) {
      outline.fields.add(name)
      const limited = partsOf(root, field).find((part) => 'const' in part || 'enum' in part)
      if (limited) outline.choices.set(name, 'const' in limited ? [limited.const] : (limited.enum as unknown[]))
    }
  }
  return outline
}

/** The fields whose values tell the alternatives apart. */
function tagsOf(outlines: readonly Outline[]): string[] {
  const names = new Set(outlines.flatMap(({ choices }) => [...choices.keys()]))
  return [...names].filter((name) => {
    const lists = outlines.map(({ choices }) => choices.get(name)).filter((values) => values !== undefined)
    return new Set(lists.map((values) => JSON.stringify(values))).size > 1
  })
}

/** How well an object's fields agree with an alternative. */
function likeness(value: SchemaNode, { fields, required, choices }: Outline, tags: readonly string[]): number {
  const has = (name: string): boolean => Object.hasOwn(value, name)
  const votes = tags.filter((tag) => has(tag) && choices.has(tag)).map((tag) => choices.get(tag)?.includes(value[tag]))
  const tagScore = votes.reduce((sum, agrees) => sum + (agrees ? TAG_WEIGHT : -TAG_WEIGHT), 0)
  return tagScore + 2 * [...fields].filter(has).length - [...required].filter((name) => !has(name)).length
}

/** The issue of a tag that every alternative has, if its value is that of none. */
function tagIssue(value: SchemaNode, outlines: readonly Outline[], tag: string, path: string[]): SchemaIssue[] {
  if (!outlines.every(({ choices }) => choices.has(tag))) return []
  const values = [...new Set(outlines.flatMap(({ choices }) => choices.get(tag)))]
  const isRight = Object.hasOwn(value, tag)
    ? values.includes(value[tag])
    : outlines.some(({ required }) => !required.has(tag))
  return isRight ? [] : [{ path: [...path, tag], message: `must be one of ${JSON.stringify(values)}` }]
}

/** What an alternative wants instead, if the value is not even of its kind. */
function wantedKinds({ errors }: Alternative, instancePath: string): string[] | undefined {
  const { keyword, params, instancePath: errorPath } = errors.at(-1) ?? {}
  if (errorPath !== instancePath || !params) return undefined
  if (keyword === 'type') return [params.type as string | string[]].flat()
  if (keyword === 'false schema') return []
  const values = keyword === 'const' ? [params.allowedValue] : (params.allowedValues as unknown[] | undefined)
  return values?.map((value) => JSON.stringify(value))
}

/** One issue for alternatives that may equally have been meant. */
function eitherOf(lists: SchemaIssue[][], path: string[]): SchemaIssue[] {
  const textOf = ({ path: own = [], message }: SchemaIssue): string =>
    [own.slice(path.length).join('.'), message].filter(Boolean).join(' ')
  const texts = new Set(lists.map((issues) => issues.map(textOf).join(' and ')))
  return texts.size === 1 ? (lists[0] as SchemaIssue[]) : [{ path, message: [...texts].join(', or ') }]
}

/** The issues in the errors that Ajv gave for the program `root`. */
export function toIssues(root: SchemaNode, errors: ErrorObject[]): SchemaIssue[] {
  // What follows a union's error only says that the keyword around it failed too.
  const end = errors.findLastIndex(({ keyword }) => keyword !== 'if' && keyword !== 'propertyNames')
  const union = errors[end]
  if (!isUnion(union)) {
    return (errors.at(-1)?.keyword === 'oneOf' ? errors.slice(-1) : errors.slice(-MAX_ISSUES)).map(toIssue)
  }
  const { instancePath, data } = union
  const path = pointerKeys(instancePath)
  const all = alternativesOf(errors.slice(0, end + 1))
  let meant = all.filter((alternative) => !wantedKinds(alternative, instancePath))
  if (meant.length === 0) {
    const kinds = new Set(all.flatMap((alternative) => wantedKinds(alternative, instancePath)))
    return [{ path, message: kinds.size > 0 ? `must be ${[...kinds].join(' or ')}` : 'is not allowed' }]
  }
  if (meant.length > 1 && isPlainObject(data)) {
    const outlines = meant.map(({ schema }) => outlineOf(root, schema))
    const tags = tagsOf(outlines)
    const wrongTags = tags.flatMap((tag) => tagIssue(data, outlines, tag, path))
    if (wrongTags.length > 0) return wrongTags
    const scores = outlines.map((outline) => likeness(data, outline, tags))
    const best = Math.max(...scores)
    meant = meant.filter((_, index) => scores[index] === best)
  }
  const lists = meant.slice(0, MAX_LISTED_ALTERNATIVES).map((alternative) => toIssues(root, alternative.errors))
  return eitherOf(lists, path)
}
