// What every framework's `sandboxTool` shares: the choice of sandbox, pauses, and telling the model what happened.

import { checkKeys, checkOptional, describeEffects, digestOf, invalidOption, newId, show, Turn, Turns } from '../core'
import type { Conversations, TurnOutcome } from '../conversations/conversations'
import type { DetailedDecision } from '../gate/decision'
import type { Tools } from '../gate/options'
import type { PendingCall, RunResult } from '../result'
import type { CallProgress, ResumeOptions } from '../run'
import type { Sandbox } from '../sandbox'
import { DEFINITION_OPTIONS, ToolDefinition, type CodeInput, type DefinitionOptions } from './definition'
import type { Invocation } from './invocation'
import { assertOwner, noteServed } from './ownership'
import { forFramework, jsonSafe } from './result-forms'
import { describeUntold, forgetTelling, hasEffects, notesOf, noteTelling, takeUntold, type Teller } from './telling'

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
  /** Gets each whole result once it is saved, paused ones included, and is awaited. The model gets it even if this throws. */
  onResult?: (result: RunResult, context: Context) => unknown
}

/**
 * A call that has its conversation's turn.
 * @internal
 */
export interface Session<Context> {
  readonly turn: Turn
  readonly call: Invocation<Context> & Teller
}

const NOBODY_TO_ASK: DetailedDecision = { approved: false, reason: 'there is nobody to ask here.' }

const ANOTHER_WAITS = 'This script was not run, because another waits for approval. Send it again.'

const turns = new Turns<object>()

/** For each source and conversation, the turn that overlapping calls count as, and how many are in it. */
const overlaps = new WeakMap<object, Map<string | undefined, { step: string; count: number }>>()

/** Makes a result say that its turn was not saved. */
function markUnsaved(result: RunResult, { message }: Error): RunResult {
  const { pending: _pending, ...rest } = result
  const output = [result.output.trimEnd(), `STORE_FAILED: ${message}`].filter(Boolean).join('\n')
  return { ...rest, status: 'error', exitCode: 1, error: { code: 'STORE_FAILED', message }, output }
}

/**
 * A sandbox as a tool, for any framework.
 * @internal
 */
export class CodeTool<Context> extends ToolDefinition {
  readonly source: SandboxSource
  readonly #options: SandboxToolOptions<Context>

  /** `ownOptions` names the options that only this framework has. */
  constructor(source: object, options: SandboxToolOptions<Context>, ownOptions: readonly string[] = []) {
    super(source, options)
    this.source = source as SandboxSource
    const known = [...DEFINITION_OPTIONS, 'conversationId', 'shared', 'onCall', 'onResult', ...ownOptions]
    checkKeys(options, known, 'the options of sandboxTool')
    checkOptional(options.shared, 'boolean', 'shared')
    checkOptional(options.onCall, 'function', 'onCall')
    checkOptional(options.onResult, 'function', 'onResult')
    this.#options = options
  }

  /** The conversation that a call belongs to, if any is known. */
  conversationOf(call: Invocation<Context>): string | undefined {
    const { conversationId } = this.#options
    if (typeof conversationId !== 'function') return conversationId ?? call.conversationId
    const id = conversationId(call.context)
    // Everyone for whom it gives nothing would otherwise share one sandbox.
    if (id == null) throw invalidOption(`sandboxTool needs a conversationId, and its function gave ${show(id)}.`)
    return id
  }

  /** Lends `work` the call's sandbox. */
  async use<Result>(call: Invocation<Context>, work: (sandbox: Sandbox) => Result | Promise<Result>): Promise<Result> {
    const { result, saveError } = await this.take(call, ({ turn }) => work(turn.sandbox))
    if (saveError) throw saveError
    return result
  }

  /** Runs a script where nobody can be asked: a call that would pause it gets `denial`. */
  async run(input: unknown, call: Invocation<Context>, denial = NOBODY_TO_ASK): Promise<RunResult> {
    const parsed = this.parse(input)
    let wasHeard = false
    const outcome = await this.take(call, async (session) => {
      let result = await this.start(session, parsed)
      while (result.status === 'paused') result = await this.resume(session, () => denial)
      wasHeard = !call.signal?.aborted
      return result
    })
    if (wasHeard && call.signal?.aborted && !call.history?.isFromLoop && hasEffects(outcome.result)) {
      // It was cancelled while the turn was being saved.
      await this.take(call, ({ turn }) => forgetTelling(turn.notes, outcome.result))
    }
    return this.deliver(outcome, call)
  }

