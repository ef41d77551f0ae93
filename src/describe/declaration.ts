// One tool as the model reads it: a TypeScript signature under a comment.

import { shorten } from '../failure'
import { scriptName, startsWithGlobal } from '../tool-names'
import { isPlainObject } from '../plain-data'
import type { NamedTool } from '../registry'
import type { Authority } from '../policy/authority'
import { broughtText, conditionsText } from '../policy/wording'
import { toJsonSchema, type Side } from '../schema/convert'
import { forEachSubschema, type SchemaNode } from '../schema/keywords'
import type { Schema } from '../schema/types'
import { commentText, fieldNames, TypeWriter } from './typescript'

/** How much is said of a tool, from most to least: all; its first sentence and its input's types; its fields' names. */
export const DETAILS = ['full', 'types', 'fields'] as const

/** One of {@link DETAILS}. */
export type Detail = (typeof DETAILS)[number]

const MAX_SENTENCE_LENGTH = 120

/** A result with more parts is written in brief: an HTTP API's can take pages. */
const MAX_RESULT_SCHEMAS = 200
const MAX_BRIEF_RESULT_LENGTH = 2500

function written(schema: Schema | undefined, side: Side, write: (node: SchemaNode) => string): string | undefined {
  const node = toJsonSchema(schema, side)
  try {
    return node && write(node)
  } catch {
    return undefined
  }
}

/** A first parameter that is a flat object pattern, with no string, bracket or comment that could hide a comma. */
const FLAT_PATTERN = /^[\w$\s]*\(\s*\{([\w$\s,:=.-]+)\}/

/** For a tool with no schema, one with the fields that its function destructures. Defaults are never shown. */
function destructuredSchema(execute: NamedTool['tool']['execute']): SchemaNode | undefined {
  const members = FLAT_PATTERN.exec(Function.prototype.toString.call(execute))?.[1]?.split(',') ?? []
  const keys = members.flatMap((member) => /^\s*([\w$]+)/.exec(member)?.[1] ?? [])
  if (keys.length === 0 || members.some((member) => member.includes('...'))) return undefined
  return { properties: Object.fromEntries(keys.map((key) => [key, true])) }
}

/** What a script writes to call a tool. */
export function calleeOf({ name, isServed }: NamedTool): string {
  if (isServed) return `tools[${JSON.stringify(name)}]`
  return startsWithGlobal(name) ? `tools.${scriptName(name)}` : scriptName(name)
}

/** The rules in force for a tool, a sentence each. */
export function rulesOf({ name, tool }: NamedTool, authority: Authority): string[] {
  const conditions = conditionsText(authority.groupsFor(name))
  return [
    conditions && `Allowed: ${conditions}.`,
    broughtText(authority.labelling.ofTool(name)),
    tool.needsApproval ? `${tool.needsApproval === true ? 'Needs' : 'May need'} approval.` : '',
  ].filter(Boolean)
}

function descriptionOf(description: string, detail: Detail): string {
  if (detail !== 'types') return detail === 'full' ? description : ''
  return shorten(description.trim().split(/(?<=[.!?])\s+(?=[A-Z])|\n/, 1)[0] ?? '', MAX_SENTENCE_LENGTH)
}

function isLarge(schema: SchemaNode): boolean {
  const parts = [schema]
  for (const part of parts) {
    forEachSubschema(part, (child) => isPlainObject(child) && parts.push(child))
    if (parts.length > MAX_RESULT_SCHEMAS) return true
  }
  return false
}

function resultType(schema: SchemaNode, name: string, writer: TypeWriter): string {
  if (!isLarge(schema)) return writer.write(schema, name)
  const nested = new TypeWriter(new Set(), 2).write(schema, name)
  return nested.length <= MAX_BRIEF_RESULT_LENGTH ? nested : new TypeWriter(new Set(), 1).write(schema, name)
}

/** What follows the tool's name. */
function signatureOf({ name, tool }: NamedTool, detail: Detail, writer: TypeWriter): string {
  const schema = tool.inputSchema ?? destructuredSchema(tool.execute)
  if (detail === 'fields') return `(${written(schema, 'input', fieldNames) ?? 'input?'})`
  const input = written(schema, 'input', (node) => writer.write(node, `${name} input`))
  const parameter = input === '{}' ? '' : input === undefined ? 'input?: object' : `input: ${input}`
  if (detail === 'types') return `(${parameter})`
  const output = written(tool.outputSchema, 'output', (node) => resultType(node, `${name} output`, writer))
  return `(${parameter}): Promise<${output ?? 'unknown'}>`
}

/** A tool's signature, under a comment with its description and the rules in force. */
export function declarationOf(
  named: NamedTool,
  authority: Authority,
  detail: Detail = 'full',
  takenAliases = new Set<string>(),
): string {
  const writer = new TypeWriter(takenAliases, detail === 'full' ? undefined : 2)
  const signature = signatureOf(named, detail, writer)
  const notes = [descriptionOf(named.tool.description ?? '', detail), ...rulesOf(named, authority)]
    .map(commentText)
    .filter(Boolean)
  return [
    ...writer.aliases.values(),
    ...(notes.length > 0 ? [`/** ${notes.join('\n * ')} */`] : []),
    calleeOf(named) + signature,
  ].join('\n')
}
