import { AsyncResource } from 'node:async_hooks'
import { mergeMetadata } from './audit/metadata'
import { perform } from './bridge'
import type { DescribeOptions } from './describe/describe'
import { invalidOption, SandkeepError } from './errors'
import { createFiles, listChanges, writePatch, type FileChange, type SandboxFiles, type Send } from './files'
import { toDecisions, type ApprovalDecisions, type DetailedDecision } from './gate/decision'
import type { CheckOptions, CheckResult, Gate } from './gate/gate'
import { newId } from './ids'
import { DELEGATE_GATE_OPTIONS, type Tools } from './gate/options'
import type { Witness } from './gate/types'
import { copyInTurns } from './plain-data'
import { resolveLimits } from './limits'
import type { NativeBridge, NativeSandbox } from './native'
import type { BytesResponse, ForkResponse, HostLimits } from './native-types'
import { openInHost } from './open-in-host'
import {
  DEFAULT_ENVIRONMENT,
  ENVIRONMENT_OPTIONS,
  inheritedOptions,
  mountPaths,
  resolveKey,
  writablePaths,
  type DelegateOptions,
  type Environment,
  type SnapshotOptions,
} from './options'
import { ALREADY_CONTINUED, checkBudgetKeys, claimForResumption, type Pause, type RunIdentity } from './pause'
import type { Budget } from './policy/ledger'
import type { FileView } from './policy/sandbox-labels'
import { release, whenAdmitted } from './process-limits'
import { refusedResult } from './report'
import type { PendingCall, RunErrorCode, RunResult } from './result'
import {
  ActiveRun,
  checkResumeOptions,
  isInTool,
  RESUME_OPTIONS,
  RUN_OPTIONS,
  type ResumeOptions,
  type RunOptions,
} from './run'
import { sealSnapshot, sealSnapshotInParts } from './snapshots'
import { withSources } from './sources'
import { writeState, type StoredState } from './stored-state'
import type { SnapshotParts } from './stores/snapshots'
import { checkKeys, checkOptional, checkRecord, show, toBytes, toPath } from './validate'

/** What a restored sandbox takes over from its snapshot. */
interface Inheritance extends Pick<StoredState, 'decided' | 'notes'> {
  notRestored: readonly string[]
  pause: Pause | undefined
}

/** How many decided calls a sandbox remembers, to tell a late answer from a mistyped id. */
const MAX_DECIDED = 256

const LIMIT_CODES = new Set(['CPU_LIMIT', 'TIMEOUT', 'MEMORY_LIMIT', 'OUTPUT_LIMIT', 'CALL_LIMIT'])

const copyCalls = (calls: readonly PendingCall[]): Promise<PendingCall[]> =>
  Promise.all(calls.map(async (call) => ({ ...call, input: await copyInTurns(call.input) })))

const ignore = (): void => {}

/** Runs scripts, one at a time, against a set of tools and its own files. Make one with {@link createSandbox}. */
export class Sandbox<T extends Tools = Tools, Label extends string = string> {
  /** The sandbox's files. */
  readonly fs: SandboxFiles
  /** What a restore on another release could not carry over. The next run's output tells the model too. */
  readonly notRestored: readonly string[]
  /**
   * Plain data of whoever keeps this sandbox, which its snapshots carry.
   * @internal
   */
  notes: unknown
  /**
   * Told of each call before its tool runs.
   * @internal
   */
  witness: Witness | undefined

  readonly #handle: NativeSandbox
  readonly #gate: Gate
  readonly #environment: Environment
  #turns: Promise<void> = Promise.resolve()
  #active: ActiveRun | undefined
  #pause: Pause | undefined
  #decided: readonly string[]
  #disposed = false

