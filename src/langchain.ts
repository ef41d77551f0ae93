// LangChain.js and LangGraph.

import { tool, type DynamicStructuredTool } from '@langchain/core/tools'
import {
  CodeTool,
  forFramework,
  jsonSafe,
  modelText,
  type CodeInput,
  type CodeSchema,
  type Invocation,
  type SandboxSource,
  type SandboxToolOptions,
} from './adapters/code-tool'
import { byName, cannotImport, fromBlocks, unwrap } from './adapters/imported'
import { checkKeys, decodeValue, encodeValue, SandkeepError } from './core'
import type { Tools } from './gate/options'
import type { PendingCall, RunResult } from './result'
import type { Sandbox } from './sandbox'
import type { Schema, SchemaOutput, StandardSchema } from './schema/types'
import type { Tool, ToolContext } from './tool'

export type { CodeInput, SandboxSource, SandboxToolOptions }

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

/** What is used of a LangChain tool. */
interface LangChainTool {
  name: string
  description?: string
  schema: unknown
  invoke(input: never, config?: never): Promise<unknown>
}

/** Asking for `name: string` would widen the names of tools that are defined within the call. */
type Unnamed = Omit<LangChainTool, 'name'>
type NameOf<T> = T extends { name: infer Name extends string } ? Name : never

type Imported<T extends Unnamed> = T['schema'] extends StandardSchema ? Tool<SchemaOutput<T['schema']>> : Tool

/** The outer call's id would turn a result into a message, and its name would mislabel the trace. */
function nestedConfig({ signal, context }: ToolContext): never {
  const {
    toolCall: _call,
    toolCallId: _id,
    runName: _name,
    runId: _run,
    ...config
  } = (context ?? {}) as Record<string, unknown>
  return { ...config, signal } as never
}

function fromMessage(result: unknown): unknown {
  const { lg_name: kind, tool_call_id: isMessage, status, content } = Object(result) as Record<string, unknown>
  if (kind === 'Command') throw new Error('The tool returned a LangGraph Command, which a script cannot carry out.')
  if (isMessage === undefined || content === undefined) return unwrap(result)
  if (status === 'error') throw new Error(typeof content === 'string' ? content : JSON.stringify(content))
  return Array.isArray(content) ? fromBlocks(content) : unwrap(content)
}

function importTool(original: LangChainTool, needsApproval: boolean): Tool {
  if (typeof original.invoke !== 'function') throw cannotImport(original.name, 'it has no invoke method')
  // The gate has applied the schema. Applying its transforms again would give the tool a value that no rule has judged.
  const unchecked = Object.create(original, { schema: { value: {} } }) as LangChainTool
  return {
    description: original.description,
    inputSchema: original.schema as Schema,
    needsApproval,
    async execute(input, context) {
      // LangChain would take such an input for an envelope, and hand the tool what is inside it.
      if (input?.type === 'tool_call')
        throw new Error('An input whose type is "tool_call" cannot be passed to a LangChain tool.')
      return fromMessage(
        await (typeof input === 'string' ? original : unchecked).invoke(input as never, nestedConfig(context)),
      )
    },
  }
}

/**
 * LangChain tools as ours, with their schemas and types. They carry no approval flag, so pass the `interruptOn` that
 * `humanInTheLoopMiddleware` has: every tool that it names then needs approval.
 */
export function fromTools<const T extends readonly Unnamed[]>(
  tools: T,
  options: { interruptOn?: Readonly<Record<string, unknown>> } = {},
): { [Each in T[number] as NameOf<Each>]: Imported<Each> } {
  checkKeys(options, ['interruptOn'], 'the options of fromTools')
  const { interruptOn = {} } = options
  return byName(
    (tools as readonly Unnamed[] as LangChainTool[]).map((each) => [
      each.name,
      importTool(each, Object.hasOwn(interruptOn, each.name) && Boolean(interruptOn[each.name])),
    ]),
  ) as never
}
