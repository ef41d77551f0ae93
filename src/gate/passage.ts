import type { Audit, CallAudit } from '../audit/audit'
import type { Authority } from '../policy/authority'
import type { Verdict } from '../policy/judgement'
import { applySchema } from '../schema/validate'
import type { ToolContext } from '../tool'
import { decodeValue, encodeValue } from '../values'
import { failure, messageOf, shorten, type Failure } from './failure'
import { MAX_NAME_LENGTH, nearestNames } from './names'
import type { Approver } from './options'
import { copyData } from './plain-data'
import type { NamedTool, Registry } from './registry'
import { restoreShown } from './shown'
import type { GateCall, GateOutcome, GateRun } from './types'

/** What a gate is made of. */
export interface GateParts {
  readonly sandboxId: string
  readonly registry: Registry
  readonly authority: Authority
  readonly onApproval: Approver | undefined
}

const MAX_LISTED_NAMES = 12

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

  constructor(gate: GateParts, call: GateCall, run: GateRun, audit: Audit | undefined) {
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
      this.#readInput()
      if (!target || !this.#isUnguarded(target)) verdict = await this.#admit()
      if (verdict.kind === 'ask') return this.#pause(verdict)
    } catch (error) {
      verdict = this.#unjudged(error)
    }
    // A listener may end the run, so it hears first. From the check below to the tool nothing else can run.
    if (verdict.kind === 'allow' && !this.#run.ended) this.#audit?.decided(verdict, this.#input)
    if (verdict.kind === 'allow' && this.#run.ended) {
      await verdict.refund?.()
      verdict = RUN_ENDED
    }
    if (verdict.kind === 'error') {
      this.#audit?.decided(verdict, this.#input)
      this.#audit?.closed(verdict.code)
      return failure(verdict.code, verdict.message)
    }
    let outcome: { kind: 'ok'; value: string } | Failure
    try {
      const execute = (): unknown => target?.tool.execute(this.#input, this.#context())
      outcome = this.#encodeResult(await (this.#audit ? this.#audit.executing(execute) : execute()))
    } catch (error) {
      outcome = failure('TOOL_FAILED', messageOf(error))
    }
    this.#audit?.finished(outcome)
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

  #pause(verdict: Verdict): GateOutcome {
    const shown = encodeValue(this.#input)
    this.#audit?.decided(verdict, this.#input)
    this.#audit?.closed()
    return { kind: 'ask', shown }
  }

  async #admit(): Promise<Verdict> {
    const { decision } = this.#call
    if (this.#run.ended) return RUN_ENDED
    if (decision) {
      const answer = await this.#takeAnswer(decision.approved, decodeValue(decision.shown), true)
      return answer ?? (await this.#prepare()) ?? this.#judge({ approved: true, spend: true })
    }
    const verdict = (await this.#prepare()) ?? (await this.#judge({ approved: false, spend: true }))
    const { onApproval } = this.#gate
    if (verdict.kind !== 'ask' || !onApproval) return verdict
    if (this.#run.ended) return RUN_ENDED
    this.#audit?.decided(verdict, this.#input)
    return (await this.#ask(onApproval)) ?? this.#judge({ approved: true, spend: true })
  }

  /** Finds the grant and applies the schema. The grant comes first, so that an ungranted tool's schema stays unseen. */
  async #prepare(): Promise<Verdict | undefined> {
    const target = this.#target
    if (!target) {
      const name = JSON.stringify(shorten(this.#call.tool, MAX_NAME_LENGTH))
      return failure('UNKNOWN_TOOL', `There is no tool named ${name}. ${this.#suggestion()}`)
    }
    const { name, tool } = target
    if (!this.#gate.authority.grants(name))
      return failure('NOT_GRANTED', `${name} is not granted. ${this.#suggestion()}`)
    const { input, decision } = this.#call
    try {
      if (tool.inputSchema) {
        let applied = await applySchema(tool.inputSchema, this.#input, input.length, this.#run)
        if (applied.problem !== undefined && input === '') {
          const withNothing = await applySchema(tool.inputSchema, undefined, 0, this.#run)
          if (withNothing.problem === undefined) applied = withNothing
        }
        if (applied.problem !== undefined)
          return failure('INVALID_INPUT', `Invalid input for ${name}: ${applied.problem}`)
        // A schema may hand back getters, or an object that it goes on sharing.
        this.#input = this.#gate.authority.isOpen && !tool.needsApproval ? applied.value : copyData(applied.value)
      }
      if (decision) this.#input = restoreShown(decision.shown, this.#input)
    } catch (error) {
      return failure('INVALID_INPUT', `Invalid input for ${name}: ${messageOf(error)}`)
    }
    return undefined
  }

  #judge({ approved, spend }: { approved: boolean; spend: boolean }): Promise<Verdict> {
    const { name, tool } = this.#target as NamedTool
    return this.#gate.authority.judge({
      name,
      input: this.#input,
      needsApproval: tool.needsApproval,
      approved,
      spend,
      run: this.#run,
      context: () => this.#context(),
    })
  }

  async #ask(onApproval: Approver): Promise<Verdict | undefined> {
    const { sandboxId, authority } = this.#gate
    const run = this.#run
    const call = { id: this.#call.id, tool: (this.#target as NamedTool).name, input: copyData(this.#input) }
    let approved: unknown
    try {
      const answer = onApproval(call, { sandboxId, runId: run.id, signal: run.signal, context: run.context })
      approved = await run.withoutTimeout(Promise.resolve(answer))
    } catch (error) {
      const message = `${call.tool} needs approval, and asking for it failed.`
      return { ...failure('APPROVAL_DENIED', message), cause: messageOf(error) }
    }
    // Only a snapshot can bring the same id here twice.
    return this.#takeAnswer(approved, this.#input, authority.isSaved)
  }

  /** Claims an approved call's id. Gives the denial, if there is one. */
  async #takeAnswer(approved: unknown, shown: unknown, mayRecur: boolean): Promise<Verdict | undefined> {
    const name = this.#target?.name ?? this.#call.tool
    if (this.#run.ended) return RUN_ENDED
    this.#audit?.answered({ approved: approved === true }, shown)
    if (approved !== true)
      return failure('APPROVAL_DENIED', `${name} needs approval, which was refused. Do not retry it.`)
    return this.#gate.authority.claim(name, this.#call.id, mayRecur)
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
    }
  }

  #encodeResult(result: unknown): { kind: 'ok'; value: string } | Failure {
    try {
      return { kind: 'ok', value: encodeValue(result) }
    } catch (error) {
      return failure(
        'TOOL_FAILED',
        `${this.#target?.name} ran, but its result cannot be passed back: ${messageOf(error)}`,
      )
    }
  }

  #unjudged(error: unknown): Verdict {
    return failure('INVALID_INPUT', `Invalid input for ${this.#target?.name ?? 'the tool'}: ${messageOf(error)}`)
  }
}
