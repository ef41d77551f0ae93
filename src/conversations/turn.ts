import { invalidOption, SandkeepError } from '../errors'
import { toDecisions, type ApprovalDecisions, type DetailedDecision } from '../gate/decision'
import { glimpse } from '../gate/glimpse'
import type { Witness } from '../gate/types'
import type { Sandbox } from '../sandbox'
import { show } from '../validate'
import { decodeValue, encodeValue } from '../values'
import { emptyNotes, type NotedCall, type Notes, type ScriptNote } from './notes'

/** How many calls of a script are noted one by one. Each costs a write to the store. */
const MAX_NOTED_CALLS = 20

/** How many further tools are named. A handler can serve any number. */
const MAX_NOTED_TOOLS = 100

/** How many scripts are remembered, where nothing ever tells a model of them. */
const MAX_NOTED_SCRIPTS = 50

const MAX_INPUT_LENGTH = 200

/** One use of a conversation's sandbox. It notes each call before its tool runs. */
export class Turn {
  sandbox: Sandbox
  readonly notes: Notes
  readonly #keepNotes: (() => Promise<void>) | undefined
  /** The last write of the notes. */
  #kept: Promise<void> | undefined
  /** The notes that this turn's scripts have added to. */
  readonly #touched = new Set<ScriptNote>()

  /** `keepNotes` stores the notes as they are, and rejects if it cannot. */
  constructor(sandbox: Sandbox, notes?: Notes, keepNotes?: () => Promise<void>) {
    this.sandbox = sandbox
    this.notes = notes ?? (sandbox.notes as Notes | undefined) ?? emptyNotes()
    this.#keepNotes = keepNotes
    this.adopt(sandbox)
  }

  /** Goes on with this sandbox. */
  adopt(sandbox: Sandbox): void {
    this.sandbox = sandbox
    sandbox.notes = this.notes
    sandbox.witness = this.#witness
  }

  /** The notes of the scripts that reached a tool in this turn. */
  get touched(): ScriptNote[] {
    return [...this.#touched]
  }

  /** The scripts as the next turn must find them if this one is not saved: with all that it did, and untold. */
  get scriptsIfUnsaved(): ScriptNote[] {
    return [...new Set([...this.notes.scripts, ...this.#touched])].map((script) => ({
      ...script,
      isSaved: script.isSaved && !this.#touched.has(script),
      telling: undefined,
    }))
  }

  /** Notes decisions on pending calls, for whichever turn continues the run. */
  decide(decisions: ApprovalDecisions): void {
    // Where the paused run is in a framework's checkpoint, only the notes know its calls.
    const pendingIds = [...this.sandbox.pending.map(({ id }) => id), ...(this.notes.waiting?.shown ?? [])]
    const noted = { ...this.notes.decisions }
    for (const [id, { input, ...decision }] of toDecisions(decisions)) {
      if (this.sandbox.hasDecided(id)) {
        throw new SandkeepError('INVALID_STATE', `The call ${show(id)} has been decided, and its run has gone on.`)
      }
      if (!pendingIds.includes(id)) throw invalidOption(`No pending call has the id ${show(id)}.`)
      // A refusal stands. Otherwise the order of two webhooks would decide.
      if (noted[id]?.approved === false) continue
      noted[id] = { ...decision, input: input === undefined ? undefined : encodeValue(input) }
    }
    this.notes.decisions = noted
  }

  /** What {@link decide} noted for a call. */
  decisionOn(callId: string): DetailedDecision | undefined {
    const noted = this.notes.decisions?.[callId]
    return noted && { ...noted, input: noted.input === undefined ? undefined : decodeValue(noted.input) }
  }

  /**
   * Brings the notes up to date, before they are saved with the sandbox. A script that the application ran by itself,
   * and whose result it has, is none of the model's concern.
   */
  close(isForModel: boolean): void {
    const { notes, sandbox } = this
    const isOver = sandbox.pending.length === 0
    const isModelsRun = isForModel || notes.waiting !== undefined
    for (const script of this.#touched) script.isSaved = true
    if (isOver && !isModelsRun) {
      notes.scripts = notes.scripts.filter((script) => !this.#touched.has(script))
    }
    const wasShownHere = notes.waiting?.shown?.some((id) => sandbox.hasDecided(id)) ?? true
    if (isOver && wasShownHere) notes.waiting = notes.decisions = undefined
    notes.revision++
  }

  readonly #witness: Witness = async (runId, { id, tool, input }) => {
    const script = this.#noteOf(runId)
    let call: NotedCall | undefined
    const counted = script.more.find(([name]) => name === tool)
    if (script.calls.length < MAX_NOTED_CALLS) {
      call = { id, tool, input: glimpse(input, MAX_INPUT_LENGTH), status: 'unknown' }
      script.calls.push(call)
      this.#kept = this.#keepNotes?.()
    } else if (counted) {
      counted[1]++
    } else if (script.more.length < MAX_NOTED_TOOLS) {
      script.more.push([tool, 1])
      this.#kept = this.#keepNotes?.()
    }

    const hear = (status: 'ok' | 'failed' | 'denied'): void => {
      if (status === 'denied') this.#forget(script, call, tool)
      else if (call) call.status = status
    }
    try {
      await this.#kept
    } catch (error) {
      // What that write was to keep is still not kept, so later calls wait for another try.
      this.#kept = this.#keepNotes?.()
      this.#kept?.catch(() => {})
      hear('denied')
      throw error
    }
    return hear
  }

  #noteOf(runId: string): ScriptNote {
    let script = this.notes.scripts.find((known) => known.runId === runId)
    if (!script) {
      script = { runId, calls: [], more: [], isSaved: false }
      this.notes.scripts = [...this.notes.scripts, script].slice(-MAX_NOTED_SCRIPTS)
    }
    script.isSaved = this.#keepNotes === undefined
    script.telling = undefined
    this.#touched.add(script)
    return script
  }

  /** Takes back the note of a call that did not reach its tool after all. */
  #forget(script: ScriptNote, call: NotedCall | undefined, tool: string): void {
    const counted = script.more.find(([name]) => name === tool)
    if (call) script.calls = script.calls.filter((other) => other !== call)
    else if (counted) counted[1]--
    script.more = script.more.filter(([, count]) => count > 0)
    if (script.calls.length + script.more.length === 0) {
      this.notes.scripts = this.notes.scripts.filter((other) => other !== script)
      this.#touched.delete(script)
    }
  }
}
