import type { Audit } from '../audit/audit'
import type { CallAudit } from '../audit/call-audit'
import { DEFAULT_LIMITS } from '../limits'
import type { Authority } from '../policy/authority'
import type { Holds } from '../policy/holds'
import type { Verdict } from '../policy/judgement'
import { applySchema } from '../schema/validate'
import type { ToolContext } from '../tool'
import { decodeValue, isLarge, receiveValue, recordValue, sendValue, sizeOf, type Written } from '../values'
import { toDecision, type DetailedDecision } from './decision'
import { checkEdit } from './edit'
import { failure, messageOf, resultFailure, shorten, toolFailure, type Failure } from '../failure'
import { glimpse } from './glimpse'
import { MAX_NAME_LENGTH, nearestNames } from '../tool-names'
import type { Approver } from './options'
import { copyData, copyInTurns } from '../plain-data'
import type { NamedTool, Registry } from '../registry'
import { sentText } from './sent-text'
import { restoreShown } from './shown'
import type { GateCall, GateOutcome, GateRun } from './types'

/** What a gate is made of. */
export interface GateParts {
  readonly sandboxId: string
  readonly registry: Registry
  readonly authority: Authority
  readonly onApproval: Approver | undefined
}

/** What became of a call that reached its tool. */
type Executed = { kind: 'ok'; value: Written } | Failure

const MAX_LISTED_NAMES = 12

/** How much the output shows of an edited input, or of an approver's reason. */
const MAX_NOTE_LENGTH = 1000

const RUN_ENDED = failure('NOT_GRANTED', 'The run ended before this call reached its tool.')

/** One call's way through the gate. */
export class Passage {
  readonly #gate: GateParts
  readonly #call: GateCall
  readonly #run: GateRun
  readonly #target: NamedTool | undefined
  readonly #audit: CallAudit | undefined
  /** What the tool will receive. Other code of the application only ever sees copies of it. */
  #input: unknown
  /** Tells the run's witness how the call ended. */
  #testify: ((status: 'ok' | 'failed' | 'denied') => void) | undefined
  readonly #holds: Holds | undefined
  /** Whether the tool has called `releaseBudget`. */
  #isReleased = false

  constructor(gate: GateParts, call: GateCall, run: GateRun, audit: Audit | undefined, holds?: Holds) {
    this.#holds = holds
    this.#gate = gate
    this.#call = call
    this.#run = run
    this.#target = gate.registry.resolve(call.tool)
    this.#audit = audit?.callStarted(run.id, call.id, this.#target?.name ?? shorten(call.tool, MAX_NAME_LENGTH))
  }

