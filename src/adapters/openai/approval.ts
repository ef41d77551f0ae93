// The OpenAI Agents SDK's interruptions.

import { randomUUID } from 'node:crypto'
import type { RunResult } from '../../result'
import { continueApproved, isNewAfterAsking, runAhead, type Request } from '../ask-first'
import type { CodeTool } from '../code-tool'
import type { CodeInput } from '../definition'
import type { RunContext } from './sandbox-tool'

/** What the Agents SDK says of one call. */
export interface CallDetails {
  signal?: AbortSignal
  toolCall?: { callId: string }
}

/** What is used of the SDK's `RunContext`. */
interface SdkContext extends RunContext {
  usage?: { requests?: number }
  isToolApproved?(call: { toolName: string; callId: string }): boolean | undefined
  getRejectionMessage?(toolName: string, callId: string): string | undefined
}

/** One run of an agent. */
interface Run {
  id: string
  /** What gives the results of scripts that have run ahead, until `invoke` takes them. */
  ahead: Map<string, () => Promise<RunResult>>
}

const ALWAYS_APPROVED = { approved: false, reason: 'alwaysApprove covers scripts, but no call that nobody has seen.' }

const runs = new WeakMap<object, Run>()

function runOf(context: object): Run {
  const run = runs.get(context) ?? { id: randomUUID(), ahead: new Map() }
  runs.set(context, run)
  return run
}

/**
 * Joins a code tool to the SDK's two hooks.
 * @internal
 */
export class AgentsApproval {
  readonly #codeTool: CodeTool<RunContext>

  constructor(codeTool: CodeTool<RunContext>) {
    this.#codeTool = codeTool
  }

  /** The `needsApproval` hook. The SDK skips it for a call that has an answer. */
  async isNeeded(context: SdkContext | undefined, input: unknown, callId: string | undefined): Promise<boolean> {
    if (!context || callId === undefined || !this.#codeTool.source.mayPause) return false
    let parsed: CodeInput
    try {
      parsed = this.#codeTool.parse(input)
    } catch {
      // `invoke` tells the model.
      return false
    }
    const { asks, handOver } = await runAhead(this.#codeTool, parsed, this.#request(context, callId))
    if (!asks) runOf(context).ahead.set(callId, handOver)
    return asks
  }

  /** The `invoke` hook. */
  async invoke(context: SdkContext, input: CodeInput, { signal, toolCall }: CallDetails = {}): Promise<RunResult> {
    const codeTool = this.#codeTool
    if (!toolCall) return codeTool.run(input, { context, signal, user: context?.context })
    const { callId } = toolCall
    const { ahead } = runOf(context)
    const handOver = ahead.get(callId)
    ahead.delete(callId)
    if (handOver) return handOver()

    const call = { ...this.#request(context, callId), signal }
    const isApproved = (id: string): boolean =>
      context.isToolApproved?.({ toolName: codeTool.name, callId: id }) === true
    if (!isApproved(callId)) return codeTool.run(input, call)
    // After `alwaysApprove` every call counts as approved, also one that nobody was asked about.
    const isAlways = isApproved(randomUUID())
    if (isAlways && (await isNewAfterAsking(codeTool, input, call))) return codeTool.run(input, call, ALWAYS_APPROVED)
    return continueApproved(codeTool, input, call, { approved: true })
  }

  #request(context: SdkContext, toolCallId: string): Request<RunContext> {
    return {
      context,
      toolCallId,
      user: context.context,
      step: context.usage?.requests ? `${runOf(context).id}:${context.usage.requests}` : undefined,
      refusalOf: (earlierId) => context.getRejectionMessage?.(this.#codeTool.name, earlierId),
    }
  }
}
