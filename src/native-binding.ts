// What the addon exports. Do not edit: `npm run build` writes this file from `crates/node`.

import type { NativeEvent } from './native'
import type { FileOperation, Settlement } from './native-types'

export declare function attenuateToken(token: string, content: string): string

/** The way into the host for one Node environment. */
export declare class Bridge {
  /** `receive` gets each batch of events. It must not throw. */
  constructor(receive: (events: NativeEvent[]) => void)
  /** Holds the process open, or lets it go. */
  keepAlive(wanted: boolean): void
  /** Whether guests can run while the event loop does. */
  hasSpareCore(): boolean
  /** The identity of the embedded guest build. */
  guestBuild(): string
  /** `config` is a `HostConfig`, as JSON. */
  createSandbox(
    config: string,
    paths: Array<string>,
    contents: Uint8Array[],
    line?: SourceLine | undefined | null,
    parent?: Handle | undefined | null,
  ): Handle
  /** Takes the next bytes of a snapshot. Unless they are the last, the response has the `opening` for the next call. */
  openSnapshot(ticket: number, pieces: Uint8Array[], key: Uint8Array, isLast: boolean, opening?: object): void
  restore(ticket: number, opened: object, config: string, line?: SourceLine | undefined | null): void
  replay(ticket: number, bytes: Uint8Array): void
  timeline(ticket: number, bytes: Uint8Array): void
}

/** Counts against the cap what this thread holds of results on their way to guests. */
export declare function countTransit(bytes: number): void

/** Collecting it releases it. */
export declare class FileLock {
  release(): void
}

export declare function generateTokenKeys(): TokenKeys

/** Each method that takes a ticket answers through the bridge. Collecting it closes it. */
export declare class Handle {
  run(bridge: Bridge, ticket: number, run: Run, stdin?: Uint8Array | undefined | null): void
  /** `resumption` is a `Resumption`, as JSON. */
  resume(bridge: Bridge, ticket: number, resumption: string, streams: boolean): void
  /** `text` is the value, the input to show, or the error's message. */
  settle(ticket: number, request: number, kind: Settlement, text: string, details?: string | undefined | null): void
  /** Adds a line to the run's output. */
  note(ticket: number, text: string): void
  /** Like `settle`, for a value in pieces. It is done when the guest has taken the value. The pieces must not change. */
  settleLarge(bridge: Bridge, ticket: number, outcome: LargeOutcome): void
  hold(ticket: number, held: boolean): void
  abort(ticket: number): void
  file(
    bridge: Bridge,
    ticket: number,
    operation: FileOperation,
    path: string,
    content?: Uint8Array | undefined | null,
    mode?: number | undefined | null,
  ): void
  /** `known_ids` asks for a snapshot in parts, and has the ids of those to leave out, one after another. */
  snapshot(
    bridge: Bridge,
    ticket: number,
    key: Uint8Array,
    state: string,
    knownIds?: Uint8Array | undefined | null,
  ): void
  fork(bridge: Bridge, ticket: number): void
  recording(bridge: Bridge, ticket: number): void
  /** Lists the sandbox in the process's statistics under this id. */
  register(id: string): void
  heldBytes(): number
  /** Like `close`, but answers when the memory has been freed. */
  release(bridge: Bridge, ticket: number): void
  close(): void
}

/** Stops all guests until [`release_guests`], so that a signal's handler can be replaced. */
export declare function holdGuests(): void

export interface LargeOutcome {
  runTicket: number
  request: number
  /** Whether the value is an input to show for approval, and not a result. */
  asks: boolean
  json: Array<Buffer>
  bytes: Array<Buffer>
}

export declare function limitMemory(bytes: number): void

/** Sets the cap, unless some thread has done so. */
export declare function limitMemoryByDefault(bytes: number): void

/** A JavaScript regular expression that runs in linear time. Making one that cannot throws. */
export declare class LinearRegExp {
  constructor(source: string)
  /** Gives `null` where finding out would take too much work. */
  test(text: string): boolean | null
}

export declare function mintToken(privateKey: string, content: string): string

/** The content of each block, once the signatures are verified. */
export declare function openToken(token: string, trustedKeys: readonly string[]): Array<string>

/** A value that stays off V8's heap until it is read. */
export declare class Parcel {
  get size(): number
  json(): Buffer
  bytes(): Buffer
}

/** A list of patterns, each with its alternatives. Inputs are in the form of `src/policy/projection.ts`. */
export declare class PolicyLink {
  /** `patterns` is a list of `PatternJson`, as JSON. */
  constructor(patterns: string)
  /** The indexes of the patterns that match a tool's name. */
  matching(name: string): Array<number>
  /** The first alternative of a pattern, from `start` on, whose rules hold; -1 if there is none. */
  firstHolding(pattern: number, start: number, input: string): number
  /** Those of some alternatives whose rules hold or cannot be judged. */
  notRuledOut(pattern: number, alternatives: Array<number>, input: string): Array<number>
  /** A sentence for each rule of an alternative that the input breaks. */
  violations(pattern: number, alternative: number, input: string): Array<string>
  /** Judges a large input on another thread, and answers with a list of `Finding`, as JSON. The pieces must not change. */
  examine(bridge: Bridge, ticket: number, pattern: number, input: Array<Buffer>): void
  /** An alternative's rules as text. */
  rules(pattern: number, alternative: number): Array<string>
}

/** `HostProcessStats`, as JSON. */
export declare function processStats(): string

/** 96 bits of the system's randomness, in hexadecimal. */
export declare function randomId(): string

/** Puts the engine's handlers back, and lets the guests go on. */
export declare function releaseGuests(): void

export interface Run {
  isShell: boolean
  source: string
  cwd?: string | undefined
  /** `Limits`, as JSON. */
  limits: string
  streams: boolean
}

/** The way from a sandbox's files to its sources. Collecting it fails every question. */
export declare class SourceLine {
  /** `ask` gets each `SourceQuestion` as JSON. It must answer, and not throw. */
  constructor(ask: (arg: string) => void)
  /** Answers with a `SourceReply`, as JSON. A second answer to one question is ignored. */
  answer(id: number, json: string): void
  /** Answers a read. */
  answerBytes(id: number, bytes: Uint8Array): void
}

export declare function tokenIds(token: string): Array<string>

export interface TokenKeys {
  privateKey: string
  publicKey: string
}

/** Locks a file, which is created if it is missing. Gives `null` if another holds the lock. */
export declare function tryLockFile(path: string): FileLock | null

/** Loads the guest on a thread of its own, while JavaScript is still compiling the package. */
export declare function warmUp(): void
