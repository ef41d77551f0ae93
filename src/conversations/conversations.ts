import { createSandbox } from '../create'
import type { DescribeOptions } from '../describe/describe'
import { digestOf } from '../digest'
import { invalidOption, SandkeepError } from '../errors'
import type { ApprovalDecisions } from '../gate/decision'
import { newId } from '../ids'
import type { Tools } from '../gate/options'
import { resolveKey, type SandboxOptions } from '../options'
import type { DefaultLabel } from '../policy/capability-types'
import type { PendingCall } from '../result'
import type { Sandbox } from '../sandbox'
import { isBudgetStore } from '../stores/budget-store'
import { createMemoryRecords } from '../stores/memory'
import { plainRecords } from '../stores/plain-records'
import type { Records } from '../stores/records'
import { recordsOf, type SnapshotStore } from '../stores/store'
import { Turns } from '../turns'
import { checkKeys, checkOptional, checkRecord, show } from '../validate'
import { Keeper, type Resident } from './keeper'
import { findLoan, withLoan } from './loans'
import type { Turn } from './turn'

/** How conversations outlive their process. */
export interface Persistence {
  /** Seals the snapshots. With a key alone, a paused run is kept in LangGraph's checkpoint. */
  key?: string | Uint8Array
  /** Keeps each conversation between its turns. One that has `charge` and `claim` is the default `budgetStore` too. */
  store?: SnapshotStore
  /** Gets a recording for `replay` after each use. It starts where the sandbox was made, or taken from the store. */
  onRecording?: (conversationId: string, recording: Uint8Array) => unknown
  /**
   * How long an unused sandbox stays in memory. With a store the default is 0, and a longer time saves restoring it.
   * Without one the default is for ever, since the conversation's files and variables end with it.
   */
  idleMs?: number
}

/** How a turn went. Its work's result stands even if the save failed. */
export interface TurnOutcome<Result> {
  result: Result
  saveError: SandkeepError | undefined
}

/** What a plain store's conversations share within this process, where the application has chosen no `budgetStore`. */
interface Home {
  readonly name: string
  readonly records: Records
}

const MAX_TIMER_MS = 2 ** 31 - 1

const homes = new WeakMap<object, Home>()
const turns = new Turns<string>()

function homeOf(owner: object): Home {
  const home = homes.get(owner) ?? { name: newId(), records: createMemoryRecords() }
  homes.set(owner, home)
  return home
}

function checkPersistence(persistence: Persistence, { record }: Pick<SandboxOptions, 'record'>): void {
  checkKeys(persistence, ['key', 'store', 'onRecording', 'idleMs'], 'the persistence options')
  const { store, onRecording, idleMs = 0 } = persistence
  if ('store' in persistence && ![store?.get, store?.set, store?.delete].every((one) => typeof one === 'function')) {
    throw invalidOption(`store must have the methods get, set and delete, and is ${show(store)}.`)
  }
  checkOptional(onRecording, 'function', 'onRecording')
  if (typeof idleMs !== 'number' || !(idleMs >= 0))
    throw invalidOption(`idleMs must be 0 or more, not ${show(idleMs)}.`)
  if (record && store && !onRecording) {
    throw invalidOption(
      'With a store, each turn has a recording of its own. Pass onRecording beside the store to get it.',
    )
  }
}

/** One sandbox for each conversation, made on first use. Make it with {@link createConversations}. */
export class Conversations<T extends Tools = Tools, Label extends string = string> {
  readonly #options: SandboxOptions
  readonly #key: Uint8Array | undefined
  readonly #store: SnapshotStore | undefined
  readonly #onRecording: Persistence['onRecording']
  readonly #idleMs: number
  readonly #residents = new Map<string, Resident & { timer: NodeJS.Timeout | undefined }>()
  /** Checks the options at once, and describes the sandboxes. */
  readonly #template: Sandbox

