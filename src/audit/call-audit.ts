import { nowMs } from '../clock'
import { failure, messageOf, type Failure } from '../failure'
import { copyData } from '../plain-data'
import type { Verdict } from '../policy/judgement'
import { decodeValue, type Written } from '../values'
import type { Answer, Audit, Report } from './audit'
import type { AuditEvent } from './events'
import type { Metadata } from './metadata'
import type { Span } from './spans'
import { collectVeto } from './veto'

/** The events and the span of one call. */
export class CallAudit {
  readonly #audit: Audit
  readonly #ids: { runId: string; callId: string; tool: string }
  readonly #span: Span | undefined
  /** Its run's, which is kept because a tool may outlast its run. */
  readonly #metadata: Metadata | undefined
  #decision: 'allow' | 'ask' | 'deny' = 'deny'
  #startedAt = 0
  #prepared: { source: unknown; copies: unknown[] } | undefined

  constructor(
    audit: Audit,
    ids: { runId: string; callId: string; tool: string },
    span: Span | undefined,
    metadata: Metadata | undefined,
  ) {
    this.#metadata = metadata
    this.#audit = audit
    this.#ids = ids
    this.#span = span
  }

  /** Reports that the call is allowed. Gives the denial, if a log could not write that. */
  allowed(verdict: Verdict, input: unknown): Verdict | undefined {
    const vetoed = collectVeto(() => this.decided(verdict, input))
    for (const origin of verdict.gained ?? []) this.#emit(() => ({ type: 'label.added', ...this.#ids, ...origin }))
    if (!vetoed) return undefined
    const message = `${this.#ids.tool} was denied: the audit log cannot be written.`
    return { ...failure('NOT_GRANTED', message), cause: messageOf(vetoed.error) }
  }

  /** Makes the listeners' copies of a value ahead of its event, which would otherwise make them all in one turn. */
  async prepare<Source>(source: Source, copy: (source: Source) => Promise<unknown>): Promise<void> {
    const copies: unknown[] = []
    while (copies.length < this.#audit.listenerCount) copies.push(await copy(source))
    this.#prepared = { source, copies }
  }

  #copy<Source>(source: Source, copy: (source: Source) => unknown): unknown {
    const prepared = this.#prepared
    return prepared && prepared.source === source && prepared.copies.length > 0 ? prepared.copies.pop() : copy(source)
  }

  /** Reports the gate's verdict. */
  decided(verdict: Verdict, input: unknown): void {
    this.#decision = verdict.kind === 'error' ? 'deny' : verdict.kind
    this.#emit(() => ({
      type: 'call.decision',
      ...this.#ids,
      decision: this.#decision,
      input: this.#copy(input, copyData),
      rules: verdict.rules?.() ?? [],
      ...(verdict.labels?.length && { labels: structuredClone(verdict.labels) }),
      ...(verdict.kind === 'error' && { code: verdict.code, message: verdict.message }),
      ...(verdict.cause !== undefined && { cause: verdict.cause }),
    }))
  }

  /** Reports an approver's answer to the input that was `shown`. */
  answered({ approved, input, reason, by }: Answer, shown: unknown): void {
    this.#emit(() => ({
      type: 'call.approval',
      ...this.#ids,
      approved,
      ...(input === undefined ? { input: this.#copy(shown, copyData) } : { input: copyData(input), edited: true }),
      ...(reason !== undefined && { reason }),
      ...(by !== undefined && { by }),
    }))
  }

  /** Runs the tool inside the call's span. */
  executing(execute: () => unknown): unknown {
    this.#startedAt = nowMs()
    return this.#span ? this.#span.within(execute) : execute()
  }

  /** Reports what the tool gave, and ends the span. */
  finished(outcome: { kind: 'ok'; value: Written } | Failure, isReleased: boolean): void {
    const durationMs = nowMs() - this.#startedAt
    this.#emit(() => ({
      type: 'call.result',
      ...this.#ids,
      ...(outcome.kind === 'ok'
        ? { status: 'ok', output: this.#copy(outcome.value, decodeValue) }
        : { status: 'failed', message: outcome.message }),
      ...(isReleased && { released: true }),
      durationMs,
    }))
    this.closed(outcome.kind === 'ok' ? undefined : outcome.code)
  }

  /** Ends the span. */
  closed(errorCode?: string): void {
    this.#span?.end({ 'sandkeep.call.decision': this.#decision }, errorCode)
  }

  #emit(report: () => Report<AuditEvent>): void {
    this.#audit.emit(report, this.#metadata ?? {})
  }
}
