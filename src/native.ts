// Declares what a host offers: `crates/node` exports it, and `src/portable` implements it. What the methods take and
// give is generated, in `native-types.ts`.

import { openHost } from './host'
import type { FileOperation, LastEvent, RunEvent } from './native-types'
import type { PolicyAddon } from './policy/native'
import type { CallErrorCode } from './result'

/** Takes the answers to the host's questions about sources. An answer to one that has been answered is ignored. */
export interface NativeSourceLine {
  /** `json` is a `SourceReply`. */
  answer(id: number, json: string): void
  answerBytes(id: number, bytes: Uint8Array): void
}

/** What became of a call: it has a value, needs approval for an input, or failed with this code. */
export type Settlement = 'ok' | 'ask' | CallErrorCode

/** Each method that takes a ticket answers through the bridge. */
export interface NativeSandbox {
  run(
    bridge: NativeBridge,
    ticket: number,
    run: { isShell: boolean; source: string; cwd: string | undefined; limits: string; streams: boolean },
    stdin: Uint8Array | undefined,
  ): void
  /** `resumption` is a `Resumption`, as JSON. */
  resume(bridge: NativeBridge, ticket: number, resumption: string, streams: boolean): void
  /** Adds a line to the output of the run. */
  note(ticket: number, text: string): void
  settle(ticket: number, request: number, kind: Settlement, text: string, details?: string): void
  /** Answers when the guest has taken the value. The pieces must not change. */
  settleLarge(
    bridge: NativeBridge,
    ticket: number,
    outcome: { runTicket: number; request: number; asks: boolean; json: Buffer[]; bytes: Buffer[] },
  ): void
  hold(ticket: number, held: boolean): void
  abort(ticket: number): void
  file(
    bridge: NativeBridge,
    ticket: number,
    operation: FileOperation,
    path: string,
    content?: Uint8Array,
    mode?: number,
  ): void
  /** `knownIds` asks for a snapshot in parts, and has the ids of those to leave out, one after another. */
  snapshot(bridge: NativeBridge, ticket: number, key: Uint8Array, state: string, knownIds?: Uint8Array): void
  fork(bridge: NativeBridge, ticket: number): void
  recording(bridge: NativeBridge, ticket: number): void
  /** Lists the sandbox in `processStats` under this id. */
  register(id: string): void
  heldBytes(): number
  close(): void
  /** Like `close`, but answers when the memory has been freed. */
  release(bridge: NativeBridge, ticket: number): void
}

/** Something that the operation with this ticket reports. */
export type NativeEvent = { ticket: number } & (RunEvent | LastEvent)

/** The way into the host for one Node environment. */
export interface NativeBridge {
  keepAlive(wanted: boolean): void
  hasSpareCore(): boolean
  guestBuild(): string
  /** `config` is a `HostConfig`, as JSON. */
  createSandbox(
    config: string,
    paths: string[],
    contents: Uint8Array[],
    line?: NativeSourceLine,
    parent?: NativeSandbox,
  ): NativeSandbox
  /** Takes a snapshot's next bytes. Unless they are the last, the response has the `opening` for the next call. */
  openSnapshot(ticket: number, pieces: Uint8Array[], key: Uint8Array, isLast: boolean, opening?: object): void
  restore(ticket: number, opened: object, config: string, line?: NativeSourceLine): void
  replay(ticket: number, bytes: Uint8Array): void
  timeline(ticket: number, bytes: Uint8Array): void
}

/** All that a host offers. */
export interface Addon extends PolicyAddon {
  Bridge: new (receive: (events: NativeEvent[]) => void) => NativeBridge
  SourceLine: new (ask: (question: string) => void) => NativeSourceLine
  /** Takes the operating system's lock on a file, which it creates. Gives `null` if that is held. */
  tryLockFile(path: string): { release(): void } | null
  /** 96 bits of the system's randomness, in hexadecimal. */
  randomId(): string
  limitMemory(bytes: number): void
  /** Sets the cap, unless some thread has done so. */
  limitMemoryByDefault(bytes: number): void
  /** Counts against the cap what this thread holds of results on their way to guests. */
  countTransit(bytes: number): void
  /** `HostProcessStats`, as JSON. */
  processStats(): string
}

let addon: Addon | undefined

/** The host, which is opened on first use. */
export function native(): Addon {
  return (addon ??= openHost())
}
