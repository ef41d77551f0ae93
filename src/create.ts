import { Gate, type ConversationIdentity } from './gate/gate'
import { GATE_OPTIONS, type Tools } from './gate/options'
import { openInHost } from './open-in-host'
import { DEFAULT_ENVIRONMENT, ENVIRONMENT_OPTIONS, type SandboxOptions } from './options'
import type { DefaultLabel } from './policy/capability-types'
import { Sandbox } from './sandbox'
import { checkKeys } from './validate'

/** The names of {@link SandboxOptions}. */
export const SANDBOX_OPTIONS = [...GATE_OPTIONS, ...ENVIRONMENT_OPTIONS]

/** Creates a sandbox. This is synchronous and cheap. An unknown or malformed option throws. */
export function createSandbox<const T extends Tools = Tools, const Label extends string = DefaultLabel<T>>(
  options: SandboxOptions<T, Label> = {},
): Sandbox<T, Label> {
  return createSandboxFor(undefined, options)
}

/** Creates a sandbox, which may be a conversation's. */
export function createSandboxFor<T extends Tools, Label extends string>(
  conversation: ConversationIdentity | undefined,
  options: SandboxOptions<T, Label>,
): Sandbox<T, Label> {
  checkKeys(options, SANDBOX_OPTIONS, 'the options of createSandbox')
  const gate = Gate.create(options, undefined, conversation)
  const { handle, environment } = openInHost(gate, options, DEFAULT_ENVIRONMENT)
  return new Sandbox(handle, gate, environment)
}
