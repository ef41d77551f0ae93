// LangChain tools as ours.

import { checkKeys } from '../../core'
import type { Schema, SchemaOutput, StandardSchema } from '../../schema/types'
import type { Tool, ToolContext } from '../../tool'
import { byName, cannotImport, fromBlocks, unwrap } from '../imported'

/** What is used of a LangChain tool. */
interface LangChainTool {
  name: string
  description?: string
  schema: unknown
  invoke(input: never, config?: never): Promise<unknown>
}

/** Asking for `name: string` would widen the names of tools that are defined within the call. */
type Unnamed = Omit<LangChainTool, 'name'>
type NameOf<T> = T extends { name: infer Name extends string } ? Name : never

type Imported<T extends Unnamed> = T['schema'] extends StandardSchema ? Tool<SchemaOutput<T['schema']>> : Tool

/** The outer call's id would turn a result into a message, and its name would mislabel the trace. */
function nestedConfig({ signal, context }: ToolContext): never {
  const {
    toolCall: _call,
    toolCallId: _id,
    runName: _name,
    runId: _run,
    ...config
  } = (context ?? {}) as Record<string, unknown>
  return { ...config, signal } as never
}

function fromMessage(result: unknown): unknown {
  const { lg_name: kind, tool_call_id: isMessage, status, content } = Object(result) as Record<string, unknown>
  if (kind === 'Command') throw new Error('The tool returned a LangGraph Command, which a script cannot carry out.')
  if (isMessage === undefined || content === undefined) return unwrap(result)
  if (status === 'error') throw new Error(typeof content === 'string' ? content : JSON.stringify(content))
  return Array.isArray(content) ? fromBlocks(content) : unwrap(content)
}

function importTool(original: LangChainTool, needsApproval: boolean): Tool {
  if (typeof original.invoke !== 'function') throw cannotImport(original.name, 'it has no invoke method')
  // The gate has applied the schema. Applying its transforms again would give the tool a value that no rule has judged.
  const unchecked = Object.create(original, { schema: { value: {} } }) as LangChainTool
  return {
    description: original.description,
    inputSchema: original.schema as Schema,
    needsApproval,
    async execute(input, context) {
      // LangChain would take such an input for an envelope, and hand the tool what is inside it.
      if (input?.type === 'tool_call')
        throw new Error('An input whose type is "tool_call" cannot be passed to a LangChain tool.')
      return fromMessage(
        await (typeof input === 'string' ? original : unchecked).invoke(input as never, nestedConfig(context)),
      )
    },
  }
}

/**
 * LangChain tools as ours, with their schemas and types. They carry no approval flag, so pass the `interruptOn` that
 * `humanInTheLoopMiddleware` has: every tool that it names then needs approval.
 */
export function fromTools<const T extends readonly Unnamed[]>(
  tools: T,
  options: { interruptOn?: Readonly<Record<string, unknown>> } = {},
): { [Each in T[number] as NameOf<Each>]: Imported<Each> } {
  checkKeys(options, ['interruptOn'], 'the options of fromTools')
  const { interruptOn = {} } = options
  return byName(
    (tools as readonly Unnamed[] as LangChainTool[]).map((each) => [
      each.name,
      importTool(each, Object.hasOwn(interruptOn, each.name) && Boolean(interruptOn[each.name])),
    ]),
  ) as never
}
