// What every framework's `sandboxTool` shares: the choice of sandbox, and pauses.

import { types } from 'node:util'
import { checkKeys, checkOptional, invalidOption, refusedResult, SandkeepError, Turns } from '../core'
import type { Conversations } from '../conversations'
import type { Tools } from '../gate/options'
import type { Call, RunResult } from '../result'
import type { CallProgress, ResumeOptions } from '../run'
import type { Sandbox } from '../sandbox'
import { DEFINITION_OPTIONS, ToolDefinition, type CodeInput, type DefinitionOptions } from './definition'

/** One sandbox, for one conversation; or one for each. */
export type SandboxSource<T extends Tools = Tools> = Sandbox<T> | Conversations<T>

/** The options of every `sandboxTool`. `Context` is what the framework hands to a tool. */
export interface SandboxToolOptions<Context = unknown> extends DefinitionOptions {
  /** Whose sandbox to use. It must come from your application, never from the model. */
  conversationId?: string | ((context: Context) => string)
  /** Lets different conversations use one plain sandbox, and see each other's files. */
  shared?: boolean
  /** Told of each nested call as it goes, for a UI. */
  onCall?: (call: CallProgress, context: Context) => void
  /** Gets each whole result, paused ones included. The model gets only its `output`. */
  onResult?: (result: RunResult, context: Context) => void | Promise<void>
}

/** One call of the tool by a framework. */
export interface Invocation<Context> {
  context: Context
  signal?: AbortSignal | null | undefined
  /** The framework's own name for the conversation, if it has one. */
  conversationId?: string | undefined
  /** The framework's own way to stream progress. */
  onCall?: ((call: CallProgress) => void) | undefined
}

/** The first conversation that used each plain sandbox. */
const owners = new WeakMap<object, string>()
const turns = new Turns<object>()

const decideAll = (sandbox: Sandbox, approved: boolean): Record<string, boolean> =>
  Object.fromEntries(sandbox.pending.map(({ id }) => [id, approved]))

/** Left to itself, JSON would refuse a `BigInt`, and give each byte a property. */
function toJsonItem(this: Record<string, unknown>, key: string, item: unknown): unknown {
  const original = this[key]
  if (!types.isUint8Array(original)) return typeof item === 'bigint' ? `${item}` : item
  return Buffer.from(original.buffer, original.byteOffset, original.length).toString('base64')
}

/** A copy that JSON can carry, with each `BigInt` as a string and bytes in base64. */
export function jsonSafe<T>(value: T): T {
  return JSON.parse(JSON.stringify(value, toJsonItem)) as T
}

/** An input behind a getter is a large one that has not been parsed. */
function lighten(call: Call): Call {
  if (!Object.getOwnPropertyDescriptor(call, 'input')?.get) return call
  return { id: call.id, tool: call.tool, input: '[left out: too large]', status: call.status }
}

/** A result for a framework to store or send on, without the inputs past the run's first mebibyte. */
export const forFramework = (result: RunResult): RunResult => ({ ...result, calls: result.calls.map(lighten) })

/** What the model reads of a result. Some APIs refuse an empty text. */
export const modelText = ({ output }: Pick<RunResult, 'output'>): string => output || '(no output)'

/** A sandbox as a tool, for any framework. */
export class CodeTool<Context> extends ToolDefinition {
  readonly source: SandboxSource
  readonly #options: SandboxToolOptions<Context>

  constructor(source: object, options: SandboxToolOptions<Context>) {
    super(source, options)
    this.source = source as SandboxSource
    checkKeys(
      options,
      [...DEFINITION_OPTIONS, 'conversationId', 'shared', 'onCall', 'onResult'],
      'the options of sandboxTool',
    )
    checkOptional(options.shared, 'boolean', 'shared')
    checkOptional(options.onCall, 'function', 'onCall')
    checkOptional(options.onResult, 'function', 'onResult')
    this.#options = options
  }

