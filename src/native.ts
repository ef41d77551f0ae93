// Declares what a host offers: `crates/node` exports it, and `src/portable` implements it.

import { openHost } from './host'
import type { PolicyAddon } from './policy/native'
import type { Attachment, CallErrorCode } from './result'
import type { Packet } from './values'

/** A run's result, before its values are decoded. */
export interface NativeReport {
  output: string
  value: Packet
  /** Whether the value has an object so wide that building it would stall the event loop. */
  isValueWide: boolean
  stdout: string
  stderr: string
  details: string
  /** The input of each call in `details`. */
  inputs: Packet[]
  /** For each pending one, the input that its tool will get. */
  shown: Packet[]
  attachments: Attachment[]
}

/** What the host does with a path. */
export type FileOperation =
  'read' | 'list' | 'stat' | 'changes' | 'diff' | 'write' | 'chmod' | 'makeDir' | 'makeDirs' | 'remove' | 'removeAll'

/** Takes the answers to the host's questions about sources. An answer to one that has been answered is ignored. */
export interface NativeSourceLine {
  answer(id: number, json: string): void
  answerBytes(id: number, bytes: Uint8Array): void
}

/** Each method that takes a ticket answers through the bridge. */
export interface NativeSandbox {
  run(
    bridge: NativeBridge,
    ticket: number,
    run: { isShell: boolean; source: string; cwd: string | undefined; limits: string; streams: boolean },
    stdin: Uint8Array | undefined,
  ): void
  resume(bridge: NativeBridge, ticket: number, decisions: string, streams: boolean): void
  /** Adds a line to the output of the run. */
  note(ticket: number, text: string): void
  settle(ticket: number, request: number, kind: string, text: string, details?: string): void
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

/** What a run reports before its end. */
export type RunEvent =
  | {
      type: 'call'
      request: number
      id: string
      tool: string
      input: Packet
      maxResultBytes: number
      decision?: { approved: boolean; shown: Packet }
    }
  | { type: 'refused'; id: string; tool: string; code: CallErrorCode; message: string }
  | { type: 'catalog'; request: number; name: string }
  | { type: 'printed'; bytes: Buffer; switches: number[] }
  | { type: 'changed'; operation: string; path: string }

/** Something that the operation with this ticket reports. */
export type NativeEvent = { ticket: number } & (
  RunEvent | { type: 'done'; response: unknown } | { type: 'failed'; code: string; message: string }
)

/** The way into the host for one Node environment. */
export interface NativeBridge {
  keepAlive(wanted: boolean): void
  hasSpareCore(): boolean
  guestBuild(): string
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
  limitMemory(bytes: number): void
  /** Sets the cap, unless some thread has done so. */
  limitMemoryByDefault(bytes: number): void
  /** Counts against the cap what this thread holds of results on their way to guests. */
  countTransit(bytes: number): void
  /** As JSON. */
  processStats(): string
}

let addon: Addon | undefined

/** The host, which is opened on first use. */
export function native(): Addon {
  return (addon ??= openHost())
}
