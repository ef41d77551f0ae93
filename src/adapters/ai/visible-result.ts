// What a script gets of the result of an AI SDK tool that has `toModelOutput`. A script can print all that it gets, so
// it gets no more than the model would have.

import { errorIn, fromBlocks, textOf } from '../blocks'
import { fromMcpResult, isMcpResult, unwrap, type McpResult } from '../results'

/** What `toModelOutput` returns. */
interface ModelOutput {
  type: string
  value?: unknown
  reason?: string
}

/** The source of `@ai-sdk/mcp`'s `toModelOutput`. Its name does not outlast a minifier. */
const MCP_CONVERSION = /["']content["']\s*in\b[^]*["']json["'][^]*["']mimeType["']\s*in\b/

/** Whether a `toModelOutput` is the one that the SDK's MCP client gives every tool, which is not there to hide anything. */
export function isMcpConversion(toModelOutput: unknown): boolean {
  return typeof toModelOutput === 'function' && MCP_CONVERSION.test(String(toModelOutput))
}

function blocksOf({ type, value, reason }: ModelOutput): unknown[] {
  if (type === 'content') return value as unknown[]
  return [{ type: 'text', text: typeof value === 'string' ? value : (reason ?? JSON.stringify(value) ?? '') }]
}

/** An application may have copied the client's conversion in order to change the text. */
function keepsAllText({ content }: McpResult, shown: ModelOutput): boolean {
  const parts = blocksOf(shown)
  const isKept = (block: unknown, index: number): boolean => [undefined, textOf(parts[index])].includes(textOf(block))
  return !Array.isArray(content) || (content.length === parts.length && content.every(isKept))
}

/** The value for the script. `convert` calls `toModelOutput`. A result that reports a failure throws. */
export async function visibleResult(output: unknown, convert: () => unknown, isMcp: boolean): Promise<unknown> {
  // The client has taken this out of its envelope, for a tool that was given an output schema.
  if (isMcp && !isMcpResult(output, true)) return unwrap(output)
  const shown = (await convert()) as ModelOutput
  if (isMcp && keepsAllText(output as McpResult, shown)) return fromMcpResult(output as McpResult)
  const hasFailed = isMcpResult(output) && output.isError
  if (hasFailed || !['text', 'json', 'content'].includes(shown.type)) throw errorIn(blocksOf(shown))
  return shown.type === 'content' ? fromBlocks(blocksOf(shown)) : unwrap(shown.value)
}
