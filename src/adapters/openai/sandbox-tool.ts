// A sandbox as an OpenAI tool.

import type { Tools } from '../../gate/options'
import type { RunResult } from '../../result'
import { CodeTool, modelText, type SandboxSource, type SandboxToolOptions } from '../code-tool'
import type { CodeInput, CodeSchema } from '../definition'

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
