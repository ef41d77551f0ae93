// A sandbox as an AI SDK tool.

import { randomUUID } from 'node:crypto'
import { refusedResult } from '../../core'
import type { Tools } from '../../gate/options'
import type { RunResult } from '../../result'
import type { StandardSchema } from '../../schema/types'
import { CodeTool, modelText, type Invocation, type SandboxSource, type SandboxToolOptions } from '../code-tool'
import type { CodeInput } from '../definition'
import { issuesOf, standardSchema } from '../imported'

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
  toModelOutput(options: { output: RunResult }): { type: 'text'; value: string }
}

interface Part {
  type: string
  toolCallId?: string
  approvalId?: string
  approved?: boolean
  isAutomatic?: boolean
}

function partsOf(message: unknown): Part[] {
  const { content } = (message ?? {}) as { content?: unknown }
  return Array.isArray(content) ? (content as Part[]) : []
}

/** Whether the last message approves this tool call. Only the application writes such a message. */
function isApproved({ messages = [], toolCallId }: ToolCallOptions): boolean {
  const answers = partsOf(messages.at(-1)).filter(
    (part) => part.type === 'tool-approval-response' && part.approved === true,
  )
  const isAnswered = (part: Part): boolean =>
    part.type === 'tool-approval-request' &&
    part.toolCallId === toolCallId &&
    !part.isAutomatic &&
    answers.some(({ approvalId }) => approvalId === part.approvalId)
  return answers.length > 0 && messages.some((message) => partsOf(message).some(isAnswered))
}

/** What is known of one turn of the model. The SDK hands all of a turn's tool calls the same array of messages. */
interface Step {
  id: string
  length: number
  signal?: AbortSignal | undefined
  /** The outcomes of scripts that `needsApproval` ran, until `execute` takes them. */
  outcomes: Map<string, Promise<RunResult>>
}

const steps = new WeakMap<object, Step>()

function stepOf({ messages = [] }: ToolCallOptions): Step {
  let step = steps.get(messages)
  if (step?.length !== messages.length)
    steps.set(messages, (step = { id: randomUUID(), length: messages.length, outcomes: new Map() }))
  return step
}

const ASK_AGAIN = 'To ask for that approval and continue this script, call this tool again with an empty `code`.'
const NOTHING_WAITS =
  'No script waits for this approval: it has been continued already, or its sandbox was not kept. Nothing was run.'

/**
 * The sandbox as an AI SDK tool. The model gets the result's `output`, and the application the whole result.
 *
 * The SDK asks for approval only before `execute`, and only running a script shows whether it needs any. So the script
 * runs in `needsApproval`, and `execute` hands over its result or, after an approval, continues it.
 */
export function sandboxTool<T extends Tools>(
  source: SandboxSource<T>,
  options: SandboxToolOptions<ToolCallOptions> = {},
): AiSandboxTool {
  const codeTool = new CodeTool(source, options)
  const invocation = (context: ToolCallOptions): Invocation<ToolCallOptions> => ({
    context,
    signal: context.abortSignal ?? stepOf(context).signal,
  })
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
      stepOf(context).signal = context.abortSignal
    },

    async needsApproval(input, context) {
      if (isApproved(context)) return true
      const [call, step] = [invocation(context), stepOf(context)]
      let asks = false
      const outcome = codeTool.use(call, async (sandbox) => {
        const continues =
          input.code.trim() === '' && sandbox.waiting !== undefined && sandbox.waiting.toolCallId === undefined
        const result = continues ? undefined : await codeTool.start(sandbox, input, call, step.id)
        asks = continues || result?.status === 'paused'
        if (asks) sandbox.waiting = { step: step.id, toolCallId: context.toolCallId }
        return result ?? refusedResult(NOTHING_WAITS)
      })
      step.outcomes.set(context.toolCallId, outcome)
      // A failure here would end the whole loop. From `execute` it is an ordinary tool error.
      return outcome.then(
        () => asks,
        () => false,
      )
    },

    async execute(input, context) {
      const [call, step] = [invocation(context), stepOf(context)]
      if (!isApproved(context)) {
        const outcome = step.outcomes.get(context.toolCallId)
        step.outcomes.delete(context.toolCallId)
        return outcome ?? codeTool.run(input, call)
      }
      return codeTool.use(call, async (sandbox) => {
        if (sandbox.waiting?.toolCallId !== context.toolCallId) return refusedResult(NOTHING_WAITS)
        const result = await codeTool.resume(sandbox, true, call, step.id)
        if (result.status === 'paused') result.output += `\n${ASK_AGAIN}`
        return result
      })
    },

    toModelOutput: ({ output }) => ({ type: 'text', value: modelText(output) }),
  }
}