  /** @internal */
  constructor(options: SandboxOptions<T, Label>, persistence: Persistence) {
    checkRecord(options, 'the options of createConversations')
    checkPersistence(persistence, options)
    const { store, onRecording, idleMs } = persistence
    this.#options = {
      ...(isBudgetStore(store) && { budgetStore: store }),
      ...(options as SandboxOptions),
      ...(onRecording && { record: true }),
    }
    this.#template = createSandbox(this.#options)
    this.#key = store || 'key' in persistence ? resolveKey(persistence.key) : undefined
    this.#store = store
    this.#onRecording = onRecording
    this.#idleMs = idleMs ?? (store ? 0 : Infinity)
  }

  /** The text that tells a model what it can do in any of the sandboxes. */
  describe(options?: DescribeOptions): string {
    return this.#template.describe(options)
  }

  /**
   * Lends `work` the sandbox of a conversation, when no other turn has it, and saves it afterwards. Do not keep it.
   * If the save fails, this rejects with `STORE_FAILED`, whose message lists the calls that took effect.
   */
  async use<Result>(id: string, work: (sandbox: Sandbox<T, Label>) => Result | Promise<Result>): Promise<Result> {
    const { result, saveError } = await this.take(id, false, ({ sandbox }) => work(sandbox as Sandbox<T, Label>))
    if (saveError) throw saveError
    return result
  }

  /**
   * Stores decisions on the calls that a conversation's script waits for. Nothing runs yet: the framework's own answer
   * continues the script with them, and decides the calls that they leave out. A refusal cannot be taken back.
   */
  async decide(id: string, decisions: ApprovalDecisions): Promise<void> {
    checkRecord(decisions, 'The decisions')
    const { saveError } = await this.take(id, false, (turn) => turn.decide(decisions))
    if (saveError) throw saveError
  }

  /** The calls that a conversation's script waits for. */
  pending(id: string): Promise<readonly PendingCall[]> {
    return this.use(id, (sandbox) => sandbox.pending)
  }

  /** Forgets a conversation's files, variables and paused script, and frees its sandbox. What it has spent stays spent. */
  async end(id: string): Promise<void> {
    const name = this.#nameOf(id)
    if (findLoan(name)) throw new SandkeepError('INVALID_STATE', 'A conversation cannot be ended from within its turn.')
    return turns.take(name, async () => {
      await this.#keeperOf(id).erase()
      await this.#evict(id)?.sandbox.dispose()
    })
  }

  /**
   * Whether a run of one of the sandboxes could pause.
   * @internal
   */
  get mayPause(): boolean {
    return this.#template.mayPause
  }

  /**
   * Takes a turn. `isForModel` says that the model is to be told of what scripts do in it.
   * @internal
   */
  async take<Result>(
    id: string,
    isForModel: boolean,
    work: (turn: Turn) => Result | Promise<Result>,
  ): Promise<TurnOutcome<Result>> {
    const name = this.#nameOf(id)
    const loan = findLoan(name)
    if (!loan) return turns.take(name, () => this.#serve(id, name, isForModel, work))
    if (loan.home !== (this.#store ?? this)) {
      const message = 'This conversation is in the middle of a turn. Give the inner one another id, or the same store.'
      throw new SandkeepError('INVALID_STATE', message)
    }
    const borrowed = (async () => work(loan.turn))()
    loan.borrowers?.add(borrowed)
    return { result: await borrowed, saveError: undefined }
  }

  /**
   * A snapshot for a framework's checkpoint, if there is a key and no store to keep it.
   * @internal
   */
  async checkpoint(id: string, { sandbox }: Turn): Promise<Uint8Array | undefined> {
    const key = this.#keyOf(id)
    return key && !this.#store ? sandbox.snapshot({ key }) : undefined
  }

  /**
   * Replaces a turn's sandbox with what {@link checkpoint} gave.
   * @internal
   */
  async recover(id: string, turn: Turn, snapshot: Uint8Array): Promise<void> {
    const sandbox = await this.#keeperOf(id).restore([snapshot])
    await turn.sandbox.dispose()
    turn.adopt(sandbox)
  }

  async #serve<Result>(
    id: string,
    name: string,
    isForModel: boolean,
    work: (turn: Turn) => Result | Promise<Result>,
  ): Promise<TurnOutcome<Result>> {
    const keeper = this.#keeperOf(id)
    const turn = await keeper.open(this.#residents.get(id))
    this.#evict(id)
    const [outcome] = await Promise.allSettled([withLoan({ name, home: this.#store ?? this, turn }, () => work(turn))])
    turn.close(isForModel)

    let saveError: SandkeepError | undefined
    const saved = await keeper.save(turn).catch((error: SandkeepError) => void (saveError = error))
    await this.#passRecording(id, turn.sandbox)
    // Without a store the sandbox itself is what is kept. With one, a recording starts anew at each turn.
    if (!this.#store) this.#settle(id, name, { sandbox: turn.sandbox, head: undefined })
    else if (saved && this.#idleMs > 0 && !this.#onRecording) this.#settle(id, name, saved)
    else await turn.sandbox.dispose()

    if (outcome.status === 'rejected') throw saveError ?? outcome.reason
    return { result: outcome.value, saveError }
  }

  /** Its failure is only a warning, since the turn has happened and its result must reach the caller. */
  async #passRecording(id: string, sandbox: Sandbox): Promise<void> {
    if (!this.#onRecording) return
    try {
      await this.#onRecording(id, await sandbox.recording())
    } catch (error) {
      process.emitWarning(`onRecording failed: ${show(error)}`, 'SandkeepWarning')
    }
  }

  /** Keeps a sandbox in memory until it has been idle for too long. */
  #settle(id: string, name: string, resident: Resident): void {
    const leave = async (): Promise<void> => {
      if (this.#residents.get(id) === settled) await this.#evict(id)?.sandbox.dispose()
    }
    const timer =
      this.#idleMs > MAX_TIMER_MS ? undefined : setTimeout(() => turns.take(name, leave), this.#idleMs).unref()
    const settled = { ...resident, timer }
    this.#residents.set(id, settled)
  }

  #evict(id: string): Resident | undefined {
    const resident = this.#residents.get(id)
    clearTimeout(resident?.timer)
    this.#residents.delete(id)
    return resident
  }

  /** Names a conversation in this process. With a store, every `createConversations` with its key gives the same name. */
  #nameOf(id: string): string {
    if (typeof id !== 'string' || id === '')
      throw invalidOption(`A conversation's id must be a string, not ${show(id)}.`)
    return digestOf(this.#store ? Buffer.from(this.#key as Uint8Array).toString('hex') : homeOf(this).name, id)
  }

  /** The id is part of the key, so one conversation's snapshot never opens as another's. */
  #keyOf(id: string): Uint8Array | undefined {
    return this.#key && Buffer.concat([this.#key, Buffer.from(JSON.stringify(id))])
  }

  #keeperOf(id: string): Keeper {
    const [options, store] = [this.#options, this.#store]
    const { budgetStore } = options
    // The default store serves the whole process, where unrelated conversations may have the same id.
    const scope = `conversation:${budgetStore ? digestOf(id) : digestOf(homeOf(store ?? this).name, id)}`
    let records = recordsOf(store) ?? recordsOf(budgetStore)
    if (store) records ??= budgetStore ? plainRecords(store, budgetStore) : homeOf(store).records
    return new Keeper({ identity: { id, scope }, options, key: this.#keyOf(id), store, records })
  }
}

/**
 * Gives each conversation a sandbox of its own, with its own files, variables and budgets. `options` are those of
 * `createSandbox`. Without a store, a sandbox stays in memory until `end`.
 */
export function createConversations<const T extends Tools = Tools, const Label extends string = DefaultLabel<T>>(
  options: SandboxOptions<T, Label>,
  persistence: Persistence = {},
): Conversations<T, Label> {
  return new Conversations(options, persistence)
}
