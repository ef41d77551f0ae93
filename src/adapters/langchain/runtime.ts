// Runs a script for a call from LangChain.

import type { RunResult } from '../../result'
import type { CodeTool } from '../code-tool'
import type { Invocation } from '../invocation'
import { jsonSafe } from '../result-forms'
import { runInGraph } from './graph-run'
import { GraphTask } from './graph-task'
import { readState } from './messages'

/** What LangChain hands to a tool. Nested tools get it as their `context`. */
export interface ToolRuntime {
  signal?: AbortSignal
  context?: unknown
  /** The graph's state. */
  state?: unknown
  configurable?: Record<string, unknown>
  metadata?: Record<string, unknown>
  toolCall?: { id?: string }
  writer?: ((chunk: unknown) => void) | null
}

/**
 * The call that a runtime stands for.
 * @internal
 */
export function toInvocation(context: ToolRuntime): Invocation<ToolRuntime> {
  const { signal, configurable = {}, writer, toolCall } = context
  return {
    context,
    signal,
    toolCallId: toolCall?.id,
    ...readState(context.state, toolCall?.id),
    conversationId: configurable.thread_id?.toString(),
    onCall: writer
      ? (progress) => writer({ type: 'sandkeep.call', toolCallId: toolCall?.id, call: jsonSafe(progress) })
      : undefined,
  }
}

/**
 * Runs a script. Only in a graph with a checkpointer can it wait for approval.
 * @internal
 */
export function runInRuntime(
  codeTool: CodeTool<ToolRuntime>,
  input: unknown,
  context: ToolRuntime,
): Promise<RunResult> {
  const { configurable = {} } = context
  return configurable.__pregel_checkpointer
    ? runInGraph(codeTool, new GraphTask(configurable), codeTool.parse(input), toInvocation(context))
    : codeTool.run(input, toInvocation(context))
}
