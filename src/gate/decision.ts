import { invalidOption } from '../errors'
import { checkKeys, checkOptional } from '../validate'
import { decodeValue, encodeValue } from '../values'
import { messageOf } from '../failure'

/** An answer to a call that needs approval, with more than yes or no. */
export interface DetailedDecision {
  /** Only `true` approves. */
  approved: boolean
  /** What the tool is to get instead. It passes the schema, the rules and the budgets again. */
  input?: unknown
  /** Why. The script and the audit trail get it. */
  reason?: string | undefined
  /** Who decided. Only the audit trail gets it. */
  by?: string | undefined
}

/** An answer to a call that needs approval. */
export type ApprovalDecision = boolean | DetailedDecision

/** Answers by the ids of their calls. */
export type ApprovalDecisions = Readonly<Record<string, ApprovalDecision | undefined>>

const KEYS = ['approved', 'input', 'reason', 'by']

/**
 * Reads what an approver gave, and copies its input. Anything but `true` or `{ approved: true }` refuses. A misspelled
 * key throws, since `{ approved: true, inputs }` would otherwise approve the input that was meant to be replaced.
 */
export function toDecision(given: unknown): DetailedDecision {
  if (typeof given !== 'object' || given === null || !('approved' in given)) return { approved: given === true }
  checkKeys(given, KEYS, 'a decision')
  const { approved, input, reason, by } = given as DetailedDecision
  checkOptional(reason, 'string', "A decision's reason")
  checkOptional(by, 'string', "A decision's by")
  if (approved !== true || input === undefined) return { approved: approved === true, reason, by }
  try {
    return { approved, input: decodeValue(encodeValue(input, 'copy')), reason, by }
  } catch (error) {
    throw invalidOption(`A decision's input cannot be passed to a tool: ${messageOf(error)}`)
  }
}

/** Reads a set of answers. One that is `undefined` leaves its call undecided. */
export function toDecisions(given: ApprovalDecisions): Map<string, DetailedDecision> {
  const decided = Object.entries(given).filter(([, decision]) => decision !== undefined)
  return new Map(decided.map(([id, decision]) => [id, toDecision(decision)]))
}