  /** @internal */
  constructor(handle: NativeSandbox, gate: Gate, environment: Environment, inherited?: Inheritance) {
    handle.register(gate.sandboxId)
    this.#handle = handle
    this.#gate = gate
    this.#environment = environment
    this.#pause = inherited?.pause
    this.#decided = inherited?.decided ?? []
    this.notes = inherited?.notes
    this.notRestored = inherited?.notRestored ?? []
    this.fs = createFiles(environment.cwd, this.#sendFile)
  }

  readonly #sendFile: Send = async (operation, path, content, mode) => {
    if (operation === 'write' && this.#gate.labels.watchesFiles) await this.#gate.labels.beforeWrite(path)
    return this.#perform((host, ticket) => this.#handle.file(host, ticket, operation, path, content, mode))
  }

  /** Names this sandbox in audit events. */
  get id(): string {
    return this.#gate.sandboxId
  }

  /** The calls that a paused run waits for, also after a restore. Empty unless the sandbox is paused. */
  get pending(): readonly PendingCall[] {
    return this.#pause?.pending ?? []
  }

  /** Runs a script, after any run before it. Resolves whatever the script does; rejects only on misuse. */
  async run(code: string, options: RunOptions = {}): Promise<RunResult> {
    if (typeof code !== 'string') throw invalidOption(`The code must be a string, not ${show(code)}.`)
    checkKeys(options, RUN_OPTIONS, 'the options of run')
    const { language = 'javascript' } = options
    if (language !== 'javascript' && language !== 'shell') {
      throw invalidOption(`language must be 'javascript' or 'shell', not ${show(language)}.`)
    }
    // A copy, because the run may wait for its turn.
    const stdin = options.stdin === undefined ? undefined : Buffer.from(toBytes(options.stdin, 'stdin'))
    const request = {
      isShell: language === 'shell',
      source: code,
      cwd: options.cwd === undefined ? undefined : toPath(options.cwd, this.#environment.cwd, 'cwd'),
      limits: JSON.stringify(resolveLimits(options.limits, this.#environment.limits) satisfies HostLimits),
      streams: options.onOutput !== undefined,
    }
    const metadata = mergeMetadata(undefined, options.metadata)
    const begin = (scope: AsyncResource): Promise<RunResult> | RunResult => {
      if (this.#disposed || options.signal?.aborted) return refusedResult()
      this.#refuseWhilePaused()
      const run = { runId: newId(), language, code, metadata }
      return this.#attend(run, options, scope, (host, ticket) => this.#handle.run(host, ticket, request, stdin))
    }
    const { signal } = options
    let started = false
    const result = this.#runInTurn(options, (scope) => ((started = true), begin(scope)))
    if (!signal) return result
    return new Promise((resolve, reject) => {
      const leaveQueue = (): void => void (started || resolve(refusedResult()))
      if (signal.aborted) leaveQueue()
      signal.addEventListener('abort', leaveQueue)
      result.then(resolve, reject).finally(() => signal.removeEventListener('abort', leaveQueue))
    })
  }

  /**
   * Continues the paused run, and resolves like `run`, with the result of the whole run so far.
   * Calls left undecided pause the run again, and `'abort'` ends it. A pause is continued once, whatever is decided:
   * any later attempt runs nothing, and resolves with `ALREADY_CLAIMED`.
   */
  async resume(decisions: ApprovalDecisions | 'abort', options: ResumeOptions = {}): Promise<RunResult> {
    if (decisions !== 'abort') checkRecord(decisions, "The decisions, unless they are 'abort',")
    checkKeys(options, RESUME_OPTIONS, 'the options of resume')
    const decided = decisions === 'abort' ? undefined : toDecisions(decisions)
    const ids = [...(decided?.keys() ?? [])]
    return this.#runInTurn(options, (scope) => {
      const isLate = decided ? ids.some((id) => this.hasDecided(id)) : !this.#pause && this.#decided.length > 0
      if (isLate) return this.refuse(ALREADY_CONTINUED, 'ALREADY_CLAIMED', ids)
      if (!this.#pause) throw new SandkeepError('INVALID_STATE', 'There is no paused run to resume.')
      const pending = new Set(this.pending.map(({ id }) => id))
      const unknown = ids.find((id) => !pending.has(id))
      if (unknown !== undefined) throw invalidOption(`No pending call has the id ${show(unknown)}.`)
      const { context = this.#pause.context } = options
      const approved = this.pending.filter(({ id }) => decided?.get(id)?.approved)
      checkBudgetKeys(this.#pause, approved, this.#gate, context)
      return this.#continue(
        this.#pause,
        { decisions: decided ?? new Map(), aborts: !decided },
        { ...options, context },
        scope,
      )
    })
  }

  /**
   * Like `resume('abort')`, and tells the audit trail who refused which call, and why.
   * @internal
   */
  abandon(refusals: Map<string, DetailedDecision>): Promise<RunResult> {
    return this.#runInTurn({}, (scope) =>
      this.#pause ? this.#continue(this.#pause, { decisions: refusals, aborts: true }, {}, scope) : refusedResult(),
    )
  }

  /**
   * Whether a run of this sandbox could pause.
   * @internal
   */
  get mayPause(): boolean {
    return this.#gate.mayPause
  }

  /**
   * Whether one of this sandbox's last pauses had a call with this id, and is over.
   * @internal
   */
  hasDecided(callId: string): boolean {
    return this.#decided.includes(callId)
  }

  /**
   * The result of a script that is turned away before it runs. The audit trail is told.
   * @internal
   */
  refuse(message: string, code: RunErrorCode = 'ABORTED', callIds?: string[]): RunResult {
    this.#gate.audit?.runRefused({ runId: newId() }, { code, message, ...(callIds && { callIds }) })
    return refusedResult(message, code)
  }

  /** The text that tells a model what it can do here. */
  describe(options?: DescribeOptions): string {
    const paths = { writable: writablePaths(this.#environment), mounts: mountPaths(this.#environment) }
    return this.#gate.describe({ ...this.#environment, ...paths }, options)
  }

  /** The mounted files under `folder` that differ from their source, sorted by path. */
  changes(folder: string): Promise<FileChange[]> {
    return listChanges(this.#environment.cwd, this.#sendFile, folder)
  }

  /** The same as {@link changes}, as a patch for `git apply`. It is empty if nothing differs. */
  diff(folder: string): Promise<string> {
    return writePatch(this.#environment.cwd, this.#sendFile, folder)
  }

  /** What the policy would decide about a call. Nothing is spent, and no tool runs. */
  async check(name: string, input?: unknown, options?: CheckOptions): Promise<CheckResult> {
    if (options !== undefined) checkKeys(options, ['context'], 'the options of check')
    if (this.#gate.labels.watchesFiles) await this.#gate.labels.update(this.#fileView())
    return this.#gate.check(name, input, options?.context, this.fs)
  }

  /** What is left to spend. */
  async budgets(options: CheckOptions = {}): Promise<Budget[]> {
    checkKeys(options, ['context'], 'the options of budgets')
    return this.#gate.budgets(options.context)
  }

  /** The labels that the sandbox has gained, sorted. Its forks and delegates have the same. */
  labels(): Promise<Label[]> {
    return this.#gate.labels.list(this.#fileView()) as Promise<Label[]>
  }

  /** Adds a label that `labels` declares, such as for what the model has read elsewhere. It applies at once. */
  addLabel(name: Label): Promise<void> {
    return this.#gate.labels.add(name)
  }

  /** A sub-agent's sandbox: the same tools, its own files, and no more authority than this one. */
  delegate<Known extends Tools = T, const Added extends string = never>(
    options: DelegateOptions<Known, Added, Label>,
  ): Sandbox<T, Label | Added> {
    if (arguments.length > 1) throw invalidOption('delegate takes one object of options.')
    this.#refuseIfDisposed()
    checkKeys(options, [...DELEGATE_GATE_OPTIONS, ...ENVIRONMENT_OPTIONS, 'inheritFiles'], 'the options of delegate')
    checkOptional(options.inheritFiles, 'boolean', 'inheritFiles')
    const [gate, base] = [this.#gate.delegate(options), { ...DEFAULT_ENVIRONMENT, limits: this.#environment.limits }]
    const fileList = options.cwd === undefined ? this.#environment.fileList : undefined
    const { handle, environment } = options.inheritFiles
      ? openInHost(gate, inheritedOptions(options, this.#environment), { ...base, fileList }, this.#handle)
      : openInHost(gate, options, base)
    return new Sandbox(handle, gate, environment)
  }

  /** The whole sandbox, paused run included, as compressed and encrypted bytes for {@link restoreSandbox}. */
  async snapshot(options: SnapshotOptions): Promise<Uint8Array> {
    checkKeys(options, ['key'], 'the options of snapshot')
    const key = resolveKey(options.key)
    return this.#inTurn(async () => sealSnapshot(this.#handle, key, await this.#exportState()))
  }

  /**
   * A snapshot as a head and parts, without the parts whose ids are known.
   * @internal
   */
  async snapshotInParts(key: Uint8Array, knownIds: Iterable<string>): Promise<SnapshotParts> {
    return this.#inTurn(async () => sealSnapshotInParts(this.#handle, key, await this.#exportState(), knownIds))
  }

  /** A copy with its own files and variables. It shares this sandbox's budgets. */
  async fork(): Promise<Sandbox<T, Label>> {
    if (arguments[0] !== undefined) throw invalidOption('fork takes no options. For less authority, use delegate.')
    return this.#inTurn(async () => {
      this.#refuseWhilePaused()
      const { handle } = await perform<ForkResponse>((host, ticket) => this.#handle.fork(host, ticket))
      return new Sandbox<T, Label>(handle, this.#gate.fork(), this.#environment)
    })
  }

  /** All that has happened so far, for `replay`. It needs `record: true`, and is not encrypted. */
  async recording(): Promise<Uint8Array> {
    const { bytes } = await this.#inTurn(() =>
      perform<BytesResponse>((host, ticket) => this.#handle.recording(host, ticket)),
    )
    return bytes
  }

  /** Aborts any run, and frees the sandbox's memory and files. */
  async dispose(): Promise<void> {
    this.#disposed = true
    this.#active?.abort()
    await this.#turns
    await release(this.#handle)
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose()
  }

  async #exportState(): Promise<string> {
    const pause = this.#pause
    if (pause) pause.isStored = true
    return writeState({
      environment: this.#environment,
      gate: await this.#gate.exportState(),
      pause: pause && { run: pause.run, claims: pause.claims, since: pause.since, budgetKeys: pause.budgetKeys },
      decided: this.#decided,
      notes: this.notes,
    })
  }

  /** Claims the pause, and continues or aborts it. */
  async #continue(
    pause: Pause,
    { decisions, aborts }: { decisions: Map<string, DetailedDecision>; aborts: boolean },
    options: ResumeOptions,
    scope: AsyncResource,
  ): Promise<RunResult> {
    const run = { ...pause.run, metadata: mergeMetadata(pause.run.metadata, options.metadata) }
    const mustAbort = (): boolean => aborts || this.#disposed || options.signal?.aborted === true
    const resumption = await claimForResumption({ ...pause, run }, decisions, mustAbort, this.#gate)
    const [json, streams] = [JSON.stringify(resumption), options.onOutput !== undefined]
    const start = (host: NativeBridge, ticket: number): void => this.#handle.resume(host, ticket, json, streams)
    const result = await this.#attend(run, options, scope, start, decisions)
    const stillPending = new Set(this.pending.map(({ id }) => id))
    const decided = pause.pending.map(({ id }) => id).filter((id) => !stillPending.has(id))
    this.#decided = [...this.#decided, ...decided].slice(-MAX_DECIDED)
    return result
  }

  #fileView(): FileView | undefined {
    return this.#disposed ? undefined : { fs: this.fs, mounts: mountPaths(this.#environment) }
  }

  #refuseIfDisposed(): void {
    if (this.#disposed) throw new SandkeepError('DISPOSED', 'The sandbox has been disposed.')
  }

  #refuseWhilePaused(): void {
    if (this.#pause) {
      throw new SandkeepError(
        'INVALID_STATE',
        "The sandbox is paused. Call resume() with your decisions, or resume('abort').",
      )
    }
  }

  #perform<Response>(start: (host: NativeBridge, ticket: number) => void): Promise<Response> {
    this.#refuseIfDisposed()
    return withSources(this.#environment, () => perform(start))
  }

  /** Does `work` when all that was asked before it is done. */
  #inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    this.#refuseIfDisposed()
    if (this.#active?.isCaller) {
      const message =
        'A tool cannot wait for the sandbox that is running it. Use its fs, or another sandbox such as a delegate.'
      throw new SandkeepError('INVALID_STATE', message)
    }
    const result = this.#turns.then(work)
    this.#turns = result.then(ignore, ignore)
    return result
  }

  #runInTurn(
    options: ResumeOptions,
    work: (scope: AsyncResource) => RunResult | Promise<RunResult>,
  ): Promise<RunResult> {
    checkResumeOptions(options)
    const scope = new AsyncResource('SandkeepRun')
    // A run that a tool has started does not queue, because the run that holds a place is waiting for it.
    const isNested = isInTool()
    const start = (): RunResult | Promise<RunResult> => (isNested ? work(scope) : whenAdmitted(() => work(scope)))
    const { labels } = this.#gate
    return this.#inTurn(() => (labels.needsUpdate ? labels.update(this.#fileView()).then(start) : start()))
  }

  async #attend(
    run: RunIdentity,
    options: ResumeOptions,
    scope: AsyncResource,
    start: (host: NativeBridge, ticket: number) => void,
    decisions?: ReadonlyMap<string, DetailedDecision>,
  ): Promise<RunResult> {
    const { runId } = run
    const { audit } = this.#gate
    audit?.runStarted({ ...run, resumed: this.#pause !== undefined })
    const active = (this.#active = new ActiveRun(runId, this.#handle, this.#gate, options, scope, this.fs))
    active.decisions = decisions
    active.witness = this.witness
    const timeoutMs = (options as RunOptions).limits?.timeoutMs
    const result = await withSources(this.#environment, () => active.attend(start), active, timeoutMs).finally(
      () => (this.#active = undefined),
    )
    if (result.pending) result.pending = this.#gate.labels.shownOn(result.pending)
    this.#pause = result.pending && {
      run,
      pending: await copyCalls(result.pending),
      context: options.context,
      budgetKeys: this.#gate.budgetKeys(result.pending, options.context),
      claims: [`pause:${newId()}`],
      since: Date.now(),
      isStored: false,
    }
    const code = result.error?.code
    if (code && LIMIT_CODES.has(code)) audit?.limitHit({ runId, code })
    audit?.runEnded({ runId, status: result.status, code, stats: result.stats })
    return result
  }
}
