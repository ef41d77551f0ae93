// Reads what a graph was resumed with.

import { toDecision } from '../../core'
import type { ApprovalDecision, DetailedDecision } from '../../gate/decision'
import type { PendingCall } from '../../result'

/** A decision in the form that LangChain's `humanInTheLoopMiddleware` takes. */
export type ReviewDecision = { by?: string } & (
  | { type: 'approve' }
  | { type: 'edit'; editedAction: { name: string; args: unknown } }
  | { type: 'reject'; message?: string }
)

/** What to resume the graph with: one decision for all the calls shown, one for each by its id, or one for each in order. */
export type ApprovalResponse = ApprovalDecision | Record<string, ApprovalDecision> | { decisions: ReviewDecision[] }

const malformed = (problem: string): DetailedDecision => ({ approved: false, reason: `the answer ${problem}.` })

function fromReview(review: unknown, call: PendingCall): unknown {
  const { type, editedAction, message, by } = Object(review) as Record<string, unknown>
  if (type === 'approve') return { approved: true, by }
  if (type !== 'edit') return { approved: false, reason: message, by }
  const { name, args } = Object(editedAction) as Record<string, unknown>
  if (name !== call.tool || args === undefined) return malformed(`was an edit without the name ${call.tool} and args`)
  return { approved: true, input: args, by }
}

function givenFor(response: unknown, call: PendingCall, calls: readonly PendingCall[]): unknown {
  if (typeof response !== 'object' || response === null) return response
  const fields = response as Record<string, unknown>
  if (Array.isArray(fields.decisions)) {
    const { length } = fields.decisions
    if (length !== calls.length) return malformed(`had ${length} decisions for ${calls.length} calls`)
    return fromReview(fields.decisions[calls.findIndex(({ id }) => id === call.id)], call)
  }
  if (!('approved' in fields)) return fields[call.id]
  return fields.input !== undefined && calls.length > 1 ? malformed('had one input for several calls') : fields
}

/** The decision that a response makes on one of the calls that were shown. What cannot be read refuses. */
export function decisionOn(response: unknown, call: PendingCall, calls: readonly PendingCall[]): DetailedDecision {
  try {
    return toDecision(givenFor(response, call, calls))
  } catch (error) {
    return malformed(`could not be read: ${(error as Error).message}`)
  }
}
