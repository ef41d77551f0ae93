// What every framework's `fromTools` shares: schemas, names, and taking results out of their envelopes.

import { decodeValue, invalidOption } from '../core'
import type { SchemaIssue, StandardSchema } from '../schema/types'
import type { Tool, ToolFunction } from '../tool'

/** Functions by tool name, for definitions that carry none. */
export type Handlers = Readonly<Record<string, ToolFunction>>

const LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,}\]]/
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"\s*:?|[-\d][-+.\deE]*/g

/** Parses valid JSON so that an integer too large for a number becomes a `BigInt`. */
function parseExactly(json: string): unknown {
  const escape = (token: string): string => {
    if (token.startsWith('"\\u0000') && !token.endsWith(':')) return `"\\u0000${token.slice(1)}`
    return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"\\u0000n${token}"` : token
  }
  return decodeValue(json.replace(TOKEN, escape))
}

/** Parses text that is a JSON object or array. With `scalars`, also a number, boolean or null that loses nothing. */
export function parseText(value: unknown, scalars = false): unknown {
  if (typeof value !== 'string') return value
  let parsed: unknown
  try {
    parsed = JSON.parse(value)
  } catch {
    return value
  }
  if (typeof parsed === 'object' && parsed !== null) return LONG_INTEGER.test(value) ? parseExactly(value) : parsed
  return scalars && String(parsed) === value ? parsed : value
}

function textOf(block: unknown): string | undefined {
  const { type, text } = (block ?? {}) as { type?: unknown; text?: unknown }
  return type === 'text' && typeof text === 'string' ? text : undefined
}

/** The value in a list of content blocks. Text is parsed; other blocks stay as they are. */
export function fromBlocks(blocks: readonly unknown[]): unknown {
  const values = blocks.map((block) => parseText(textOf(block) ?? block, true))
  return values.length <= 1 ? (values[0] ?? null) : values
}

/** The result of an MCP tool. */
export interface McpResult {
  content?: unknown
  structuredContent?: unknown
  isError?: unknown
}

/** The value in an MCP result. An error result throws. */
export function fromMcpResult({ content, structuredContent, isError }: McpResult): unknown {
  const blocks: unknown[] = Array.isArray(content) ? content : []
  if (isError) throw new Error(blocks.map(textOf).filter(Boolean).join('\n') || 'The tool reported an error.')
  return structuredContent ?? fromBlocks(blocks)
}

const MCP_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta'])

/** The value in what a framework's tool returned, which may have come from an MCP server. */
export function unwrap(result: unknown): unknown {
  const { content } = (result ?? {}) as McpResult
  const isMcp =
    Array.isArray(content) &&
    content.every((block) => typeof (block as { type?: unknown } | null)?.type === 'string') &&
    Object.keys(result as object).every((key) => MCP_KEYS.has(key))
  return isMcp ? fromMcpResult(result as McpResult) : parseText(result)
}

/** A Standard Schema that also describes itself, if a JSON Schema is known. */
export function standardSchema(
  validate: StandardSchema['~standard']['validate'],
  jsonSchema: object | undefined,
): StandardSchema {
  const convert = (): object | undefined => structuredClone(jsonSchema)
  return {
    '~standard': {
      version: 1,
      vendor: 'sandkeep',
      validate,
      ...(jsonSchema && { jsonSchema: { input: convert, output: convert } }),
    },
  }
}

/** The issues in a validator's error. */
export function issuesOf(error: Error & { issues?: SchemaIssue[] }): SchemaIssue[] {
  return error.issues ?? [{ message: error.message }]
}

/** Collects tools by name. Two with one name would hide each other, so that throws. */
export function byName(entries: readonly (readonly [string, Tool])[]): Record<string, Tool> {
  const names = new Set<string>()
  for (const [name] of entries) {
    if (names.has(name)) throw invalidOption(`fromTools: two tools are named ${name}.`)
    names.add(name)
  }
  return Object.fromEntries(entries)
}

/** The error for a tool that cannot be called from a script. */
export function cannotImport(name: string, reason: string): Error {
  return invalidOption(`fromTools: ${name} cannot be imported, because ${reason}.`)
}

/** The function for a definition that carries none. */
export function handlerOf(name: string, handlers: Handlers): ToolFunction {
  const handler = Object.hasOwn(handlers, name) ? handlers[name] : undefined
  if (!handler) throw cannotImport(name, 'it has no function. Pass one by its name in the second argument')
  return async (input, context) => unwrap(await handler(input, context))
}
