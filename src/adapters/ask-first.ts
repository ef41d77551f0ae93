// Approval in the frameworks that ask for it before a tool runs: the AI SDK and the OpenAI Agents SDK.
//
// Only running a script shows whether it needs any. So where a sandbox can pause, the script runs when the framework
// asks whether it needs approval. The tool's own function then hands that result over or, after a yes, continues it.

import { refusedResult } from '../core'
import type { Notes } from '../conversations/notes'
import type { DetailedDecision } from '../gate/decision'
import type { RunResult } from '../result'
import type { CodeTool, Session } from './code-tool'
import type { CodeInput } from './definition'
import { countOf, markOf, type Invocation } from './invocation'
import { noteDiscarded, noteServed } from './ownership'
import { hasEffects } from './telling'

/** A call that has an id. */
export type Request<Context> = Invocation<Context> & { toolCallId: string }

/** How many requests for approval are remembered, to know a repeated answer from a new call. */
const MAX_ASKED = 100

const ASK_AGAIN = 'To ask for that approval and continue this script, call this tool again with an empty `code`.'
const NOTHING_WAITS =
  'No script waits for this approval: it has been continued already, or its sandbox was not kept. Nothing was run.'

const callsBefore = ({ history, toolCallId }: Request<unknown>): number =>
  countOf(
    history?.calls.map(({ id }) => id),
    toolCallId,
  )

/** Whether the pending calls are the very ones for which this tool call asked. */
function waitsFor<Context>({ turn }: Session<Context>, call: Request<Context>, mark: string): boolean {
  const { waiting } = turn.notes
  const { pending } = turn.sandbox
  if (waiting?.toolCallId !== call.toolCallId || pending.length === 0) return false
  // An answer's history holds the call that asked. One with fewer calls of that id answers an earlier question.
  const isStale = call.history !== undefined && callsBefore(call) <= (waiting.earlierCalls ?? -1)
  return !isStale && (waiting.mark ?? mark) === mark && pending.every(({ id }) => waiting.shown?.includes(id) ?? true)
}

function holdBack(notes: Notes, toolCallId: string, isHeldBack: boolean): void {
  for (const { telling } of notes.scripts) if (telling?.toolCallId === toolCallId) telling.isHeldBack = isHeldBack
}

/**
 * Runs a script up to its end or a pause. `asks` says whether the framework is to ask for approval. `handOver` gives
 * the result, or rejects if the script could not be run: from the tool's own function that is an ordinary tool error.
 * @internal
 */
export async function runAhead<Context>(
  codeTool: CodeTool<Context>,
  input: CodeInput,
  call: Request<Context>,
): Promise<{ asks: boolean; handOver: () => Promise<RunResult> }> {
  const { toolCallId, history } = call
  const mark = markOf({ id: toolCallId, code: input.code })

  async function work(session: Session<Context>): Promise<RunResult | undefined> {
    const { notes, sandbox } = session.turn
    const asksAgain = input.code.trim() === '' && notes.waiting !== undefined && notes.waiting.toolCallId === undefined
    const isUnanswered = !history && waitsFor(session, call, mark)
    const goesOn = (asksAgain && sandbox.pending.length > 0) || isUnanswered
    if (goesOn) noteServed(codeTool.source, toolCallId, input.code)
    const result = goesOn ? undefined : await codeTool.start(session, input)
    if (!result || result.status === 'paused') {
      const shown = sandbox.pending.map(({ id }) => id)
      notes.waiting = { step: session.call.step, toolCallId, mark, earlierCalls: callsBefore(call), shown }
      notes.asked = [...(notes.asked ?? []), mark].slice(-MAX_ASKED)
    } else if (!history) holdBack(notes, toolCallId, true)
    noteDiscarded(codeTool.source, sandbox.pending.length === 0)
    return result
  }

  try {
    const { result: made, saveError } = await codeTool.take(call, work)
    const result = made ? await codeTool.deliver({ result: made, saveError }, call) : undefined
    if (!result && saveError) throw saveError
    const handOver = async (): Promise<RunResult> => {
      noteDiscarded(codeTool.source, false)
      // If this fails, the model is only told once more.
      if (!history && !saveError && (hasEffects(result) || result?.error?.code === 'ABORTED')) {
        await codeTool.take(call, ({ turn }) => holdBack(turn.notes, toolCallId, false)).catch(() => {})
      }
      return result ?? refusedResult(NOTHING_WAITS)
    }
    return { asks: !result || result.status === 'paused', handOver }
  } catch (error) {
    return { asks: false, handOver: () => Promise.reject(error) }
  }
}

/**
 * Continues the script that a person has approved. An answer that comes again runs nothing.
 * @internal
 */
export async function continueApproved<Context>(
  codeTool: CodeTool<Context>,
  input: CodeInput,
  call: Request<Context>,
  answer: DetailedDecision,
): Promise<RunResult> {
  const mark = markOf({ id: call.toolCallId, code: input.code })
  const outcome = await codeTool.take(call, async (session) => {
    if (!waitsFor(session, call, mark)) return codeTool.answerLate(session, NOTHING_WAITS)
    const result = await codeTool.resume(session, () => answer)
    if (result.status === 'paused') result.output += `\n${ASK_AGAIN}`
    return result
  })
  return codeTool.deliver(outcome, call)
}

/**
 * Whether a tool call is a new one, of a conversation that has asked for approval before.
 * @internal
 */
export async function isNewAfterAsking<Context>(
  codeTool: CodeTool<Context>,
  input: CodeInput,
  call: Request<Context>,
): Promise<boolean> {
  const { result: asked } = await codeTool.take(call, ({ turn }) => turn.notes.asked ?? [])
  return asked.length > 0 && !asked.includes(markOf({ id: call.toolCallId, code: input.code }))
}