  /** Takes the call as far as it may go. */
  async dispatch(): Promise<GateOutcome> {
    const target = this.#target
    let verdict: Verdict = { kind: 'allow' }
    try {
      if (isLarge(this.#call.input)) this.#input = await receiveValue(this.#call.input)
      else this.#readInput()
      if (!target || !this.#isUnguarded(target)) verdict = await this.#admit()
      if (verdict.kind === 'ask') return await this.#pause(verdict)
      if (this.#audit && isLarge(this.#call.input)) await this.#audit.prepare(this.#input, copyInTurns)
      if (verdict.kind === 'allow' && this.#run.witness) verdict = await this.#tellWitness(verdict)
    } catch (error) {
      verdict = this.#unjudged(error)
    }
    // A listener may end the run, so it hears first. From the check below to the tool nothing else can run.
    if (verdict.kind === 'allow') {
      const unlogged = this.#run.ended ? undefined : this.#audit?.allowed(verdict, this.#input)
      const denial = this.#run.ended ? RUN_ENDED : unlogged
      if (denial) {
        await verdict.refund?.()
        verdict = denial
      }
    }
    this.#holds?.release(this.#call.id)
    if (verdict.kind === 'error') {
      this.#audit?.decided(verdict, this.#input)
      this.#audit?.closed(verdict.code)
      this.#testify?.('denied')
      return failure(verdict.code, verdict.message)
    }
    this.#isReleased = false
    let hasRefund = false
    let outcome: Executed
    try {
      const execute = (): unknown => target?.tool.execute(this.#input, this.#context())
      const sent = this.#encodeResult(await (this.#audit ? this.#audit.executing(execute) : execute()))
      outcome = 'kind' in sent ? sent : await sent
    } catch (error) {
      outcome = toolFailure(error)
      hasRefund = this.#isReleased
    }
    if (hasRefund && verdict.kind === 'allow') await verdict.refund?.()
    if (outcome.kind === 'ok' && isLarge(outcome.value)) await this.#audit?.prepare(outcome.value, receiveValue)
    this.#audit?.finished(outcome, hasRefund)
    this.#testify?.(outcome.kind === 'ok' ? 'ok' : 'failed')
    return outcome
  }

  /** The verdict that {@link dispatch} would reach first. */
  async rehearse(): Promise<Verdict> {
    try {
      this.#readInput()
      return (await this.#prepare()) ?? (await this.#judge({ approved: false, spend: false }))
    } catch (error) {
      return this.#unjudged(error)
    }
  }

  #readInput(): void {
    this.#input = this.#call.input === '' ? {} : decodeValue(this.#call.input)
  }

  #isUnguarded({ tool }: NamedTool): boolean {
    return this.#gate.authority.isOpen && !tool.inputSchema && !tool.needsApproval && !this.#call.decision
  }

  async #pause(verdict: Verdict): Promise<GateOutcome> {
    const shown = await recordValue(this.#input)
    await this.#audit?.prepare(this.#input, copyInTurns)
    this.#audit?.decided(verdict, this.#input)
    this.#audit?.closed()
    return { kind: 'ask', shown }
  }

  async #admit(): Promise<Verdict> {
    const { decision } = this.#call
    if (this.#run.ended) return RUN_ENDED
    if (decision) {
      const answer = this.#run.decisions?.get(this.#call.id) ?? { approved: decision.approved }
      const shown = await receiveValue(decision.shown)
      await this.#audit?.prepare(shown, copyInTurns)
      const refusal = this.#hear(answer, shown)
      if (refusal) return refusal
      // An edit replaces the script's input, and with it what was shown.
      const denial = answer.input === undefined ? await this.#prepare() : this.#checkGrant()
      return denial ?? this.#judgeApproved(answer)
    }
    const verdict = (await this.#prepare()) ?? (await this.#judge({ approved: false, spend: true }))
    const { onApproval } = this.#gate
    if (verdict.kind !== 'ask' || !onApproval) return verdict
    await this.#audit?.prepare(this.#input, copyInTurns)
    if (this.#run.ended) return RUN_ENDED
    this.#audit?.decided(verdict, this.#input)
    return this.#ask(onApproval)
  }

  #checkGrant(): Verdict | undefined {
    const target = this.#target
    if (!target) {
      const name = JSON.stringify(shorten(this.#call.tool, MAX_NAME_LENGTH))
      return failure('UNKNOWN_TOOL', `There is no tool named ${name}. ${this.#suggestion()}`)
    }
    if (this.#gate.authority.grants(target.name)) return undefined
    return failure('NOT_GRANTED', `${target.name} is not granted. ${this.#suggestion()}`)
  }

  /** Finds the grant and applies the schema. The grant comes first, so that an ungranted tool's schema stays unseen. */
  async #prepare(): Promise<Verdict | undefined> {
    const denial = this.#checkGrant()
    if (denial) return denial
    const { name, tool } = this.#target as NamedTool
    const { input, decision } = this.#call
    try {
      if (tool.inputSchema) {
        let applied = await applySchema(tool.inputSchema, this.#input, sizeOf(input), this.#run)
        if (applied.problem !== undefined && input === '') {
          const withNothing = await applySchema(tool.inputSchema, undefined, 0, this.#run)
          if (withNothing.problem === undefined) applied = withNothing
        }
        if (applied.problem !== undefined)
          return failure('INVALID_INPUT', `Invalid input for ${name}: ${applied.problem}`)
        // A schema may hand back getters, or an object that it goes on sharing.
        if (this.#gate.authority.isOpen && !tool.needsApproval) this.#input = applied.value
        else this.#input = isLarge(input) ? await copyInTurns(applied.value) : copyData(applied.value)
      }
      if (decision) this.#input = await restoreShown(decision.shown, this.#input)
    } catch (error) {
      return failure('INVALID_INPUT', `Invalid input for ${name}: ${messageOf(error)}`)
    }
    return undefined
  }

  #judge({ approved, spend }: { approved: boolean; spend: boolean }): Promise<Verdict> {
    const { name, tool } = this.#target as NamedTool
    return this.#gate.authority.judge({
      name,
      callId: this.#call.id,
      holds: this.#holds,
      input: this.#input,
      isLarge: isLarge(this.#call.input),
      needsApproval: tool.needsApproval,
      approved,
      spend,
      run: this.#run,
      context: () => this.#context(),
    })
  }

  async #ask(onApproval: Approver): Promise<Verdict> {
    const { sandboxId, authority } = this.#gate
    const run = this.#run
    const { name } = this.#target as NamedTool
    const input = await copyInTurns(this.#input)
    await this.#audit?.prepare(this.#input, copyInTurns)
    if (run.ended) return RUN_ENDED
    const call = authority.labels.shownOn({ id: this.#call.id, tool: name, input })
    let answer: DetailedDecision
    try {
      const given = onApproval(call, { sandboxId, runId: run.id, signal: run.signal, context: run.context })
      answer = toDecision(await run.withoutTimeout(Promise.resolve(given)))
    } catch (error) {
      const message = `${call.tool} needs approval, and asking for it failed.`
      return { ...failure('APPROVAL_DENIED', message), cause: messageOf(error) }
    }
    return this.#hear(answer, this.#input) ?? this.#judgeApproved(answer)
  }

  /** Reports an approver's answer. Gives the denial, if there is one. */
  #hear(answer: DetailedDecision, shown: unknown): Verdict | undefined {
    if (this.#run.ended) return RUN_ENDED
    this.#audit?.answered(answer, shown)
    if (answer.approved) return undefined
    const name = this.#target?.name ?? this.#call.tool
    const reason = answer.reason ? ` The reason: ${answer.reason}` : ''
    return failure('APPROVAL_DENIED', `${name} needs approval, which was refused. Do not retry it.${reason}`)
  }

  /** Applies the policy of this moment to an approved call, with the approver's input if there is one. */
  async #judgeApproved({ input, reason }: DetailedDecision): Promise<Verdict> {
    const { name, tool } = this.#target as NamedTool
    if (input !== undefined) {
      this.#run.note?.(`The approver edited the input of ${name} to ${glimpse(input, MAX_NOTE_LENGTH)}`)
      this.#input = input
      const checked = await checkEdit(tool.inputSchema, input, this.#run)
      if (checked.problem !== undefined) {
        return failure('INVALID_INPUT', `The approver's input for ${name} is invalid: ${checked.problem}`)
      }
      this.#input = copyData(checked.value)
    }
    if (reason) this.#run.note?.(`The approver of ${name} said: ${shorten(reason, MAX_NOTE_LENGTH)}`)
    return this.#judge({ approved: true, spend: true })
  }

  /** Has an allowed call noted, so that its effect stays known whatever happens to this process next. */
  async #tellWitness(verdict: Verdict & { kind: 'allow' }): Promise<Verdict> {
    const { name } = this.#target as NamedTool
    try {
      this.#testify = await this.#run.witness?.(this.#run.id, { id: this.#call.id, tool: name, input: this.#input })
      return verdict
    } catch (error) {
      await verdict.refund?.()
      const message = `${name} was denied: the conversation's store failed. The call was not made.`
      return { ...failure('BUDGET_EXHAUSTED', message), cause: messageOf(error) }
    }
  }

  #suggestion(): string {
    const { registry, authority } = this.#gate
    const granted = authority.grantedTools(registry).map(({ name }) => name)
    const nearest = nearestNames(this.#call.tool.slice(0, MAX_NAME_LENGTH), granted)
    if (nearest.length > 0) return `Nearest granted tools: ${nearest.join(', ')}.`
    const names = registry.handler ? [...new Set([...granted, ...authority.handlerPatterns(registry)])] : granted
    if (names.length === 0) return 'No tools are granted.'
    if (names.length <= MAX_LISTED_NAMES) return `Granted tools: ${names.join(', ')}.`
    return 'Find a tool with searchTools("words"), or `tool --search words` in the shell.'
  }

  #context(): ToolContext {
    const run = this.#run
    return {
      callId: this.#call.id,
      runId: run.id,
      get signal() {
        return run.signal
      },
      context: run.context,
      fs: run.fs,
      releaseBudget: () => {
        this.#isReleased = true
      },
    }
  }

  #encodeResult(result: unknown): Executed | Promise<Executed> {
    const refuse = (error: unknown): Failure => resultFailure(this.#target?.name, error)
    try {
      const maxBytes = this.#call.maxResultBytes ?? DEFAULT_LIMITS.maxPayloadBytes
      const sent = sentText(this.#target?.tool.execute, result) ?? sendValue(result, maxBytes, this.#run)
      return typeof sent === 'string'
        ? { kind: 'ok', value: sent }
        : sent.then((value) => ({ kind: 'ok', value }), refuse)
    } catch (error) {
      return refuse(error)
    }
  }

  #unjudged(error: unknown): Verdict {
    return failure('INVALID_INPUT', `Invalid input for ${this.#target?.name ?? 'the tool'}: ${messageOf(error)}`)
  }
}
