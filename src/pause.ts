// A paused run, and the claim that lets it be continued only once.

import type { Metadata } from './audit/metadata'
import { invalidOption, SandkeepError } from './errors'
import type { DetailedDecision } from './gate/decision'
import { messageOf } from './failure'
import type { Gate } from './gate/gate'
import type { Resumption } from './native-types'
import type { PendingCall } from './result'
import type { Language } from './run'
import type { BudgetStore } from './stores/budget-store'

/** What a run keeps across its pauses. */
export interface RunIdentity {
  runId: string
  language: Language
  code: string
  metadata?: Metadata | undefined
}

/** A run that waits for decisions. */
export interface Pause {
  readonly run: RunIdentity
  readonly pending: readonly PendingCall[]
  /** The `context` that the run had. A snapshot does not keep it. */
  readonly context?: unknown
  /** The keys of the budgets that its calls were to spend. */
  readonly budgetKeys?: readonly string[] | undefined
  /** What whoever continues it must claim first. */
  readonly claims: readonly string[]
  /** When it began, in epoch milliseconds. No claim of it can be older. */
  readonly since: number
  /** Whether a snapshot holds it. If none does, nobody else can ever try to continue it. */
  isStored: boolean
}

/** How long to keep the claim of a pause that no snapshot holds. */
const BRIEF_CLAIM_MS = 1000

/** What a second resumption of a pause is told. */
export const ALREADY_CONTINUED =
  'This pause has been decided before, so nothing was run now. Its calls may have taken effect then: do not repeat them.'

const TOO_OLD =
  'This pause is older than the store remembers (retentionMs), so it may have been decided before. Nothing was run.'

/** Throws if the approved calls would be denied for want of a budget's key, or be charged to someone else. */
export function checkBudgetKeys(pause: Pause, approved: readonly PendingCall[], gate: Gate, context: unknown): void {
  if (approved.length === 0) return
  const keyless = approved.find(({ tool }) => gate.lacksKey(tool, context))
  if (keyless) {
    throw invalidOption(
      `The budget for ${keyless.tool} takes its key from the run's context, and got none. ` +
        'Call resume(decisions, { context }), or give your framework the context that the script began with.',
    )
  }
  // A policy that has only gained or only lost a keyed budget still charges the same user.
  const [before, now] = [pause.budgetKeys ?? [], gate.budgetKeys(pause.pending, context)]
  if (before.some((key) => !now.includes(key)) && now.some((key) => !before.includes(key))) {
    throw invalidOption(
      "A budget's key is not the one that the script paused with, so nothing was run. " +
        "Continue it as the user who began it, and name the approver in the decision's `by`.",
    )
  }
}

/** Claims a pause. Gives the reason if it is not this caller's to continue. Rejects if the store fails. */
async function claimPause(pause: Pause, store: BudgetStore): Promise<string | undefined> {
  const expiresAt = pause.isStored ? undefined : Date.now() + BRIEF_CLAIM_MS
  try {
    for (const id of pause.claims) if ((await store.claim(id, expiresAt)) !== true) return ALREADY_CONTINUED
  } catch (cause) {
    const message = `The store failed, so nothing was run and the run is still paused: ${messageOf(cause)}`
    throw new SandkeepError('STORE_FAILED', message, { cause })
  }
  const mayBeForgotten = pause.isStored && Date.now() - pause.since >= (store.retentionMs ?? Infinity)
  return mayBeForgotten ? TOO_OLD : undefined
}

/** Claims a pause, and says how the host is to go on. The audit trail hears of each way in which the run does not go on. */
export async function claimForResumption(
  pause: Pause,
  decisions: ReadonlyMap<string, DetailedDecision>,
  mustAbort: () => boolean,
  { audit, store }: Gate,
): Promise<Resumption> {
  const { run, pending } = pause
  const callIds = pending.map(({ id }) => id)
  const refusal = await claimPause(pause, store).catch((error: SandkeepError) => {
    audit?.runRefused(run, { code: error.code, message: error.message, callIds })
    throw error
  })
  if (refusal !== undefined) {
    audit?.runRefused(run, { code: 'ALREADY_CLAIMED', message: refusal, callIds })
    return { type: 'fail', code: 'ALREADY_CLAIMED', message: refusal }
  }
  if (mustAbort()) {
    audit?.pauseAborted(run, pending, decisions)
    return { type: 'abort' }
  }
  return { type: 'decide', decisions: [...decisions].map(([id, { approved }]) => ({ id, approved })) }
}
