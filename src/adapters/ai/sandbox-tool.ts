// A sandbox as an AI SDK tool.

import { checkOptional, newId } from '../../core'
import type { Tools } from '../../gate/options'
import type { RunResult } from '../../result'
import type { StandardSchema } from '../../schema/types'
import { continueApproved, runAhead, type Request } from '../ask-first'
import { CodeTool, type SandboxSource, type SandboxToolOptions } from '../code-tool'
import type { CodeInput } from '../definition'
import { issuesOf, standardSchema } from '../imported'
import { jsonSafe } from '../result-forms'
import { toModelOutput, type AiModelOutput } from './content'
import { approvalOf, readHistory, refusalOf } from './messages'

/** What the AI SDK hands to a tool. Nested tools get it as their `context`. */
export interface ToolCallOptions {
  toolCallId: string
  messages: readonly unknown[]
  abortSignal?: AbortSignal
  /** In major 7. */
  context?: unknown
  /** In major 6. */
  experimental_context?: unknown
}

/** The options of `sandboxTool` for the AI SDK. */
export interface AiSandboxToolOptions extends SandboxToolOptions<ToolCallOptions> {
  /** Makes `useChat` and stored messages get the whole result, with every call's input and all that was printed. */
  sendWholeResult?: boolean
}

/** A sandbox as an AI SDK tool. */
export interface AiSandboxTool {
  description: string
  inputSchema: {
    readonly '~standard': StandardSchema<CodeInput>['~standard'] & {
      readonly types?: { readonly input: CodeInput; readonly output: CodeInput }
      readonly jsonSchema: Record<'input' | 'output', () => Record<string, unknown>>
    }
  }
  onInputAvailable(options: ToolCallOptions): void
  needsApproval(input: CodeInput, options: ToolCallOptions): Promise<boolean>
  execute(input: CodeInput, options: ToolCallOptions): Promise<RunResult>
  toModelOutput(options: { output: RunResult }): AiModelOutput
}

/** What is known of one turn of the model. The SDK hands all of a turn's tool calls the same array of messages. */
interface Step {
  id: string
  length: number
  /** Whether the SDK's loop has made the calls, which it announces through the tool's hooks. */
  isFromLoop: boolean
  signal?: AbortSignal | undefined
  /** What gives the results of scripts that have run ahead, until `execute` takes them. */
  ahead: Map<string, () => Promise<RunResult>>
}

const steps = new WeakMap<object, Step>()

const HOOK_REPLACED = { approved: false, reason: "nobody can be asked, since toolApproval replaces this tool's hook." }

/** What the model is given of a result. */
const SHOWN_FIELDS = new Set(['status', 'output', 'attachments'])

function stepOf({ messages = [] }: ToolCallOptions): Step {
  let step = steps.get(messages)
  if (step?.length !== messages.length) {
    step = { id: newId(), length: messages.length, isFromLoop: false, ahead: new Map() }
    steps.set(messages, step)
  }
  return step
}

function toRequest(context: ToolCallOptions): Request<ToolCallOptions> {
  const { toolCallId, messages = [], abortSignal } = context
  const { id, isFromLoop, signal } = stepOf(context)
  const history = readHistory(messages, isFromLoop)
  return {
    context,
    toolCallId,
    history,
    signal: abortSignal ?? signal,
    step: history && isFromLoop ? id : undefined,
    refusalOf: (earlierId) => refusalOf(earlierId, messages),
  }
}

/** A result whose other fields the application can read, but which leaves them behind when it is copied or sent. */
function concealDetails(result: RunResult): RunResult {
  const concealed = {}
  for (const [name, value] of Object.entries(result)) {
    Object.defineProperty(concealed, name, { value, enumerable: SHOWN_FIELDS.has(name), writable: true })
  }
  return Object.defineProperty(concealed, 'toJSON', { value: () => jsonSafe({ ...concealed }) }) as RunResult
}

/** The sandbox as an AI SDK tool. The model gets the result's `output`, and the application the whole result. */
export function sandboxTool<T extends Tools>(
  source: SandboxSource<T>,
  options: AiSandboxToolOptions = {},
): AiSandboxTool {
  const codeTool = new CodeTool(source, options, ['sendWholeResult'])
  checkOptional(options.sendWholeResult, 'boolean', 'sendWholeResult')
  let isMajor7 = false

  function run(input: CodeInput, context: ToolCallOptions): Promise<RunResult> {
    const { toolCallId, messages = [] } = context
    const step = stepOf(context)
    const approval = approvalOf(toolCallId, messages)
    if (approval) {
      step.isFromLoop = true
      return continueApproved(codeTool, input, toRequest(context), { approved: true, reason: approval.reason })
    }
    const handOver = step.ahead.get(toolCallId)
    step.ahead.delete(toolCallId)
    return handOver ? handOver() : codeTool.run(input, toRequest(context), step.isFromLoop ? HOOK_REPLACED : undefined)
  }

  return {
    description: codeTool.description,
    inputSchema: standardSchema((input) => {
      try {
        return { value: codeTool.parse(input) }
      } catch (error) {
        return { issues: issuesOf(error as Error) }
      }
    }, codeTool.schema) as AiSandboxTool['inputSchema'],

    onInputAvailable(context) {
      Object.assign(stepOf(context), { signal: context.abortSignal, isFromLoop: true })
    },

    async needsApproval(input, context) {
      if (approvalOf(context.toolCallId, context.messages ?? [])) return true
      // Only in `execute` does a script get the SDK's timeout, and stay unrun in a turn that the SDK discards.
      if (!source.mayPause) return false
      const step = stepOf(context)
      step.isFromLoop = true
      const { asks, handOver } = await runAhead(codeTool, input, toRequest(context))
      step.ahead.set(context.toolCallId, handOver)
      return asks
    },

    async execute(input, context) {
      isMajor7 = 'context' in context
      const result = await run(input, context)
      return options.sendWholeResult ? result : concealDetails(result)
    },

    toModelOutput: ({ output }) => toModelOutput(output, isMajor7),
  }
}
