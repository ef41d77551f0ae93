// Keeps an application's signal listeners from catching a guest's trap.

import type { Binary } from './native'

/** The signals through which a guest traps. Node replaces their handlers for the first listener and after the last. */
const TRAP_SIGNALS: readonly unknown[] = ['SIGSEGV', 'SIGILL', 'SIGFPE', 'SIGBUS']

const IS_GUARDED = Symbol.for('sandkeep.guardsSignals')

/** Brackets Node's own reaction to a change of those listeners. */
export function guardSignals(addon: Binary & { [IS_GUARDED]?: true }): void {
  if (addon[IS_GUARDED]) return
  addon[IS_GUARDED] = true
  function release(event: unknown): void {
    if (TRAP_SIGNALS.includes(event)) addon.releaseGuests()
  }
  function hold(event: unknown): void {
    if (!TRAP_SIGNALS.includes(event)) return
    addon.holdGuests()
    // A listener between the two may throw.
    queueMicrotask(() => release(event))
  }
  const emitter: NodeJS.EventEmitter = process
  for (const change of ['newListener', 'removeListener']) emitter.prependListener(change, hold).on(change, release)
}
