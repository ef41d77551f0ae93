// OpenAI's function definitions and its Agents SDK. Their tools are plain objects, so nothing of them is imported.

import {
  CodeTool,
  modelText,
  type CodeInput,
  type CodeSchema,
  type SandboxSource,
  type SandboxToolOptions,
} from './adapters/code-tool'
import { byName, cannotImport, handlerOf, unwrap, type Handlers } from './adapters/imported'
import type { Tools } from './gate/options'
import type { RunResult } from './result'
import type { Tool, ToolContext } from './tool'

export type { CodeInput, Handlers, SandboxSource, SandboxToolOptions }

/** The Agents SDK's `RunContext`, or what you pass to `execute`. Nested tools get it as their `context`. */
export interface RunContext {
  context?: unknown
}

interface FunctionDefinition {
  name: string
  description: string
  parameters: CodeSchema
  strict: false
}

/** A sandbox as a tool of the Agents SDK. As JSON it is the function definition that the Responses API takes. */
export interface OpenAiSandboxTool extends FunctionDefinition {
  type: 'function'
  invoke(runContext: RunContext, input: string, details?: { signal?: AbortSignal }): Promise<string>
  needsApproval(): Promise<boolean>
  isEnabled(): Promise<boolean>
  /** The definition that Chat Completions takes. */
  chatDefinition(): { type: 'function'; function: FunctionDefinition }
  /** Runs a function call's `arguments`. Send the model the result's `output`. */
  execute(input: string | CodeInput, options?: RunContext & { signal?: AbortSignal }): Promise<RunResult>
}

/** The sandbox as an OpenAI tool. Approval is `onApproval`'s to give. */
export function sandboxTool<T extends Tools>(
  source: SandboxSource<T>,
  options: SandboxToolOptions<RunContext> = {},
): OpenAiSandboxTool {
  const codeTool = new CodeTool(source, options)
  const definition = {
    name: codeTool.name,
    description: codeTool.description,
    parameters: codeTool.schema,
    strict: false,
  } as const
  const read = (input: string | CodeInput): CodeInput =>
    codeTool.parse(typeof input === 'string' ? JSON.parse(input) : input)
  return {
    type: 'function',
    ...definition,
    async invoke(context, input, details) {
      let parsed: CodeInput
      try {
        parsed = read(input)
      } catch (error) {
        return `Invalid arguments: ${(error as Error).message}`
      }
      return modelText(await codeTool.run(parsed, { context, signal: details?.signal }))
    },
    needsApproval: async () => false,
    isEnabled: async () => true,
    chatDefinition: () => ({ type: 'function', function: definition }),
    execute: async (input, context = {}) => codeTool.run(read(input), { context, signal: context.signal }),
  }
}

/** What is used of an Agents SDK tool, or of a function definition in either API's form. */
interface OpenAiTool {
  type?: string
  name?: string
  description?: string | null
  parameters?: object | null
  function?: OpenAiTool
  invoke?(runContext: never, input: string, details: never): Promise<unknown>
  needsApproval?(runContext: never, input: never, callId: string): Promise<boolean>
  isEnabled?(runContext: never, agent: never): Promise<boolean>
  inputGuardrails?: readonly unknown[]
  outputGuardrails?: readonly unknown[]
}

/** How the SDK's default `errorFunction` reports a throw. */
const FAILURE = /^An error occurred while running the tool\. Please try again\.( Error: |$)/

const runContextOf = ({ context }: ToolContext): never => (context ?? {}) as never

function importTool(name: string, tool: OpenAiTool, handlers: Handlers): Tool {
  const described = { description: tool.description ?? undefined, inputSchema: tool.parameters ?? undefined }
  const { invoke, needsApproval, isEnabled } = tool
  if (!invoke) return { ...described, execute: handlerOf(name, handlers) }
  if (tool.inputGuardrails?.length || tool.outputGuardrails?.length) {
    throw cannotImport(name, 'a call from a script would skip its guardrails. Say the same with capabilities')
  }
  return {
    ...described,
    needsApproval:
      needsApproval &&
      (async (input, context) => Boolean(await needsApproval(runContextOf(context), input as never, context.callId))),
    async execute(input, context) {
      if (isEnabled && !(await isEnabled(runContextOf(context), undefined as never)))
        throw new Error(`${name} is not enabled.`)
      const json = JSON.stringify(input ?? {})
      const toolCall = { type: 'function_call', callId: context.callId, name, arguments: json }
      const result = await invoke(runContextOf(context), json, { signal: context.signal, toolCall } as never)
      if (typeof result === 'string' && FAILURE.test(result)) throw new Error(result)
      return unwrap(result)
    },
  }
}

/** Agents SDK tools, or function definitions with their `handlers`, as ours. `needsApproval` and `isEnabled` are kept. */
export function fromTools(tools: readonly object[], handlers: Handlers = {}): Record<string, Tool> {
  return byName(
    (tools as OpenAiTool[]).map((given) => {
      const tool = given.function ?? given
      const { name } = tool
      if (!name || (given.type ?? 'function') !== 'function')
        throw cannotImport(name ?? `a ${given.type} tool`, 'it is not a function tool')
      return [name, importTool(name, tool, handlers)]
    }),
  )
}
