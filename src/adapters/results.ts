// Taking a tool's result out of its envelope.

import { errorIn, fromBlock, fromBlocks, mediaOf, textOf } from './blocks'
import { JsonText, parseText, valueOf } from './json-text'

/** The result of an MCP tool. */
export interface McpResult {
  content?: unknown
  structuredContent?: unknown
  isError?: unknown
}

/** The field of a structured result that holds what the server sent beside it. */
const EXTRA_CONTENT = '_content'

const MCP_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta', 'resultType'])

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** JSON that is the same for equal values, whatever the order of their keys. */
function canonical(value: unknown): string {
  const sortKeys = (_key: string, item: unknown): unknown => {
    // A client has rounded the long integers of `structuredContent`.
    if (typeof item === 'bigint') return Number(item)
    return isRecord(item) ? Object.fromEntries(Object.entries(item).toSorted(([a], [b]) => (a < b ? -1 : 1))) : item
  }
  return JSON.stringify(value, sortKeys)
}

/** What servers repeat of a structured result as blocks: its fields, and the items of those that are lists. */
function partsOf(structured: unknown): unknown[] {
  const fields: unknown[] = typeof structured === 'object' ? Object.values(structured as object) : []
  return [structured, ...fields, ...fields.filter(Array.isArray).flat()]
}

/** The forms in which a structured result may hold a block: as it is, as its text, or as what that text parses to. */
function formsOf(block: unknown): unknown[] {
  const text = textOf(block)
  return text === undefined ? [block] : [block, text, valueOf(parseText(text, true))]
}

/** The values of the blocks that have long integers, by what the client has rounded them to. Each list is last first. */
function exactValues(values: readonly unknown[]): Map<string, unknown[]> {
  const exact = new Map<string, unknown[]>()
  for (const value of values.toReversed()) {
    const isInteger = typeof value === 'string' && /^-?[1-9]\d{15,99}$/.test(value)
    if (!isInteger && !(value instanceof JsonText && value.hasLongInteger)) continue
    const parsed = isInteger ? BigInt(value) : valueOf(value)
    const rounded = canonical(parsed)
    if (!exact.has(rounded)) exact.set(rounded, [])
    exact.get(rounded)?.push(parsed)
  }
  return exact
}

/** Gives the parts of a structured result their exact integers, and media its `bytes` beside the fields that it has. */
function completeParts(structured: Record<string, unknown>, values: readonly unknown[]): Record<string, unknown> {
  const exact = exactValues(values)
  const complete = (part: unknown, isField: boolean): unknown => {
    const replacement = exact.size > 0 ? exact.get(canonical(part))?.pop() : undefined
    if (replacement !== undefined) return replacement
    if (isField && Array.isArray(part)) return part.map((item) => complete(item, false))
    const media = mediaOf(part)
    return media ? { ...media, ...(part as object) } : part
  }
  return Object.fromEntries(Object.entries(structured).map(([key, field]) => [key, complete(field, true)]))
}

/** A structured result, with whatever its blocks add to it. */
function fromStructured(structured: unknown, blocks: readonly unknown[]): unknown {
  if (blocks.length === 0) return structured
  // Most servers send it again as text, in which long integers are still exact.
  const whole = canonical(structured)
  const values = blocks.map(fromBlock)
  const copy = values.find((value) => value instanceof JsonText && canonical(value.value) === whole)
  if (copy && blocks.length === 1) return copy

  const repeated = new Set(partsOf(structured).map(canonical))
  const isExtra = (block: unknown): boolean =>
    !formsOf(block).some((form) => form === '' || repeated.has(canonical(form)))
  const extra = values.filter((_, index) => isExtra(blocks[index])).map(valueOf)
  const exact = valueOf(copy) ?? structured
  const value = isRecord(exact) ? completeParts(exact, values) : exact
  if (extra.length === 0) return value
  return { ...(isRecord(value) && !(EXTRA_CONTENT in value) ? value : { value }), [EXTRA_CONTENT]: extra }
}

/** The value in an MCP result. An error result throws. */
export function fromMcpResult({ content, structuredContent, isError }: McpResult): unknown {
  const blocks: unknown[] = Array.isArray(content) ? content : []
  if (structuredContent == null) {
    if (isError) throw errorIn(blocks)
    return fromBlocks(blocks)
  }
  if (!isError) return fromStructured(structuredContent, blocks)
  const whole = canonical(structuredContent)
  const isRepeated = blocks.some((block) => formsOf(block).some((form) => canonical(form) === whole))
  throw errorIn(isRepeated ? blocks : [...blocks, { type: 'text', text: JSON.stringify(structuredContent) }])
}

/** Whether what a framework's tool returned has come from an MCP server. A server may add fields of its own. */
export function isMcpResult(result: unknown, isLikely = false): result is McpResult {
  if (!isRecord(result)) return false
  const { content, isError, structuredContent, resultType } = result
  if (!Array.isArray(content)) return content === undefined && structuredContent !== undefined && hasOnlyMcpKeys(result)
  if (!content.every((block) => isRecord(block) && typeof block.type === 'string')) return false
  return (
    isLikely ||
    isError === true ||
    structuredContent !== undefined ||
    resultType === 'complete' ||
    hasOnlyMcpKeys(result)
  )
}

function hasOnlyMcpKeys(result: object): boolean {
  return Object.keys(result).every((key) => MCP_KEYS.has(key))
}

/** The value in what a framework's tool returned. */
export function unwrap(result: unknown): unknown {
  if (typeof result === 'string') return parseText(result)
  return isMcpResult(result) ? fromMcpResult(result) : result
}