  /** Does `work` in a turn of the call's conversation. */
  async take<Result>(
    given: Invocation<Context>,
    work: (session: Session<Context>) => Result | Promise<Result>,
  ): Promise<TurnOutcome<Result>> {
    const { source } = this
    const id = this.conversationOf(given)
    const open = overlaps.get(source) ?? new Map<string | undefined, { step: string; count: number }>()
    const overlap = open.get(id) ?? { step: newId(), count: 0 }
    overlaps.set(source, open.set(id, overlap))
    overlap.count++
    const call = { ...given, step: given.step ?? overlap.step }
    try {
      if (!('take' in source)) return await turns.take(source, () => this.#takePlain(source, id, call, work))
      if (id === undefined) throw invalidOption('With createConversations, sandboxTool needs a conversationId.')
      return await source.take(id, true, (turn) => work({ turn, call }))
    } finally {
      if (--overlap.count === 0) open.delete(id)
    }
  }

  /** Runs a script that may pause, unless the model must first be told of an earlier one. */
  async start(session: Session<Context>, { code, language }: CodeInput): Promise<RunResult> {
    const { turn, call } = session
    const { sandbox, notes } = turn
    noteServed(this.source, call.toolCallId, code)
    if (sandbox.pending.length > 0 && notes.waiting?.step === call.step) return sandbox.refuse(ANOTHER_WAITS)

    const abandoned = await this.#abandon(session)
    const untold = takeUntold(notes, call)
    const earlier = describeUntold(untold, abandoned)
    if (untold.length > 0 || hasEffects(abandoned)) {
      noteTelling(untold, call, true)
      const advice = 'If this script is still needed, send it again without what has been done.'
      return sandbox.refuse(`This script was not run.\n\n${earlier}\n\n${advice}`)
    }

    const result = await sandbox.run(code, { language: language ?? this.defaultLanguage, ...this.#runOptions(call) })
    if (abandoned) result.output = `${earlier}\n\nThis script:\n${result.output}`
    return this.#note(session, result)
  }

  /** Continues the paused script. What `decide` has stored for a call goes before `answer`, unless that refuses it. */
  async resume(session: Session<Context>, answer: (call: PendingCall) => DetailedDecision): Promise<RunResult> {
    const { turn, call } = session
    const decisions = turn.sandbox.pending.map((pending) => {
      const [given, stored] = [answer(pending), turn.decisionOn(pending.id)]
      return [pending.id, stored && (given.approved || !stored.approved) ? stored : given] as const
    })
    const result = await turn.sandbox.resume(Object.fromEntries(decisions), this.#runOptions(call))
    turn.notes.waiting = turn.notes.decisions = undefined
    const isLate = result.error?.code === 'ALREADY_CLAIMED'
    return isLate ? this.answerLate(session, result.error?.message ?? '') : this.#note(session, result)
  }

  /** The result for an answer that has no pause left to continue. It tells what the script did when it went on. */
  answerLate({ turn, call }: Session<Context>, message: string): RunResult {
    // A script that waits again is not over, and the answer to its own question tells of it.
    const untold = turn.sandbox.pending.length > 0 ? [] : takeUntold(turn.notes, call)
    noteTelling(untold, call, true)
    return turn.sandbox.refuse(`${message}\n${describeEffects(untold)}`.trimEnd(), 'ALREADY_CLAIMED')
  }

  /** Gives a turn's result its final form, and shows it to `onResult`. */
  async deliver({ result: made, saveError }: TurnOutcome<RunResult>, call: Invocation<Context>): Promise<RunResult> {
    const result = saveError ? markUnsaved(made, saveError) : made
    // Frameworks send results on as JSON, which has no BigInt.
    Object.defineProperty(result, 'toJSON', { value: () => jsonSafe(forFramework(result)) })
    try {
      await this.#options.onResult?.(result, call.context)
    } catch (error) {
      process.emitWarning(`onResult threw ${show(error)}`, 'SandkeepWarning')
    }
    return result
  }

  async #takePlain<Result>(
    sandbox: Sandbox,
    id: string | undefined,
    call: Session<Context>['call'],
    work: (session: Session<Context>) => Result | Promise<Result>,
  ): Promise<TurnOutcome<Result>> {
    const { shared } = this.#options
    if (!shared) assertOwner(sandbox, id, call)
    const owner = shared ? digestOf(id ?? JSON.stringify(call.history?.userMessages[0]?.content) ?? '') : undefined
    const turn = new Turn(sandbox)
    try {
      return { result: await work({ turn, call: { ...call, owner } }), saveError: undefined }
    } finally {
      turn.close(true)
      // The application may continue a waiting script by itself, and the model must hear of that too.
      if (!turn.notes.waiting) sandbox.witness = undefined
    }
  }

  /** A script from an earlier turn that still waits was not approved, so it ends here. Gives its result. */
  async #abandon({ turn, call }: Session<Context>): Promise<RunResult | undefined> {
    const { sandbox, notes } = turn
    const toolCallId = notes.waiting?.toolCallId
    const reason = toolCallId === undefined ? undefined : call.refusalOf?.(toolCallId)
    const refusals = sandbox.pending.map(({ id }) => {
      const stored = turn.decisionOn(id)
      return [id, stored?.approved === false ? stored : { approved: false, reason }] as const
    })
    const result = refusals.length > 0 ? await sandbox.abandon(new Map(refusals)) : undefined
    notes.waiting = notes.decisions = undefined
    return result
  }

  #note({ turn, call }: Session<Context>, result: RunResult): RunResult {
    const scripts = notesOf(turn.notes, result)
    for (const script of scripts) script.owner = call.owner
    if (result.pending) turn.notes.waiting = { step: call.step, shown: result.pending.map(({ id }) => id) }
    else noteTelling(scripts, call, false)
    return result
  }

  #runOptions({ context, signal, onCall }: Invocation<Context>): ResumeOptions {
    const listen = this.#options.onCall
    const report = (progress: CallProgress): unknown => (onCall?.(progress), listen?.(progress, context))
    return { context, signal: signal ?? undefined, onCall: (onCall ?? listen) && report }
  }
}
