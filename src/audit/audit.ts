import { messageOf, type Failure } from '../gate/failure'
import { newId } from '../gate/ids'
import { copyData } from '../gate/plain-data'
import type { Verdict } from '../policy/judgement'
import { decodeValue } from '../values'
import type {
  AuditEvent,
  AuditListener,
  EventHeader,
  FileWriteEvent,
  LimitEvent,
  RunEndEvent,
  RunStartEvent,
} from './events'
import { startSpan, telemetry, type Span } from './telemetry'

/** An event without what {@link Audit} adds to it. */
type Report<Event> = Event extends AuditEvent ? Omit<Event, Exclude<keyof EventHeader, 'runId'>> : never
type Details<Event> = Omit<Report<Event>, 'type'>

const failedListeners = new WeakSet<AuditListener>()

/** A trail with a hole in it should not go unnoticed, nor should it flood the log. */
function warnOnce(listener: AuditListener, error: unknown): void {
  if (failedListeners.has(listener)) return
  failedListeners.add(listener)
  process.emitWarning(`onEvent failed, so audit events may be lost: ${messageOf(error)}`, 'SandkeepWarning')
}

/** Turns what one sandbox does into events and spans. */
export class Audit {
  readonly sandboxId: string = newId()
  readonly #parentId: string | undefined
  readonly #listeners: readonly AuditListener[]
  readonly #counter: { sequence: number }
  #run: { id: string; span: Span | undefined } | undefined

  private constructor(
    listeners: readonly AuditListener[],
    counter: { sequence: number },
    parentId: string | undefined,
  ) {
    this.#listeners = listeners
    this.#counter = counter
    this.#parentId = parentId
  }

  /** The audit of a new or restored sandbox. */
  static create(listener: AuditListener | undefined, parentId: string | undefined): Audit {
    return new Audit(listener ? [listener] : [], { sequence: 0 }, parentId)
  }

  /** The audit of a fork or a delegate, which this one's listeners hear too. */
  child(listener: AuditListener | undefined): Audit {
    const isNew = listener && !this.#listeners.includes(listener)
    return new Audit(isNew ? [...this.#listeners, listener] : this.#listeners, this.#counter, this.sandboxId)
  }

  /** Whether there is a listener or a tracer. */
  get isHeard(): boolean {
    return this.#listeners.length > 0 || telemetry() !== undefined
  }

  /** Reports that a run began or was resumed. Call it in the caller's async context, which holds the parent span. */
  runStarted(details: Details<RunStartEvent>): void {
    const span = startSpan('sandkeep.run', {
      'sandkeep.sandbox.id': this.sandboxId,
      'sandkeep.run.id': details.runId,
      'sandkeep.run.language': details.language,
      'sandkeep.run.resumed': details.resumed,
    })
    this.#run = { id: details.runId, span }
    this.emit(() => ({ type: 'run.start', ...details }))
  }

  /** Reports that a script changed a file. */
  fileWritten(details: Details<FileWriteEvent>): void {
    this.emit(() => ({ type: 'file.write', ...details }))
  }

  /** Reports that a run reached a limit. */
  limitHit(details: Details<LimitEvent>): void {
    this.emit(() => ({ type: 'limit.hit', ...details }))
  }

  /** Reports that a run ended or paused. */
  runEnded({ runId, status, code, stats }: Details<RunEndEvent>): void {
    this.emit(() => ({ type: 'run.end', runId, status, ...(code && { code }), stats: { ...stats } }))
    if (this.#run?.id !== runId) return
    this.#run.span?.end({ 'sandkeep.run.status': status, 'sandkeep.run.cpu_ms': stats.cpuMs }, code)
    this.#run = undefined
  }

  /** Starts following one call. */
  callStarted(runId: string, callId: string, tool: string): CallAudit {
    const name = `execute_tool ${tool}`
    const attributes = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': tool,
      'gen_ai.tool.type': 'function',
      'sandkeep.call.id': callId,
    }
    const parent = this.#run?.id === runId ? this.#run.span : undefined
    return new CallAudit(
      this,
      { runId, callId, tool },
      parent ? parent.child(name, attributes) : startSpan(name, attributes),
    )
  }

  /** Reports a call that the host kept from the gate, and whose input nobody has parsed. */
  callRefused(runId: string, { id, tool, code, message }: { id: string; tool: string } & Omit<Failure, 'kind'>): void {
    const call = this.callStarted(runId, id, tool)
    call.decided({ kind: 'error', code, message }, undefined)
    call.closed(code)
  }

  /** Sends an event. Each listener gets its own, so that none can change what another, or the tool, sees. */
  emit(report: () => Report<AuditEvent>): void {
    if (this.#listeners.length === 0) return
    const header = {
      sequence: ++this.#counter.sequence,
      timestamp: Date.now(),
      sandboxId: this.sandboxId,
      ...(this.#parentId !== undefined && { parentId: this.#parentId }),
    }
    for (const listener of this.#listeners) {
      try {
        const answer = listener({ ...header, ...report() })
        if (answer) Promise.resolve(answer).catch((error: unknown) => warnOnce(listener, error))
      } catch (error) {
        warnOnce(listener, error)
      }
    }
  }
}

/** The events and the span of one call. */
export class CallAudit {
  readonly #audit: Audit
  readonly #ids: { runId: string; callId: string; tool: string }
  readonly #span: Span | undefined
  #decision: 'allow' | 'ask' | 'deny' = 'deny'
  #startedAt = 0

  constructor(audit: Audit, ids: { runId: string; callId: string; tool: string }, span: Span | undefined) {
    this.#audit = audit
    this.#ids = ids
    this.#span = span
  }

  /** Reports the gate's verdict. */
  decided(verdict: Verdict, input: unknown): void {
    this.#decision = verdict.kind === 'error' ? 'deny' : verdict.kind
    this.#audit.emit(() => ({
      type: 'call.decision',
      ...this.#ids,
      decision: this.#decision,
      input: copyData(input),
      rules: verdict.rules?.() ?? [],
      ...(verdict.kind === 'error' && { code: verdict.code, message: verdict.message }),
      ...(verdict.cause !== undefined && { cause: verdict.cause }),
    }))
  }

  /** Reports an approver's answer. */
  answered(approved: boolean, input: unknown): void {
    this.#audit.emit(() => ({ type: 'call.approval', ...this.#ids, approved, input: copyData(input) }))
  }

  /** Runs the tool inside the call's span. */
  executing(execute: () => unknown): unknown {
    this.#startedAt = performance.now()
    return this.#span ? this.#span.within(execute) : execute()
  }

  /** Reports what the tool gave, and ends the span. */
  finished(outcome: { kind: 'ok'; value: string } | Failure): void {
    const durationMs = performance.now() - this.#startedAt
    this.#audit.emit(() => ({
      type: 'call.result',
      ...this.#ids,
      ...(outcome.kind === 'ok'
        ? { status: 'ok', output: decodeValue(outcome.value) }
        : { status: 'failed', message: outcome.message }),
      durationMs,
    }))
    this.closed(outcome.kind === 'ok' ? undefined : outcome.code)
  }

  /** Ends the span. */
  closed(errorCode?: string): void {
    this.#span?.end({ 'sandkeep.call.decision': this.#decision }, errorCode)
  }
}
