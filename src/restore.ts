import { perform } from './bridge'
import { SANDBOX_OPTIONS } from './create'
import { Gate, type ConversationIdentity } from './gate/gate'
import type { Tools } from './gate/options'
import type { RestoreResponse } from './native-types'
import { hostConfig, resolveEnvironment, resolveKey, type RestoreOptions } from './options'
import { parseState } from './policy/state'
import type { DefaultLabel } from './policy/capability-types'
import { toResult } from './report'
import { Sandbox } from './sandbox'
import { openSnapshot } from './snapshots'
import { lineOf, lostSources } from './sources'
import { readState, storedPause } from './stored-state'
import { isForeign, storeRequired } from './stores/default'
import { checkKeys, toBytes } from './validate'

const RESTORE_OPTIONS = ['key', ...SANDBOX_OPTIONS.filter((name) => name !== 'files')]

/** Opens a snapshot, in any process and any later release. The bytes can only narrow what the options grant. */
export async function restoreSandbox<const T extends Tools = Tools, const Label extends string = DefaultLabel<T>>(
  bytes: Uint8Array,
  options: RestoreOptions<T, Label>,
): Promise<Sandbox<T, Label>> {
  return restoreSandboxFor(undefined, [toBytes(bytes, 'The snapshot')], options)
}

/** Opens a snapshot, which may be a conversation's. */
export async function restoreSandboxFor<T extends Tools, Label extends string>(
  conversation: ConversationIdentity | undefined,
  pieces: readonly Uint8Array[],
  options: RestoreOptions<T, Label>,
): Promise<Sandbox<T, Label>> {
  checkKeys(options, RESTORE_OPTIONS, 'the options of restoreSandbox')
  const { state, opened } = await openSnapshot(pieces, resolveKey(options.key))
  const stored = readState(state)
  if ((stored.pause || conversation) && !options.budgetStore && isForeign(parseState(stored.gate))) {
    const what = stored.pause ? 'This paused run' : 'This conversation'
    throw storeRequired(`${what} comes from another process or store, which could continue it too.`)
  }
  const gate = Gate.create(options, stored.gate, conversation)
  const environment = resolveEnvironment(options, stored.environment)
  const config = hostConfig(environment, gate, { lost: lostSources(stored.environment, environment) })
  const { handle, lost, paused } = await perform<RestoreResponse>((host, ticket) =>
    host.restore(ticket, opened, config, lineOf(environment)),
  )
  if (lost.length > 0) process.emitWarning(`A snapshot was restored without ${lost.join('; ')}.`, 'SandkeepWarning')
  const pause =
    paused && stored.pause
      ? storedPause(stored.pause, gate.labels.shownOn((await toResult(paused)).pending ?? []))
      : undefined
  return new Sandbox<T, Label>(handle, gate, environment, { ...stored, notRestored: lost, pause })
}
