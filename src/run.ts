// One stretch of a run, from `run` or `resume` to its end or pause.

import { AsyncLocalStorage, type AsyncResource } from 'node:async_hooks'
import type { Metadata } from './audit/metadata'
import { expectEvent, perform } from './bridge'
import { invalidOption } from './errors'
import type { SandboxFiles } from './files'
import type { DetailedDecision } from './gate/decision'
import type { Gate } from './gate/gate'
import type { GateCall, GateOutcome, GateRun, Witness } from './gate/types'
import type { Limits } from './limits'
import type { NativeBridge, NativeSandbox } from './native'
import type { RunEvent, RunResponse, Settlement } from './native-types'
import { toResult } from './report'
import type { Call, RunResult } from './result'
import { checkOptional, show } from './validate'
import { decodeValue, isLarge, Outbox, receiveValue, type Written } from './values'
import { inPieces } from './values/output'
import { inTurns } from './values/steps'

/** The language of a script. JavaScript includes TypeScript. */
export type Language = 'javascript' | 'shell'

/** A call on its way, for showing progress. */
export interface CallProgress extends Omit<Call, 'status'> {
  status: 'started' | Exclude<Call['status'], 'unknown'>
}

/** The options of `sandbox.resume`. */
export interface ResumeOptions {
  /** Ends the run with `ABORTED`. */
  signal?: AbortSignal
  /** Gets what the script prints, as it prints. If it throws, the run goes on. */
  onOutput?: (text: string, stream: 'stdout' | 'stderr') => void
  /** Told when each call starts, and when it has an outcome. If it throws, the run goes on. */
  onCall?: (call: CallProgress) => void
  /** Handed to every tool that the run calls. Scripts never see it. A pause keeps it, but a snapshot does not. */
  context?: unknown
  /** Plain data that is copied onto each audit event of the run, over the sandbox's. It lasts across pauses. */
  metadata?: Metadata
}

/** The options of `sandbox.run`. */
export interface RunOptions extends ResumeOptions {
  /** Default `'javascript'`. */
  language?: Language
  /** The script's standard input. */
  stdin?: string | Uint8Array
  /** A working directory for this run alone. */
  cwd?: string
  /** Limits for this run alone. */
  limits?: Partial<Limits>
}

export const RESUME_OPTIONS = ['signal', 'onOutput', 'onCall', 'context', 'metadata']
export const RUN_OPTIONS = ['language', 'stdin', 'cwd', 'limits', ...RESUME_OPTIONS]

/** Checks the options that runs and resumptions share. */
export function checkResumeOptions({ signal, onOutput, onCall }: ResumeOptions): void {
  checkOptional(onCall, 'function', 'onCall')
  checkOptional(onOutput, 'function', 'onOutput')
  if (signal !== undefined && typeof signal?.addEventListener !== 'function') {
    throw invalidOption(`signal must be an AbortSignal, not ${show(signal)}.`)
  }
}

const STREAMS = ['stdout', 'stderr'] as const

/** Calls a listener of the application's. Its failure, sooner or later, is only a warning. */
function tell(name: string, listen: () => unknown): void {
  new Promise((resolve) => resolve(listen())).catch((error: unknown) => {
    process.emitWarning(`${name} threw ${show(error)}`, 'SandkeepWarning')
  })
}

/** The runs whose tools the current code is in, outermost first. */
const callers = new AsyncLocalStorage<readonly ActiveRun[]>()
let activeCount = 0

/** Whether the current code was called by a tool of a run that is still going on. */
export const isInTool = (): boolean => callers.getStore()?.some((run) => !run.ended) ?? false

/** Connects a run in the host with the gate, and with the code that asked for it. */
export class ActiveRun implements GateRun {
  readonly id: string
  readonly context: unknown
  readonly fs: SandboxFiles
  ended = false
  decisions: ReadonlyMap<string, DetailedDecision> | undefined
  witness: Witness | undefined

  readonly #handle: NativeSandbox
  readonly #gate: Gate
  readonly #options: ResumeOptions
  readonly #scope: AsyncResource
  #ticket = 0
  #holds = 0
  #controller: AbortController | undefined
  #decoders: InstanceType<typeof TextDecoder>[] | undefined
  #outbox: Outbox | undefined

