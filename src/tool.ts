import { invalidOption } from './errors'
import type { SandboxFiles } from './files'
import { isPlainObject } from './plain-data'
import { schemaFault } from './schema/reader'
import type { FromJsonSchema, JsonSchema, Schema, SchemaOutput, StandardSchema } from './schema/types'

/** The input of a tool that has neither a schema nor an annotation. */
// oxlint-disable-next-line typescript/no-explicit-any -- nothing else lets `({ city }) => …` compile unannotated
export type UntypedInput = any

/** What a tool is told about its call. */
export interface ToolContext {
  /** Unique across processes and stable across a restore, so it serves as an idempotency key. */
  readonly callId: string
  /** The run that made the call. */
  readonly runId: string
  /** Fires when the run ends. */
  readonly signal: AbortSignal
  /** The `context` option of the run. */
  readonly context: unknown
  /** The files of the sandbox that made the call. A tool may change any path, whatever `writable` says. */
  readonly fs: SandboxFiles
  /** Vouches that nothing happened. If the tool then throws, its budgets get back what the call cost. */
  readonly releaseBudget: () => void
}

/** A tool that is only a function. */
export type ToolFunction<Input = UntypedInput, Output = unknown> = (
  input: Input,
  context: ToolContext,
) => Output | PromiseLike<Output>

/** Serves the granted names that `tools` lacks. `name` is as the script wrote it. */
export type ToolHandler = (name: string, input: UntypedInput, context: ToolContext) => unknown

/** A function that scripts can call, with what describes and guards it. */
export interface Tool<Input = UntypedInput, Output = unknown> {
  /** Tells the model what the tool does. */
  description?: string
  /** Checks, and may transform, each input before any rule sees it. */
  inputSchema?: Schema
  /** Tells the model what comes back. Results are not checked against it. */
  outputSchema?: Schema
  /** Whether a call needs approval, whatever the capabilities say. A function that throws denies the call. */
  needsApproval?: boolean | ToolFunction<Input, boolean>
  execute: ToolFunction<Input, Output>
}

/** The input that a tool receives, which is what its rules judge. */
export type ToolInput<T> = T extends { inputSchema: infer S extends StandardSchema }
  ? SchemaOutput<S>
  : T extends { execute: (input: infer Input, context: never) => unknown }
    ? Input
    : T extends (input: infer Input, context: never) => unknown
      ? Input
      : unknown

const TOOL_KEYS = ['description', 'inputSchema', 'outputSchema', 'needsApproval', 'execute']

function hasStandardProperty(value: unknown): boolean {
  return (typeof value === 'object' || typeof value === 'function') && value !== null && '~standard' in value
}

/** Refuses look-alikes, which as JSON Schema would have no known keyword and so let everything through. */
function isSchema(value: unknown): boolean {
  if (hasStandardProperty(value)) return typeof (value as StandardSchema)['~standard']?.validate === 'function'
  if (!isPlainObject(value) || 'jsonSchema' in value) return false
  return !Object.values(value).some(hasStandardProperty)
}

/** Throws unless `value` is a well-formed {@link Tool}. */
export function assertTool(value: unknown, label: string): asserts value is Tool {
  const candidate = value as Tool | null | undefined
  if (typeof candidate?.execute !== 'function') {
    throw invalidOption(`${label} must be a function, or an object with an execute function`)
  }
  if (isPlainObject(value)) {
    for (const key in value) {
      if (TOOL_KEYS.includes(key)) continue
      throw invalidOption(
        `${label} has the unknown property "${key}". A tool has ${TOOL_KEYS.join(', ')}; ` +
          `convert a framework's tools with its adapter's fromTools`,
      )
    }
  }
  if (candidate.description !== undefined && typeof candidate.description !== 'string') {
    throw invalidOption(`${label}: description must be a string`)
  }
  if (!['undefined', 'boolean', 'function'].includes(typeof candidate.needsApproval)) {
    throw invalidOption(`${label}: needsApproval must be a boolean or a function`)
  }
  for (const key of ['inputSchema', 'outputSchema'] as const) {
    if (candidate[key] === undefined || isSchema(candidate[key])) continue
    throw invalidOption(`${label}: ${key} must be a Standard Schema, such as z.object({ … }), or a JSON Schema`)
  }
  const { inputSchema } = candidate
  const fault = inputSchema && !hasStandardProperty(inputSchema) && schemaFault(inputSchema)
  if (fault) throw invalidOption(`${label}: inputSchema cannot be used: ${fault}. Mend it, or leave the tool out`)
}

/** Defines a tool whose input has the type that its Standard Schema gives. */
export function tool<S extends StandardSchema, Output>(
  definition: Tool<SchemaOutput<S>, Output> & { inputSchema: S },
): Tool<SchemaOutput<S>, Output>
/** Defines a tool whose input has the type of `execute`'s parameter, or else of its literal JSON Schema. */
export function tool<const S extends JsonSchema, Output, Input = FromJsonSchema<S, UntypedInput>>(
  definition: Omit<Tool<Input, Output>, 'inputSchema'> & { inputSchema?: S },
): Tool<Input, Output>
export function tool(definition: Tool): Tool {
  assertTool(definition, 'tool()')
  return definition
}
