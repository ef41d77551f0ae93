// Keeps an application's signal listeners from catching a guest's trap.

/** The signals through which a guest traps. Node replaces their handlers for the first listener and after the last. */
const TRAP_SIGNALS: readonly unknown[] = ['SIGSEGV', 'SIGILL', 'SIGFPE', 'SIGBUS']

const IS_GUARDED = Symbol.for('sandkeep.guardsSignals')

/** What the addon offers for this. */
export interface SignalAddon {
  /** Stops all guests, so that none traps while the engine's handler is gone. */
  holdGuests(): void
  /** Puts the engine's handlers back, in front of Node's, and lets the guests go on. */
  releaseGuests(): void
  [IS_GUARDED]?: true
}

/** Brackets Node's own reaction to a change of those listeners. */
export function guardSignals(addon: SignalAddon): void {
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
