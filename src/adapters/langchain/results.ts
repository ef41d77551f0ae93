// The value in what a LangChain tool returns.

import { isDeepStrictEqual } from 'node:util'
import { areBlocks, errorIn, fromBlocks, textOf } from '../blocks'
import { valueOf } from '../json-text'
import { fromMcpResult, unwrap } from '../results'

type Fields = Record<string, unknown>

const toBlocks = (content: unknown): unknown[] => (Array.isArray(content) ? content : [{ type: 'text', text: content }])

/** Takes a result out of its message, if it is in one. A message that reports a failure throws. */
export function fromResult(result: unknown): unknown {
  const { lg_name: kind, tool_call_id: isMessage, status, content } = Object(result) as Fields
  if (kind === 'Command') throw new Error('The tool returned a LangGraph Command, which a script cannot carry out.')
  if (isMessage === undefined || content === undefined)
    return Array.isArray(result) && areBlocks(result) ? fromBlocks(result) : unwrap(result)
  if (status === 'error') throw errorIn(toBlocks(content))
  return Array.isArray(content) ? fromBlocks(content) : unwrap(content)
}

const warned = new WeakSet<object>()

/** The result of a tool of `@langchain/mcp-adapters`, which keeps part of it in the artifact, away from the model. */
export function fromMcpMessage(tool: { name: string }, message: unknown, readsArtifacts: boolean | undefined): unknown {
  const shown = fromResult(message)
  const { content, artifact } = Object(message) as Fields
  const entries = (Array.isArray(artifact) ? artifact : []) as Fields[]
  const structuredContent = entries.find(({ type }) => type === 'mcp_structured_content')?.data
  // Major 1 makes the content one text block with the rest of the result on it, which the message writes as JSON.
  const block = valueOf(shown) as Fields | null
  if (entries.length > 0 && textOf(block) !== undefined && (block?.structuredContent ?? block?.meta))
    return fromMcpResult({
      content: [{ type: 'text', text: textOf(block) }],
      structuredContent: block?.structuredContent,
    })
  const withheld = entries.filter(({ type }) => !String(type).startsWith('mcp_'))
  if (readsArtifacts === false || (structuredContent === undefined && withheld.length === 0)) return shown

  const blocks = toBlocks(content)
  const whole = fromMcpResult({ content: [...blocks, ...withheld], structuredContent })
  // Only an application's `outputHandling` puts other blocks than resources there.
  if (readsArtifacts || (blocks.length === 0 && withheld.every(({ type }) => type === 'resource'))) return whole
  if (!warned.has(tool) && !isDeepStrictEqual(valueOf(whole), valueOf(shown))) {
    warned.add(tool)
    const fix = 'Pass mcpArtifacts: true to fromTools to let scripts read it, or false to keep it from them.'
    process.emitWarning(
      `Part of the result of ${tool.name} is in its artifact, which scripts do not get. ${fix}`,
      'SandkeepWarning',
    )
  }
  return shown
}
