// The JSON that a snapshot carries beside the host's part. Fields go by name, so adding one needs no new version.

import { SandkeepError } from './errors'
import { DEFAULT_LIMITS } from './limits'
import type { Environment } from './options'
import type { Pause, RunIdentity } from './pause'
import type { PendingCall } from './result'

const VERSION = 2

/** What a snapshot says of its sandbox. */
export interface StoredState {
  environment: Environment
  /** The JSON of the policy's state, which has its own version. */
  gate: string
  pause?: Pick<Pause, 'run' | 'claims' | 'since' | 'budgetKeys'> | undefined
  /** The ids of the last calls that were decided. */
  decided: readonly string[]
  /** Whatever the sandbox's keeper has noted. The core does not read it. */
  notes?: unknown
}

/** Version 1, which had no `version` field. */
interface StoredStateV1 {
  environment: Environment
  gate: string
  run?: RunIdentity
  waiting?: { step: string; toolCallId?: string }
}

/** Writes the state. */
export function writeState(state: StoredState): string {
  return JSON.stringify({ version: VERSION, ...state })
}

function fromVersion1({ environment, gate, run, waiting }: StoredStateV1): StoredState {
  // A run's id began with the time at which it started, which is no later than its pause.
  const pause = run && { run, claims: [], since: Number.parseInt(run.runId) }
  return { environment, gate, pause, decided: [], notes: waiting && { revision: 0, scripts: [], waiting } }
}

/** Reads the state of any version. A limit that it does not name takes its default. */
export function readState(json: string): StoredState {
  const { version = 1, ...fields } = JSON.parse(json) as { version?: number }
  if (version > VERSION) throw new SandkeepError('INVALID_SNAPSHOT', 'The snapshot comes from a later release.')
  const state = version === 1 ? fromVersion1(fields as StoredStateV1) : (fields as StoredState)
  return { ...state, environment: { ...state.environment, limits: { ...DEFAULT_LIMITS, ...state.environment.limits } } }
}

/** The pause that a snapshot holds. Version 1 claimed calls and not pauses, so one of its pauses claims them all. */
export function storedPause(stored: NonNullable<StoredState['pause']>, pending: readonly PendingCall[]): Pause {
  const claims = stored.claims.length > 0 ? stored.claims : pending.map(({ id }) => id)
  return { ...stored, claims, pending, isStored: true }
}