  /** The conversation that a call belongs to, if any is known. */
  conversationOf(call: Invocation<Context>): string | undefined {
    const { conversationId = call.conversationId } = this.#options
    return typeof conversationId === 'function' ? conversationId(call.context) : conversationId
  }

  /** Lends `work` the call's sandbox. */
  async use<Result>(call: Invocation<Context>, work: (sandbox: Sandbox) => Result | Promise<Result>): Promise<Result> {
    const { source } = this
    const id = this.conversationOf(call)
    if ('use' in source) {
      if (id === undefined) throw invalidOption('With createConversations, sandboxTool needs a conversationId.')
      return source.use(id, work)
    }
    if (id !== undefined && !this.#options.shared) {
      if ((owners.get(source) ?? id) !== id) {
        const fix = 'Use createConversations for a sandbox each, or pass `shared: true`.'
        throw new SandkeepError('INVALID_STATE', `This sandbox belongs to another conversation. ${fix}`)
      }
      owners.set(source, id)
    }
    return turns.take(source, () => work(source))
  }

  /** Runs a script where nobody can be asked: a call that would pause it is denied. */
  run(input: unknown, call: Invocation<Context>): Promise<RunResult> {
    const parsed = this.parse(input)
    return this.use(call, async (sandbox) => {
      let result = await this.#start(sandbox, parsed, call)
      while (result.status === 'paused')
        result = await sandbox.resume(decideAll(sandbox, false), this.#runOptions(call))
      return this.#deliver(result, call)
    })
  }

  /** Runs a script that may pause. `step` names the model's turn: scripts of one turn never cancel each other. */
  async start(sandbox: Sandbox, input: CodeInput, call: Invocation<Context>, step: string): Promise<RunResult> {
    if (sandbox.waiting?.step === step) {
      return this.#deliver(
        refusedResult('This script was not run, because another waits for approval. Send it again.'),
        call,
      )
    }
    return this.#deliver(await this.#start(sandbox, input, call), call, { sandbox, step })
  }

  /** Continues the paused script. Calls without a decision of `true` are denied. */
  async resume(
    sandbox: Sandbox,
    decisions: true | Record<string, unknown>,
    call: Invocation<Context>,
    step: string,
  ): Promise<RunResult> {
    const decided = sandbox.pending.map(({ id }) => [id, decisions === true || decisions[id] === true] as const)
    return this.#deliver(await sandbox.resume(Object.fromEntries(decided), this.#runOptions(call)), call, {
      sandbox,
      step,
    })
  }

  /** A script from an earlier turn that still waits was not approved, so it ends here, and the model is told. */
  async #start(sandbox: Sandbox, { code, language }: CodeInput, call: Invocation<Context>): Promise<RunResult> {
    const abandoned = sandbox.pending.length > 0 ? await sandbox.resume('abort') : undefined
    const result = await sandbox.run(code, { language: language ?? this.#options.language, ...this.#runOptions(call) })
    if (abandoned)
      result.output = `The earlier script was not approved, and has ended:\n${abandoned.output}\n\nThis script:\n${result.output}`
    return result
  }

  #runOptions({ context, signal, onCall }: Invocation<Context>): ResumeOptions {
    const listen = this.#options.onCall
    const report = (progress: CallProgress): unknown => (onCall?.(progress), listen?.(progress, context))
    return { context, signal: signal ?? undefined, onCall: (onCall ?? listen) && report }
  }

  async #deliver(
    result: RunResult,
    call: Invocation<Context>,
    turn?: { sandbox: Sandbox; step: string },
  ): Promise<RunResult> {
    if (turn && result.status === 'paused') turn.sandbox.waiting = { step: turn.step }
    // Frameworks send results on as JSON, which has no BigInt.
    Object.defineProperty(result, 'toJSON', { value: () => jsonSafe(forFramework(result)) })
    await this.#options.onResult?.(result, call.context)
    return result
  }
}
