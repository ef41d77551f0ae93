import { messageOf, type Failure } from '../failure'
import { copyData } from '../plain-data'
import type { LabelOrigin } from '../policy/labels'
import type { PendingCall } from '../result'
import { CallAudit } from './call-audit'
import type {
  AuditEvent,
  AuditListener,
  EventHeader,
  FileWriteEvent,
  LimitEvent,
  RunEndEvent,
  RunRefusedEvent,
  RunStartEvent,
} from './events'
import type { Metadata } from './metadata'
import { startSpan, type Span } from './spans'
import type { Trail } from './trail'

/** An event without what {@link Audit} adds to it. */
export type Report<Event> = Event extends AuditEvent ? Omit<Event, Exclude<keyof EventHeader, 'runId'>> : never
type Details<Event> = Omit<Report<Event>, 'type'>

/** A run, as its events name it. */
interface AuditedRun {
  runId: string
  metadata?: Metadata | undefined
}

/** An approver's answer. It has `input` only if that was edited. */
export interface Answer {
  readonly approved: boolean
  readonly input?: unknown
  readonly reason?: string | undefined
  readonly by?: string | undefined
}

const failedListeners = new WeakSet<AuditListener>()

/** A trail with a hole in it should not go unnoticed, nor should it flood the log. */
function warnOnce(listener: AuditListener, error: unknown): void {
  if (failedListeners.has(listener)) return
  failedListeners.add(listener)
  process.emitWarning(`onEvent failed, so audit events may be lost: ${messageOf(error)}`, 'SandkeepWarning')
}

/** Turns what one sandbox does into events and spans. */
export class Audit {
  readonly #trail: Trail
  #run: { id: string; span: Span | undefined; metadata: Metadata | undefined } | undefined

  constructor(trail: Trail) {
    this.#trail = trail
  }

  /** How many copies of each event are made. */
  get listenerCount(): number {
    return this.#trail.listeners.length
  }

  /** Reports that a run began or was resumed. Call it in the caller's async context, which holds the parent span. */
  runStarted({ metadata, ...details }: Details<RunStartEvent> & AuditedRun): void {
    const span = startSpan('sandkeep.run', {
      'sandkeep.sandbox.id': this.#trail.sandboxId,
      'sandkeep.run.id': details.runId,
      'sandkeep.run.language': details.language,
      'sandkeep.run.resumed': details.resumed,
    })
    this.#run = { id: details.runId, span, metadata }
    this.emit(() => ({ type: 'run.start', ...details }))
  }

  /** Reports that a run or a resumption was turned away before anything ran. */
  runRefused({ runId, metadata }: AuditedRun, details: Omit<Details<RunRefusedEvent>, 'runId'>): void {
    this.emit(() => ({ type: 'run.refused', runId, ...structuredClone(details) }), metadata)
  }

  /** Reports that a paused run is being aborted, which refuses each call that it waits for. */
  pauseAborted(
    { runId, metadata }: AuditedRun,
    pending: readonly PendingCall[],
    answers: ReadonlyMap<string, Answer>,
  ): void {
    for (const { id: callId, tool, input } of pending) {
      const { reason, by } = answers.get(callId) ?? {}
      const ids = { runId, callId, tool, ...(reason !== undefined && { reason }), ...(by !== undefined && { by }) }
      this.emit(
        () => ({ type: 'call.approval', ...ids, approved: false, aborted: true, input: copyData(input) }),
        metadata,
      )
    }
  }

  /** Reports a label that a file or the application brought. */
  labelAdded(origin: LabelOrigin): void {
    this.emit(() => ({ type: 'label.added', runId: this.#run?.id ?? '', ...origin }))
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
      this.#run?.metadata,
    )
  }

  /** Reports a call that the host kept from the gate, and whose input nobody has parsed. */
  callRefused(runId: string, { id, tool, code, message }: { id: string; tool: string } & Omit<Failure, 'kind'>): void {
    const call = this.callStarted(runId, id, tool)
    call.decided({ kind: 'error', code, message }, undefined)
    call.closed(code)
  }

  /** Sends an event. Each listener gets its own, so that none can change what another, or the tool, sees. */
  emit(report: () => Report<AuditEvent>, runMetadata = this.#run?.metadata): void {
    const { sandboxId, listeners, counter, parentId, conversationId } = this.#trail
    if (listeners.length === 0) return
    const metadata = { ...this.#trail.metadata, ...runMetadata }
    const hasMetadata = Object.keys(metadata).length > 0
    const header = {
      sequence: ++counter.sequence,
      timestamp: Date.now(),
      sandboxId,
      ...(parentId !== undefined && { parentId }),
      ...(conversationId !== undefined && { conversationId }),
    }
    for (const listener of listeners) {
      try {
        const answer = listener({
          ...header,
          ...report(),
          ...(hasMetadata && { metadata: copyData(metadata) as Metadata }),
        })
        if (answer) Promise.resolve(answer).catch((error: unknown) => warnOnce(listener, error))
      } catch (error) {
        warnOnce(listener, error)
      }
    }
  }
}