  /** `scope` is the async context of the caller, in which tools and listeners run. */
  constructor(
    id: string,
    handle: NativeSandbox,
    gate: Gate,
    options: ResumeOptions,
    scope: AsyncResource,
    fs: SandboxFiles,
  ) {
    this.fs = fs
    this.id = id
    this.context = options.context
    this.#handle = handle
    this.#gate = gate
    this.#options = options
    this.#scope = scope
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.ended) this.#controller.abort()
    return this.#controller.signal
  }

  get outbox(): Outbox {
    this.#outbox ??= new Outbox()
    if (this.ended) this.#outbox.close()
    return this.#outbox
  }

  /** Whether the current code was called, however indirectly, by one of this run's tools. */
  get isCaller(): boolean {
    return callers.getStore()?.includes(this) ?? false
  }

  async withoutTimeout<T>(waiting: Promise<T>): Promise<T> {
    if (this.#holds++ === 0) this.#handle.hold(this.#ticket, true)
    try {
      return await waiting
    } finally {
      if (--this.#holds === 0) this.#handle.hold(this.#ticket, false)
    }
  }

  note(text: string): void {
    this.#handle.note(this.#ticket, text.toWellFormed())
  }

  /** Ends the run. From this moment no call reaches a tool. */
  readonly abort = (): void => {
    this.#handle.abort(this.#ticket)
    this.#end()
  }

  #end(): void {
    this.ended = true
    this.#controller?.abort()
    this.#outbox?.close()
  }

  /** Starts the host's side with `start`, and serves it until it ends or pauses. */
  async attend(start: (bridge: NativeBridge, ticket: number) => void): Promise<RunResult> {
    const { signal } = this.#options
    activeCount++
    try {
      const done = perform<RunResponse>(
        (bridge, ticket) => start(bridge, (this.#ticket = ticket)),
        (event) => this.#scope.runInAsyncScope(this.#handleEvent, this, event),
      )
      signal?.addEventListener('abort', this.abort)
      const { report } = await done
      // Reading a large report takes turns, in which no call may reach a tool any more.
      this.#end()
      return await toResult(report)
    } finally {
      signal?.removeEventListener('abort', this.abort)
      this.#end()
      this.#decoders?.forEach((decoder, index) => this.#print(decoder.decode(), index))
      // While it is enabled, an AsyncLocalStorage slows every promise of the application.
      if (--activeCount === 0) callers.disable()
    }
  }

  #handleEvent(event: RunEvent): void {
    switch (event.type) {
      case 'call':
        return callers.run([...(callers.getStore() ?? []), this], () => {
          this.#settle(event.request, this.#dispatch(event))
        })
      case 'catalog':
        return this.#settle(
          event.request,
          this.#gate.catalog(event.name || undefined).then((value) => ({ kind: 'ok', value })),
        )
      case 'refused':
        return this.#gate.audit?.callRefused(this.id, event)
      case 'changed':
        return this.#gate.audit?.fileWritten({ runId: this.id, path: event.path, operation: event.operation })
      case 'printed': {
        const decoders = (this.#decoders ??= STREAMS.map(() => new TextDecoder('utf-8', { ignoreBOM: true })))
        const starts = [0, ...event.switches]
        starts.forEach((start, index) => {
          const bytes = event.bytes.subarray(start, starts[index + 1])
          this.#print(decoders[index % 2]?.decode(bytes, { stream: true }), index % 2)
        })
      }
    }
  }

  #dispatch(call: GateCall): Promise<GateOutcome> {
    const { onCall } = this.#options
    return onCall ? this.#dispatchWatched(call, onCall) : this.#gate.dispatch(call, this)
  }

  async #dispatchWatched(call: GateCall, onCall: (call: CallProgress) => void): Promise<GateOutcome> {
    // The listener's own copy, which it gets both times.
    const input = isLarge(call.input) ? await receiveValue(call.input) : decodeValue(call.input)
    const report = (status: CallProgress['status']): void => {
      if (!this.ended) tell('onCall', () => onCall({ id: call.id, tool: call.tool, input, status }))
    }
    report('started')
    const outcome = await this.#gate.dispatch(call, this)
    if (outcome.kind === 'error') report(outcome.code === 'TOOL_FAILED' ? 'failed' : 'denied')
    else report(outcome.kind === 'ok' ? 'ok' : 'pending')
    return outcome
  }

  #settle(request: number, outcome: Promise<GateOutcome>): void {
    const settle = (kind: Settlement, text: string, details?: string): void => {
      this.#handle.settle(this.#ticket, request, kind, text, details)
      expectEvent()
    }
    outcome.then(
      (settled) => {
        if (settled.kind === 'error') return settle(settled.code, settled.message, settled.details)
        const value = settled.kind === 'ok' ? settled.value : settled.shown
        if (typeof value === 'string' && !isLarge(value)) return settle(settled.kind, value)
        return this.#settleLarge(request, settled.kind === 'ask', value)
      },
      (error: unknown) => settle('TOOL_FAILED', show(error)),
    )
  }

  async #settleLarge(request: number, asks: boolean, value: Written): Promise<void> {
    const pieces = typeof value === 'string' ? await inTurns(inPieces(value)) : value
    const outcome = { runTicket: this.#ticket, request, asks, json: pieces.jsonPieces, bytes: pieces.bytePieces }
    this.outbox.hold(
      pieces,
      perform((bridge, ticket) => this.#handle.settleLarge(bridge, ticket, outcome)),
    )
  }

  #print(text: string | undefined, stream: number): void {
    if (text) tell('onOutput', () => this.#options.onOutput?.(text, stream === 0 ? 'stdout' : 'stderr'))
  }
}
