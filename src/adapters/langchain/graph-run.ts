// A script in a graph with a checkpointer.
//
// LangGraph enters a tool again from its top after every interrupt. So the checkpoint keeps each stretch of the script,
// up to its end or a pause, and a second entry goes on from the last one.

import { decodeValue, digestOf, encodeValue, Turns } from '../../core'
import type { PendingCall, RunResult } from '../../result'
import type { CodeTool, Session } from '../code-tool'
import type { CodeInput } from '../definition'
import type { Invocation } from '../invocation'
import { forFramework, jsonSafe } from '../result-forms'
import { decisionOn } from './answers'
import type { GraphTask } from './graph-task'

/** The value of the interrupt that a paused script raises. */
export interface ApprovalRequest {
  type: 'sandkeep.approval'
  toolCallId: string | undefined
  calls: PendingCall[]
}

/** A stretch as the checkpoint keeps it, in the text form of values. */
interface Stretch {
  toolCallId: string | undefined
  result: RunResult
  snapshot: Uint8Array | undefined
}

const NOT_HERE =
  'The paused script has been continued already, or is not in this sandbox. Nothing was run. ' +
  'To resume in another process, use createConversations with a key.'

/** A graph can stop for another tool while a script runs on, and be resumed before that has ended. */
const entries = new Turns<string>()

const idsOf = (calls: readonly PendingCall[] | undefined): string => String(calls?.map(({ id }) => id))

/** Version 1 kept each stretch as the result of a task of LangGraph's. The last has the most calls decided. */
function lastReturnedStretch(task: GraphTask, toolCallId: string | undefined): Stretch | undefined {
  const start = toolCallId === undefined ? '{"result":' : `{"toolCallId":${JSON.stringify(toolCallId)},"result":`
  const progress = ({ result }: Stretch): number =>
    result.pending ? result.calls.length - result.pending.length : Infinity
  return task.returned
    .filter((text) => text.startsWith(start))
    .map((text) => decodeValue(text) as Stretch)
    .toSorted((left, right) => progress(left) - progress(right))
    .at(-1)
}

/** One entry of the tool. */
class GraphRun<Context> {
  readonly #codeTool: CodeTool<Context>
  readonly #task: GraphTask
  readonly #input: CodeInput
  readonly #call: Invocation<Context>
  /** Names the call within its task. */
  readonly name: string
  /** How many stretches the checkpoint has. */
  #count = 0

  constructor(codeTool: CodeTool<Context>, task: GraphTask, input: CodeInput, call: Invocation<Context>) {
    this.#codeTool = codeTool
    this.#task = task
    this.#input = input
    this.#call = call
    this.name = digestOf(codeTool.name, call.toolCallId ?? task.nameCall(), input.code)
  }

  /** Takes the script as far as it can go without a new answer. */
  async advance(): Promise<RunResult> {
    await this.#task.load()
    const stretch = this.#lastStretch()
    if (!stretch) return this.#runStretch((session) => this.#codeTool.start(session, this.#input))
    const shown = stretch.result.pending
    const taken = shown && this.#task.takeAnswer((value) => idsOf((value as ApprovalRequest)?.calls) === idsOf(shown))
    if (!shown || !taken) return stretch.result
    // An answer to an earlier question of this script has come again.
    const isRepeated = stretch.result.calls.some(({ id, status }) => status !== 'pending' && id in Object(taken.answer))
    if (isRepeated && !shown.some(({ id }) => id in Object(taken.answer))) return stretch.result
    return this.#runStretch(async (session) => {
      await this.#recover(session, shown, stretch.snapshot)
      if (idsOf(session.turn.sandbox.pending) !== idsOf(shown)) return this.#codeTool.answerLate(session, NOT_HERE)
      return this.#codeTool.resume(session, (call) => decisionOn(taken.answer, call, shown))
    })
  }

  #lastStretch(): Stretch | undefined {
    while (this.#task.kept(`${this.name}:${this.#count}`) !== undefined) this.#count++
    const last = this.#task.kept(`${this.name}:${this.#count - 1}`)
    return last === undefined ? lastReturnedStretch(this.#task, this.#call.toolCallId) : (decodeValue(last) as Stretch)
  }

  /** A sandbox that has already gone past the pause has newer files than the checkpoint's, and stays. */
  async #recover({ turn }: Session<Context>, shown: PendingCall[], snapshot: Uint8Array | undefined): Promise<void> {
    const { source } = this.#codeTool
    const isKnown = idsOf(turn.sandbox.pending) === idsOf(shown) || shown.some(({ id }) => turn.sandbox.hasDecided(id))
    if (isKnown || !snapshot || !('take' in source)) return
    await source.recover(this.#codeTool.conversationOf(this.#call) as string, turn, snapshot)
  }

  async #runStretch(work: (session: Session<Context>) => Promise<RunResult>): Promise<RunResult> {
    const [codeTool, call] = [this.#codeTool, this.#call]
    const { source } = codeTool
    let snapshot: Uint8Array | undefined
    const outcome = await codeTool.take(call, async (session) => {
      const made = await work(session)
      if (made.pending && 'take' in source) {
        snapshot = await source.checkpoint(codeTool.conversationOf(call) as string, session.turn)
      }
      return made
    })
    const result = await codeTool.deliver(outcome, call)
    const stretch: Stretch = { toolCallId: call.toolCallId, result: forFramework(result), snapshot }
    await this.#task.keep(`${this.name}:${this.#count}`, encodeValue(stretch))
    return result
  }
}

/**
 * Runs or continues a script, and stops the graph if it pauses.
 * @internal
 */
export async function runInGraph<Context>(
  codeTool: CodeTool<Context>,
  task: GraphTask,
  input: CodeInput,
  call: Invocation<Context>,
): Promise<RunResult> {
  const run = new GraphRun(codeTool, task, input, call)
  const result = await task.track(entries.take(`${task.id}:${run.name}`, () => run.advance()))
  if (!result.pending) return result
  const calls = jsonSafe(result.pending)
  const request: ApprovalRequest = { type: 'sandkeep.approval', toolCallId: call.toolCallId, calls }
  return task.ask(`${run.name}:${idsOf(calls)}`, request)
}
