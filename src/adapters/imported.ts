// What every framework's `fromTools` shares: schemas, names, and the function that the gate calls.

import { isDeepStrictEqual } from 'node:util'
import { applySchema, copyData, encodeValue, invalidOption, keepSentText, schemaFault } from '../core'
import type { SchemaIssue, StandardSchema } from '../schema/types'
import type { Tool, ToolFunction } from '../tool'
import { JsonText } from './json-text'
import { unwrap } from './results'

/** Functions by tool name, for definitions that carry none. */
export type Handlers = Readonly<Record<string, ToolFunction>>

/** The calls in flight, by their run's signal. One listener serves them all. */
const callsByRun = new WeakMap<AbortSignal, Set<AbortController>>()

function callsOf(runSignal: AbortSignal): Set<AbortController> {
  const known = callsByRun.get(runSignal)
  if (known) return known
  const calls = new Set<AbortController>()
  callsByRun.set(runSignal, calls)
  runSignal.addEventListener('abort', () => calls.forEach((call) => call.abort(runSignal.reason)))
  return calls
}

/**
 * The `execute` of an imported tool. `call` may resolve to a {@link JsonText}. Its signal fires only while it is in
 * flight: MCP clients never stop listening, and would cancel every finished call when the run ends.
 */
export function toExecute(call: ToolFunction): ToolFunction {
  const execute: ToolFunction = async (input, context) => {
    context.signal.throwIfAborted()
    const controller = new AbortController()
    const calls = callsOf(context.signal).add(controller)
    try {
      const result = await call(input, { ...context, signal: controller.signal })
      if (!(result instanceof JsonText)) return result
      keepSentText(execute, result.value, result.text)
      return result.value
    } finally {
      calls.delete(controller)
    }
  }
  return execute
}

/**
 * Applies a tool's JSON Schema, which its own parser may not check, and then that parser. The schema's defaults count
 * only if the parser changes nothing: one such as a new id for each call is a single fixed value in the schema.
 */
export async function checkAndParse(
  jsonSchema: object,
  input: unknown,
  parse: (input: unknown) => unknown,
): Promise<{ value: unknown } | { issues: SchemaIssue[] }> {
  const { length } = encodeValue(input)
  const checked = await applySchema(jsonSchema, copyData(input), length)
  if (checked.problem !== undefined) return { issues: [{ message: checked.problem }] }
  const parser = standardSchema(async (value) => {
    try {
      return { value: await parse(copyData(value)) }
    } catch (error) {
      return { issues: issuesOf(error as Error) }
    }
  }, undefined)
  const parsed = await applySchema(parser, input, length)
  if (parsed.problem !== undefined) return { issues: [{ message: parsed.problem }] }
  return isDeepStrictEqual(parsed.value, input) ? checked : parsed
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

/** Throws for a JSON Schema that cannot be used. A sandbox would not see that behind the tool's own parser. */
export function checkUsable(name: string, jsonSchema: object): void {
  const fault = schemaFault(jsonSchema)
  if (fault) throw cannotImport(name, `its schema cannot be used: ${fault}`)
}

/** The function for a definition that carries none. */
export function handlerOf(name: string, handlers: Handlers): ToolFunction {
  const handler = Object.hasOwn(handlers, name) ? handlers[name] : undefined
  if (!handler) throw cannotImport(name, 'it has no function. Pass one by its name in the second argument')
  return toExecute(async (input, context) => unwrap(await handler(input, context)))
}
