// What sandkeep needs of the LangGraph task in which a tool runs.
//
// LangGraph's `interrupt()` hands out answers by their position within a task, and a `ToolNode` runs all of a turn's
// tools in one. So a yes can go to whichever tool asks first. Here an interrupt has an id of its own, and a tool takes an
// answer only if the checkpoint shows that its own question was the one that was put.

import { digestOf, SandkeepError } from '../../core'

type Write = [taskId: string, channel: string, value: unknown]

interface Checkpointer {
  getTuple(config: object): Promise<{ pendingWrites?: Write[] } | undefined>
  putWrites(config: object, writes: [string, unknown][], taskId: string): Promise<void>
}

/** Where LangGraph keeps the answers that a task was resumed with. */
interface Scratchpad {
  /** Earlier answers, and a new one that was given by its interrupt's id. */
  resume: unknown[]
  /** The position of the last answer that was taken. */
  interruptCounter: number
  /** A new answer that names no interrupt. */
  nullResume?: unknown
  consumeNullResume(): unknown
}

const OUR_CHANNEL = 'sandkeep'
const NO_TASK = '00000000-0000-0000-0000-000000000000'

/** How long another tool may take to collect the answer to its question. */
const SIBLING_PATIENCE_MS = 30_000
const SIBLING_POLL_MS = 10

/** The scripts that are running in each task. */
const running = new WeakMap<Scratchpad, Set<Promise<unknown>>>()

/** How often each task has called the tool with no id for the call. */
const unnamedCalls = new WeakMap<Scratchpad, number>()

const toUuid = (digest: string): string => digest.slice(0, 32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')

/** A task of a graph that has a checkpointer. */
export class GraphTask {
  readonly id: string
  readonly #configurable: Record<string, unknown>
  readonly #checkpointer: Checkpointer
  readonly #scratchpad: Scratchpad
  /** The checkpoint of each graph that the task is in, outermost first. */
  readonly #checkpoints: object[]
  #writes: Write[] = []

  constructor(configurable: Record<string, unknown>) {
    const { thread_id, checkpoint_map: map, __pregel_task_id: id, __pregel_scratchpad: scratchpad } = configurable
    if (typeof id !== 'string' || !map || typeof (scratchpad as Scratchpad)?.consumeNullResume !== 'function') {
      throw new SandkeepError('INVALID_STATE', 'This release of LangGraph is not supported, so nothing was run.')
    }
    this.id = id
    this.#configurable = configurable
    this.#checkpointer = configurable.__pregel_checkpointer as Checkpointer
    this.#scratchpad = scratchpad as Scratchpad
    // A task within a task repeats its graph's checkpoint under a longer name.
    const entries = Object.entries(map).toSorted(([left], [right]) => left.length - right.length)
    this.#checkpoints = entries
      .filter(([, checkpointId], index) => entries.findIndex(([, other]) => other === checkpointId) === index)
      .map(([checkpoint_ns, checkpoint_id]) => ({ configurable: { thread_id, checkpoint_ns, checkpoint_id } }))
  }

  /** A name for a call that has no id, which is the same each time that the task is entered. */
  nameCall(): string {
    const count = (unnamedCalls.get(this.#scratchpad) ?? 0) + 1
    unnamedCalls.set(this.#scratchpad, count)
    return `${this.id}:${count}`
  }

  /** Reads what the checkpoint holds of this step so far. */
  async load(): Promise<void> {
    this.#writes = (await this.#checkpointer.getTuple(this.#checkpoints.at(-1) as object))?.pendingWrites ?? []
  }

  /** What {@link keep} was given under a name, when the checkpoint was loaded. */
  kept(name: string): string | undefined {
    const id = toUuid(digestOf(this.id, name))
    return this.#writes.find(([taskId, channel]) => taskId === id && channel === OUR_CHANNEL)?.[2] as string | undefined
  }

  /** The texts that LangGraph's own tasks have returned in this step. */
  get returned(): string[] {
    return this.#valuesOf('__return__').filter((value) => typeof value === 'string')
  }

  /** Keeps a text in the checkpoint. Unlike the result of a task, it is not streamed. */
  keep(name: string, text: string): Promise<void> {
    const checkpoint = this.#checkpoints.at(-1) as object
    return this.#checkpointer.putWrites(checkpoint, [[OUR_CHANNEL, text]], toUuid(digestOf(this.id, name)))
  }

  /** Counts `work` among those that no interrupt of this task overtakes. */
  track<Result>(work: Promise<Result>): Promise<Result> {
    running.set(this.#scratchpad, (running.get(this.#scratchpad) ?? new Set()).add(work))
    return work
  }

  /** Takes the answer to a question, if that was put when the graph last stopped and has been answered. */
  takeAnswer(isQuestion: (value: unknown) => boolean): { answer: unknown } | undefined {
    const put = this.#valuesOf('__interrupt__').flat() as { id?: string; value?: unknown }[]
    const interrupt = put.find(({ value }) => isQuestion(value))
    if (!interrupt) return undefined
    const byId = this.#configurable.__pregel_resume_map as Record<string, unknown> | undefined
    const answer = byId ? byId[interrupt.id ?? ''] : this.#scratchpad.consumeNullResume()
    return answer === undefined ? undefined : { answer }
  }

  /** Stops the graph with a question. `name` makes its id. */
  async ask(name: string, value: unknown): Promise<never> {
    const { GraphInterrupt } = await import('@langchain/langgraph')
    await Promise.allSettled(running.get(this.#scratchpad) ?? [])
    await this.#letOthersTakeAnswers()
    // LangGraph keeps an answer after it is used, and would hand it out again if the graph were resumed with none.
    for (const checkpoint of this.#checkpoints) {
      await this.#checkpointer.putWrites(checkpoint, [['__resume__', undefined]], NO_TASK)
    }
    throw new GraphInterrupt([{ id: digestOf(this.id, name).slice(0, 32), value }])
  }

  /** The first interrupt ends the task, and an answer that another tool has not taken by then is lost. */
  async #letOthersTakeAnswers(): Promise<void> {
    const scratchpad = this.#scratchpad
    const isAnswerLeft = (): boolean =>
      scratchpad.nullResume !== undefined || scratchpad.interruptCounter + 1 < scratchpad.resume.length
    const othersAsked = this.#writes
      .filter(([taskId, channel]) => taskId === this.id && channel === '__interrupt__')
      .flatMap(([, , interrupts]) => interrupts as { value?: { type?: unknown } })
      .some(({ value }) => value?.type !== 'sandkeep.approval')
    const deadline = Date.now() + SIBLING_PATIENCE_MS
    if (!othersAsked) return
    while (isAnswerLeft() && Date.now() < deadline) await new Promise((wake) => setTimeout(wake, SIBLING_POLL_MS))
  }

  #valuesOf(wanted: string): unknown[] {
    return this.#writes.filter(([, channel]) => channel === wanted).map(([, , value]) => value)
  }
}
