// AI SDK tools as ours.

import type { Schema } from '../../schema/types'
import type { Tool, ToolContext } from '../../tool'
import { byName, cannotImport, issuesOf, standardSchema, unwrap } from '../imported'

/** What is used of an AI SDK tool. */
interface AiTool {
  description?: unknown
  inputSchema: unknown
  outputSchema?: unknown
  needsApproval?: unknown
  execute?: ((input: never, options: never) => unknown) | undefined
}

/** An AI SDK tool as ours, with the same input type. */
export type ImportedTool<T> = T extends { execute?: ((input: infer Input, options: never) => unknown) | undefined }
  ? Tool<Input>
  : Tool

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

function nestedOptions({ callId, signal, context }: ToolContext): never {
  return { messages: [], ...(context as object), toolCallId: callId, abortSignal: signal } as never
}

async function lastOf(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result
  let last: unknown
  for await (last of result as AsyncIterable<unknown>);
  return last
}

function importTool(name: string, tool: AiTool): Tool {
  const { description, inputSchema, outputSchema, needsApproval, execute } = tool
  if (!execute) throw cannotImport(name, 'it has no execute function: the client or the provider runs it')
  return {
    description: typeof description === 'string' ? description : undefined,
    inputSchema: toSchema(name, inputSchema),
    outputSchema: outputSchema === undefined ? undefined : toSchema(name, outputSchema),
    needsApproval:
      typeof needsApproval === 'function'
        ? async (input, context) => Boolean(await needsApproval(input, nestedOptions(context)))
        : Boolean(needsApproval),
    execute: async (input, context) => unwrap(await lastOf(execute.call(tool, input as never, nestedOptions(context)))),
  }
}

/** AI SDK tools as ours, with their schemas, types and `needsApproval`. It cannot see the call-level `toolApproval`. */
export function fromTools<const T extends Record<string, AiTool>>(
  tools: T,
): { [Name in keyof T]: ImportedTool<T[Name]> } {
  return byName(Object.entries(tools).map(([name, tool]) => [name, importTool(name, tool)])) as never
}
