// What a host offers: `crates/node` exports it, and `src/portable` implements it. The methods are generated in
// `native-binding.ts`, and what crosses as JSON or as an event in `native-types.ts`.

import { openHost } from './host'
import type * as Binding from './native-binding'
import type { LastEvent, RunEvent } from './native-types'

export type { Bridge as NativeBridge, Handle as NativeSandbox, SourceLine as NativeSourceLine } from './native-binding'

/** Something that the operation with this ticket reports. */
export type NativeEvent = { ticket: number } & (RunEvent | LastEvent)

/** All that the binary exports. */
export type Binary = typeof Binding

/** All that either host offers. It leaves out what only the binary needs, and the classes that only a host makes. */
export type Addon = Omit<Binary, 'warmUp' | 'holdGuests' | 'releaseGuests' | 'FileLock' | 'Handle' | 'Parcel'>

let addon: Addon | undefined

/** The host, which is opened on first use. */
export function native(): Addon {
  return (addon ??= openHost())
}
