// A sandbox as a LangChain tool.

import { tool, type DynamicStructuredTool } from '@langchain/core/tools'
import { decodeValue, encodeValue, SandkeepError } from '../../core'
import type { Tools } from '../../gate/options'
import type { PendingCall, RunResult } from '../../result'
import type { Sandbox } from '../../sandbox'
import {
  CodeTool,
  forFramework,
  jsonSafe,
  modelText,
  type Invocation,
  type SandboxSource,
  type SandboxToolOptions,
} from '../code-tool'
import type { CodeInput, CodeSchema } from '../definition'

/** What LangChain hands to a tool. Nested tools get it as their `context`. */
export interface ToolRuntime {
  signal?: AbortSignal
  context?: unknown
  configurable?: Record<string, unknown>
  metadata?: Record<string, unknown>
  toolCall?: { id?: string }
  writer?: ((chunk: unknown) => void) | null
}

/** The value of the interrupt that a paused script raises. */
export interface ApprovalRequest {
  type: 'sandkeep.approval'
  toolCallId: string | undefined
  calls: PendingCall[]
}

/** What to resume the graph with: one decision for all the calls shown, or one for each by its id. Only `true` approves. */
export type ApprovalResponse = true | { approved: boolean } | Record<string, boolean>

/** A script's progress up to its end or a pause, as the graph's checkpoint keeps it. */
interface Stretch {
  toolCallId: string | undefined
  result: RunResult
  snapshot: Uint8Array | undefined
}

function toDecisions(response: unknown): true | Record<string, unknown> {
  const decisions = Object(response) as Record<string, unknown>
  return response === true || decisions.approved === true ? true : decisions
}

/**
 * LangGraph enters a tool again from its top after every interrupt. Each stretch of the script is a task, whose result
 * the checkpointer keeps, so that a second entry finds it done and goes on to the next.
 */
async function runInGraph(
  codeTool: CodeTool<ToolRuntime>,
  input: CodeInput,
  call: Invocation<ToolRuntime>,
): Promise<RunResult> {
  const { interrupt, task } = await import('@langchain/langgraph')
  const toolCallId = call.context.toolCall?.id
  const step = String(call.context.metadata?.langgraph_step)
  const id = codeTool.conversationOf(call) ?? ''
  const conversations = 'use' in codeTool.source ? codeTool.source : undefined

  async function once(work: (sandbox: Sandbox) => Promise<RunResult>, prepare?: () => Promise<void>): Promise<Stretch> {
    const stored = await task('sandkeep', async () => {
      await prepare?.()
      return codeTool.use(call, async (sandbox) => {
        const result = await work(sandbox)
        const snapshot = result.status === 'paused' ? await conversations?.checkpoint(id, sandbox) : undefined
        return encodeValue({ toolCallId, result: forFramework(result), snapshot } satisfies Stretch)
      })
    })()
    const stretch = decodeValue(stored) as Stretch
    if (stretch.toolCallId === toolCallId) return stretch
    throw new SandkeepError(
      'INVALID_STATE',
      "The graph's tool calls were resumed in another order than they were made.",
    )
  }

  let stretch = await once((sandbox) => codeTool.start(sandbox, input, call, step))
  while (stretch.result.pending) {
    const { snapshot, result } = stretch
    const calls = jsonSafe(stretch.result.pending)
    const decisions = toDecisions(interrupt({ type: 'sandkeep.approval', toolCallId, calls } satisfies ApprovalRequest))
    stretch = await once(
      (sandbox) => {
        if (sandbox.pending[0]?.id === result.pending?.[0]?.id) return codeTool.resume(sandbox, decisions, call, step)
        const fix = 'To resume in another process, use createConversations with a key.'
        throw new SandkeepError(
          'INVALID_STATE',
          `The paused script is not in this sandbox, and was not continued. ${fix}`,
        )
      },
      async () => snapshot && conversations?.recover(id, snapshot),
    )
  }
  return stretch.result
}

/**
 * The sandbox as a LangChain tool. The message's content is the result's `output`, and its artifact the whole result.
 * In a graph with a checkpointer, a call that needs approval raises an interrupt, and `thread_id` names the conversation.
 */
export function sandboxTool<T extends Tools>(
  source: SandboxSource<T>,
  options: SandboxToolOptions<ToolRuntime> = {},
): DynamicStructuredTool<CodeSchema, CodeInput, CodeInput> {
  const codeTool = new CodeTool(source, options)
  async function run(input: unknown, context: ToolRuntime): Promise<[string, RunResult]> {
    const { signal, configurable = {}, writer, toolCall } = context
    const call: Invocation<ToolRuntime> = {
      context,
      signal,
      conversationId: configurable.thread_id?.toString(),
      onCall: writer
        ? (progress) => writer({ type: 'sandkeep.call', toolCallId: toolCall?.id, call: jsonSafe(progress) })
        : undefined,
    }
    const hasCheckpointer = Boolean(configurable.__pregel_checkpointer)
    const result = await (hasCheckpointer
      ? runInGraph(codeTool, codeTool.parse(input), call)
      : codeTool.run(input, call))
    return [modelText(result), jsonSafe(forFramework(result))]
  }
  const { name, description, schema } = codeTool
  return tool(run as never, { name, description, schema, responseFormat: 'content_and_artifact' }) as never
}
