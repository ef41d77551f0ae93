// A sandbox as an OpenAI tool.

import { SandkeepError } from '../../core'
import type { Tools } from '../../gate/options'
import type { RunResult } from '../../result'
import { CodeTool, type SandboxSource, type SandboxToolOptions } from '../code-tool'
import type { CodeInput, CodeSchema } from '../definition'
import { noteAgent } from './active-agents'
import { AgentsApproval, type CallDetails } from './approval'
import { toAgentsOutput, type AgentsOutput } from './content'

/** The Agents SDK's `RunContext`, or what you pass to `execute`. Nested tools get it as their `context`. */
export interface RunContext {
  context?: unknown
}

interface FunctionDefinition {
  name: string
  description: string
  parameters: CodeSchema
  strict: true
}

/** A sandbox as a tool of the Agents SDK. As JSON it is the function definition that the Responses API takes. */
export interface OpenAiSandboxTool extends FunctionDefinition {
  type: 'function'
  invoke(runContext: RunContext, input: string, details?: CallDetails): Promise<AgentsOutput>
  needsApproval(runContext?: RunContext, input?: unknown, callId?: string): Promise<boolean>
  isEnabled(runContext?: object, agent?: object): Promise<boolean>
  /** The definition that Chat Completions takes. */
  chatDefinition(): { type: 'function'; function: FunctionDefinition }
  /** Runs a function call's `arguments`. Send the model the result's `output`. */
  execute(input: string | CodeInput, options?: RunContext & { signal?: AbortSignal }): Promise<RunResult>
}

/** The sandbox as an OpenAI tool. In the Agents SDK, a call that needs approval interrupts the run. */
export function sandboxTool<T extends Tools>(
  source: SandboxSource<T>,
  options: SandboxToolOptions<RunContext> = {},
): OpenAiSandboxTool {
  const codeTool = new CodeTool(source, options)
  const approval = new AgentsApproval(codeTool)
  const definition = {
    name: codeTool.name,
    description: codeTool.description,
    parameters: codeTool.schema,
    strict: true,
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
      try {
        return toAgentsOutput(await approval.invoke(context, parsed, details))
      } catch (error) {
        // The SDK ends its whole run on a throw, and these pass.
        const code = SandkeepError.isInstance(error) ? error.code : undefined
        if (code === 'STORE_FAILED' || code === 'CONVERSATION_BUSY') return `${code}: ${(error as Error).message}`
        throw error
      }
    },
    needsApproval: (context, input, callId) => approval.isNeeded(context, input, callId),
    async isEnabled(runContext, agent) {
      noteAgent(runContext, agent)
      return true
    },
    chatDefinition: () => ({ type: 'function', function: definition }),
    execute: async (input, context = {}) => codeTool.run(read(input), { context, signal: context.signal }),
  }
}
