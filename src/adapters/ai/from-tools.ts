// AI SDK tools as ours.

import { applySchema, checkKeys, show } from '../../core'
import type { Schema } from '../../schema/types'
import type { Tool, ToolContext } from '../../tool'
import { byName, cannotImport, issuesOf, standardSchema, toExecute } from '../imported'
import { toJsonInput } from '../json-input'
import { unwrap } from '../results'
import { isMcpConversion, visibleResult } from './visible-result'

/** What is used of an AI SDK tool. */
interface AiTool {
  description?: unknown
  inputSchema: unknown
  outputSchema?: unknown
  contextSchema?: unknown
  needsApproval?: unknown
  toModelOutput?: ((options: never) => unknown) | undefined
  execute?: ((input: never, options: never) => unknown) | undefined
}

/** An AI SDK tool as ours, with the same input type. */
export type ImportedTool<T> = T extends { execute?: ((input: infer Input, options: never) => unknown) | undefined }
  ? Tool<Input>
  : Tool

/** The options of {@link fromTools}. */
export interface AiImportOptions {
  /** Major 7's `toolsContext`: each tool's `context`, by its name. A tool without an entry gets the code tool's. */
  toolsContext?: Readonly<Record<string, unknown>>
}

interface WrappedSchema {
  jsonSchema: object
  validate?: (value: unknown) => PromiseLike<{ success: true; value: unknown } | { success: false; error: Error }>
}

function toSchema(name: string, given: unknown): Schema {
  const schema: unknown = typeof given === 'function' && !('~standard' in given) ? given() : given
  if (!(Symbol.for('vercel.ai.schema') in Object(schema))) return schema as Schema
  const { jsonSchema, validate } = schema as WrappedSchema
  const isPromised = 'then' in jsonSchema
  if (!validate && isPromised) throw cannotImport(name, 'its JSON Schema is a promise. Await it first')
  if (!validate) return jsonSchema
  return standardSchema(
    async (value) => {
      const result = await validate(value)
      return result.success ? { value: result.value } : { issues: issuesOf(result.error) }
    },
    isPromised ? undefined : jsonSchema,
  )
}

async function lastOf(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result
  let last: unknown
  for await (last of result as AsyncIterable<unknown>);
  return last
}

/** Major 7 lets a description be a function of the tool's context. */
function descriptionOf(name: string, { description }: AiTool, context: unknown): string | undefined {
  if (typeof description !== 'function') return typeof description === 'string' ? description : undefined
  try {
    return description({ context }) as string
  } catch (error) {
    const fix = `Pass its context as fromTools(tools, { toolsContext: { ${name}: … } }).`
    process.emitWarning(
      `${name} has no description, because its function threw ${show((error as Error)?.message)}. ${fix}`,
      'SandkeepWarning',
    )
    return undefined
  }
}

function importTool(name: string, tool: AiTool, ownContext: unknown): Tool {
  const { inputSchema, outputSchema, needsApproval, execute, toModelOutput } = tool
  if (!execute) throw cannotImport(name, 'it has no execute function: the client or the provider runs it')
  const contextSchema = tool.contextSchema == null ? undefined : toSchema(name, tool.contextSchema)
  const isMcp = isMcpConversion(toModelOutput)

  async function optionsFor({ callId, signal, context }: ToolContext): Promise<never> {
    const options: Record<string, unknown> = {
      messages: [],
      ...(context as object),
      toolCallId: callId,
      abortSignal: signal,
    }
    if (ownContext !== undefined) options.context = ownContext
    if (contextSchema) {
      const applied = await applySchema(contextSchema, options.context)
      if (applied.problem !== undefined) throw new Error(`The application gave ${name} no valid context.`)
      options.context = applied.value
    }
    return options as never
  }

  return {
    description: descriptionOf(name, tool, ownContext),
    inputSchema: toSchema(name, inputSchema),
    // It describes what `execute` returns, which `toModelOutput` replaces.
    outputSchema: outputSchema === undefined || (toModelOutput && !isMcp) ? undefined : toSchema(name, outputSchema),
    needsApproval:
      typeof needsApproval === 'function'
        ? async (input, context) => Boolean(await needsApproval(input, await optionsFor(context)))
        : Boolean(needsApproval),
    execute: toExecute(async (given, context) => {
      const input: unknown = isMcp ? toJsonInput(given, 'send') : given
      const output = await lastOf(await execute.call(tool, input as never, await optionsFor(context)))
      if (!toModelOutput) return unwrap(output)
      const convert = (): unknown => toModelOutput.call(tool, { toolCallId: context.callId, input, output } as never)
      return visibleResult(output, convert, isMcp)
    }),
  }
}

/**
 * AI SDK tools as ours, with their schemas, types and `needsApproval`. A script gets what `toModelOutput` would have
 * given the model. It cannot see the call-level `toolApproval`.
 */
export function fromTools<const T extends Record<string, AiTool>>(
  tools: T,
  options: AiImportOptions = {},
): { [Name in keyof T]: ImportedTool<T[Name]> } {
  checkKeys(options, ['toolsContext'], 'the options of fromTools')
  const contexts = new Map(Object.entries(options.toolsContext ?? {}))
  return byName(
    Object.entries(tools).map(([name, tool]) => [name, importTool(name, tool, contexts.get(name))]),
  ) as never
}
