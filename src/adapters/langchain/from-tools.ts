// LangChain tools as ours.

import { checkKeys, checkOptional } from '../../core'
import type { Schema, SchemaOutput, StandardSchema } from '../../schema/types'
import type { Tool, ToolContext } from '../../tool'
import { byName, cannotImport, toExecute } from '../imported'
import { invokerOf, type LangChainTool } from './invoke'
import { fromMcpMessage, fromResult } from './results'

/** The options of {@link fromTools}. */
export interface LangChainImportOptions {
  /** The `interruptOn` of `humanInTheLoopMiddleware`. Every tool that it names needs approval. */
  interruptOn?: Readonly<Record<string, unknown>>
  /**
   * Lets scripts read what `@langchain/mcp-adapters` puts in the artifact, such as `structuredContent` and embedded
   * resources. By default they get it only from a result with no content, since a hook may have redacted that.
   */
  mcpArtifacts?: boolean
}

/** Asking for `name: string` would widen the names of tools that are defined within the call. */
type Unnamed = Omit<LangChainTool, 'name'>
type NameOf<T> = T extends { name: infer Name extends string } ? Name : never

type Imported<T extends Unnamed> = T['schema'] extends StandardSchema ? Tool<SchemaOutput<T['schema']>> : Tool

/** The outer call's id would turn a result into a message, and its name would mislabel the trace. */
function nestedConfig({ signal, context }: ToolContext): object {
  const {
    toolCall: _call,
    toolCallId: _id,
    runName: _name,
    runId: _run,
    ...config
  } = (context ?? {}) as Record<string, unknown>
  return { ...config, signal }
}

function importTool(original: LangChainTool, { interruptOn = {}, mcpArtifacts }: LangChainImportOptions): Tool {
  const { name, description, schema, responseFormat, metadata = {} } = original
  if (typeof original.invoke !== 'function') throw cannotImport(name, 'it has no invoke method')
  const invoke = invokerOf(original)
  const isMcp = responseFormat === 'content_and_artifact' && 'annotations' in metadata
  return {
    description,
    inputSchema: schema as Schema,
    needsApproval: Object.hasOwn(interruptOn, name) && Boolean(interruptOn[name]),
    execute: toExecute(async (input, context) => {
      if (!isMcp) return fromResult(await invoke(input, nestedConfig(context)))
      // Only a call with an id is answered by a message, which has the artifact.
      const toolCall = { type: 'tool_call', id: context.callId, name, args: input }
      return fromMcpMessage(original, await invoke(input, { ...nestedConfig(context), toolCall }), mcpArtifacts)
    }),
  }
}

/**
 * LangChain tools as ours, with their schemas and types. They carry no approval flag, so pass the `interruptOn` that
 * `humanInTheLoopMiddleware` has: every tool that it names then needs approval.
 */
export function fromTools<const T extends readonly Unnamed[]>(
  tools: T,
  options: LangChainImportOptions = {},
): { [Each in T[number] as NameOf<Each>]: Imported<Each> } {
  checkKeys(options, ['interruptOn', 'mcpArtifacts'], 'the options of fromTools')
  checkOptional(options.mcpArtifacts, 'boolean', 'mcpArtifacts')
  const originals = tools as readonly Unnamed[] as LangChainTool[]
  return byName(originals.map((each) => [each.name, importTool(each, options)])) as never
}
