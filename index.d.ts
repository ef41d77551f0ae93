// Generated from src/ by `npm run build`.

/// <reference types="node" />
/// <reference lib="esnext.disposable" />

/** Holds if all of `rules` hold. */
export declare function allOf<const Given extends RuleArguments>(...rules: Given): Combination<RuleList<Given>>

/** Holds if at least one of `rules` holds. */
export declare function anyOf<const Given extends RuleArguments>(...rules: Given): Combination<RuleList<Given>>

/** Stands for a value whose type is not known, so that every operator applies. */
declare type Anything = Scalar | readonly unknown[]

/** The key of `labels` under which those are declared that only `addLabel` brings. */
declare const APPLICATION = '(application)'

/** Where a call that awaits approval comes from. */
export declare interface ApprovalContext {
  readonly sandboxId: string
  readonly runId: string
  /** Fires when the run ends, after which the answer no longer matters. */
  readonly signal: AbortSignal
  /** The `context` option of the run. */
  readonly context: unknown
}

/** An answer to a call that needs approval. */
export declare type ApprovalDecision = boolean | DetailedDecision

/** Answers by the ids of their calls. */
export declare type ApprovalDecisions = Readonly<Record<string, ApprovalDecision | undefined>>

/** Decides a call that needs approval. Only `true` and `{ approved: true }` approve. */
export declare type Approver = (
  call: PendingCall,
  context: ApprovalContext,
) => ApprovalDecision | PromiseLike<ApprovalDecision>

/** A record with these keys at most. With no keys it must be empty, which `{}` alone would not enforce. */
declare type AtMost<Table> = [keyof Table] extends [never] ? Readonly<Record<string, never>> : Table

/** A file that a script hands to the model and the application, beside its text. */
export declare interface Attachment {
  /** Its absolute path in the sandbox. */
  path: string
  /** Such as `image/png`; `application/octet-stream` if it is not known. */
  mediaType: string
  /** Its content when it was attached. */
  bytes: Bytes
}

/** How to narrow a token. At least one of the three is needed. */
export declare interface AttenuateOptions<T extends Tools = Tools> {
  /** A call must pass these as well as all that the token already has. */
  capabilities?: readonly NoInfer<Capability<T, string>>[]
  /** Further labels. Those that the token has already stay. */
  labels?: NoInfer<LabelMap<T>>
  /** A date, or epoch milliseconds. It cannot extend the token's life. */
  expiresAt?: Date | number
}

/** Makes a token that allows no more than `token`, and spends its budgets too. It needs no key. */
export declare function attenuateToken<T extends Tools = Tools>(token: string, options: AttenuateOptions<T>): string

/** Something that happened in a sandbox. */
export declare type AuditEvent =
  | RunStartEvent
  | RunEndEvent
  | RunRefusedEvent
  | CallDecisionEvent
  | CallApprovalEvent
  | CallResultEvent
  | LabelEvent
  | FileWriteEvent
  | LimitEvent

/** Gets each event as it happens. It is not awaited, and what it throws does not affect the run. */
export declare type AuditListener = (event: AuditEvent) => unknown

/** A listener for `onEvent` that appends to a file. */
export declare interface AuditLog {
  (event: AuditEvent): void
  /** The hash of the last line. Keep it somewhere else, and the loss of lines at the end can be found too. */
  readonly head: string
}

/** How a log is written. */
export declare interface AuditLogOptions {
  /** Gives what to write in place of an event, which it may change. `null` leaves the event out. */
  redact?: (event: AuditEvent) => object | null
  /** A secret of 32 bytes or characters at least. With it the hashes are HMACs, which nobody else can recompute. */
  key?: string | Uint8Array
  /** What becomes of a call whose decision cannot be written. Default `'deny'`. */
  onFailure?: 'deny' | 'allow'
}

declare type Bound = `${'<' | '<=' | '>' | '>=' | '==' | '!='}${'' | ' '}${number}`

/** One budget, and what is left of it. */
export declare interface Budget {
  /** The pattern of its capability, with dots. */
  pattern: string
  source: PolicySource
  kind: 'maxCalls' | 'maxTotal'
  /** The field that a `maxTotal` sums. */
  field?: string
  limit: number
  spent: number
  remaining: number
  /** Whose it is, if it is keyed. */
  key?: string
  per?: BudgetPeriod
  /** When its period ends, in epoch milliseconds. */
  renewsAt?: number
}

/** An amount to add to one counter. A counter that the store has never seen stands at 0. */
export declare interface BudgetCharge {
  /** Names the counter, the same in every process. */
  readonly key: string
  /**
   * 1 for a call; a `maxTotal` field's value times 10¹⁸. It is 0 to read the counter, and negative to undo a charge
   * whose run ended before the store answered. Those two always fit.
   */
  readonly amount: bigint
  /** The most that the counter may reach. */
  readonly limit: bigint
  /** When the counter's token expires, in epoch milliseconds. The store may forget it from then on. */
  readonly expiresAt?: number
  /**
   * On a counter that is not a token's: an object that lives as long as the sandboxes that use it. Until a snapshot
   * makes it `saved`, nothing else can need the counter. Only a store in this process's memory has use for this.
   */
  readonly holder?: {
    readonly saved: boolean
  }
}

/** A span of the UTC calendar. */
export declare type BudgetPeriod = (typeof PERIODS)[number]

/** A store's answer to a set of charges. */
export declare interface BudgetReceipt {
  /** Whether all of them were made. If not, none was. */
  readonly charged: boolean
  /** Where each counter stood before, in the order given. */
  readonly spent: readonly bigint[]
}

/** Keeps what has been spent and claimed. Both methods must be atomic. A store that fails denies the call. */
export declare interface BudgetStore {
  /** Makes all the charges, or none if any positive amount would take its counter past its limit. */
  charge(charges: readonly BudgetCharge[]): BudgetReceipt | PromiseLike<BudgetReceipt>
  /** Answers `true` the first time that it sees an id, and never again. It may forget the id from `expiresAt` on. */
  claim(id: string, expiresAt?: number): boolean | PromiseLike<boolean>
  /** How long it keeps a claim that has no `expiresAt`. An older pause is refused. Leave it out if that is for ever. */
  readonly retentionMs?: number | undefined
}

/**
 * A `Buffer` that `Response`, `Blob` and `File` accept. From TypeScript 5.7 on that is `Buffer<ArrayBuffer>`, which
 * earlier versions cannot read. In a project without Node's types it is a `Uint8Array`.
 */
export declare type Bytes = typeof globalThis extends {
  Buffer: {
    alloc(size: number): infer Allocated
  }
}
  ? Allocated
  : ReturnType<Uint8Array['slice']>

/** A call that a script made. */
export declare interface Call {
  /** Unique across processes, and the same after a restore. */
  id: string
  tool: string
  /** What the script passed. */
  input: unknown
  /** `denied` never reached its tool; `unknown` was still in flight when the run ended. */
  status: 'ok' | 'failed' | 'denied' | 'pending' | 'unknown'
}

/** Someone answered a call that needed approval. */
export declare interface CallApprovalEvent extends CallEventHeader {
  type: 'call.approval'
  approved: boolean
  /** What they answered for: the input that they were shown or, if `edited`, the one that they gave instead. */
  input: unknown
  edited?: true
  reason?: string
  /** Who answered. */
  by?: string
  /** Set if nobody answered, because the paused run was aborted. */
  aborted?: true
}

/** The policy decided a call. After `allow` the tool runs; after `ask` comes an approval, and then a second decision. */
export declare interface CallDecisionEvent extends CallEventHeader {
  type: 'call.decision'
  decision: 'allow' | 'ask' | 'deny'
  /** As it was judged: after the schema, if it got that far. Undefined if it was too large or too deep to be read. */
  input: unknown
  /** The capabilities that let the call through, or the patterns that stopped it. */
  rules: DecidingRule[]
  /** The sandbox's labels, if it had any when the policy judged the call. */
  labels?: LabelOrigin[]
  code?: CallErrorCode
  /** What the script was told. */
  message?: string
  /** The error of a predicate, store or approver that failed. The script does not see it. */
  cause?: string
}

/** Why a call failed. A script can catch it as `error.code`; if it does not, it becomes the run's code. */
export declare type CallErrorCode =
  | 'UNKNOWN_TOOL'
  | 'INVALID_INPUT'
  | 'NOT_GRANTED'
  | 'CONSTRAINT_VIOLATED'
  | 'BUDGET_EXHAUSTED'
  | 'APPROVAL_DENIED'
  | 'ALREADY_CLAIMED'
  | 'TOOL_FAILED'

/** What every event about a call has. */
export declare interface CallEventHeader extends EventHeader {
  callId: string
  tool: string
}

/** A call on its way, for showing progress. */
export declare interface CallProgress extends Omit<Call, 'status'> {
  status: 'started' | Exclude<Call['status'], 'unknown'>
}

/** A tool returned or threw, which may be after its run has ended. */
export declare interface CallResultEvent extends CallEventHeader {
  type: 'call.result'
  status: 'ok' | 'failed'
  /** The result, as the script gets it. */
  output?: unknown
  /** Why it failed. */
  message?: string
  /** Set if the tool failed after `releaseBudget()`. */
  released?: true
  /** Time spent in the tool. */
  durationMs: number
}

/** A grant whose pattern, fields and values are checked against the tools `T`, and its `unless` against `Label`. */
export declare type Capability<T extends Tools = Tools, Label extends string = DefaultLabel<T>> = string extends keyof T
  ? Grant<string, unknown, string>
  : Grants<InputsByPattern<T>, Label>

/** The options of `sandbox.check` and `sandbox.budgets`. */
export declare interface CheckOptions {
  /** What a run would have as its `context`, for predicates and keyed budgets. */
  context?: unknown
}

/** What would become of a call. */
export declare interface CheckResult {
  decision: 'allow' | 'ask' | 'deny'
  /** On a denial, the code that the script would get. */
  code?: CallErrorCode
  /** On a denial, the message that the script would get. */
  message?: string
}

/** A rule made of others. */
export declare interface Combination<Rules> {
  readonly op: 'allOf' | 'anyOf'
  readonly rules: Rules
}

/** A rule that compares a field with a value. */
export declare interface Comparison<Path extends string, Op extends Operator, Value> {
  readonly param: Path
  readonly op: Op
  readonly value: Value
}

declare type Comparisons<Path extends string, Table, Op = Operator> = Op extends Operator & keyof Table
  ? [Table[Op]] extends [never]
    ? never
    : Comparison<Path, Op, Table[Op]>
  : never

/** Rules by tool and field: a bound (`'<=1000'`), a list, an exact value, or operators (`{ gt: 0, lte: 100 }`). */
declare type ConstraintShorthand<T extends Tools = Tools> = string extends keyof T
  ? Readonly<Record<string, Readonly<Record<string, Shorthand<Operands<unknown>>>>>>
  : ShorthandsByPattern<InputsByPattern<T>>

/** One sandbox for each conversation, made on first use. Make it with {@link createConversations}. */
declare class Conversations<T extends Tools = Tools, Label extends string = string> {
  #private
  /** The text that tells a model what it can do in any of the sandboxes. */
  describe(options?: DescribeOptions): string
  /**
   * Lends `work` the sandbox of a conversation, when no other turn has it, and saves it afterwards. Do not keep it.
   * If the save fails, this rejects with `STORE_FAILED`, whose message lists the calls that took effect.
   */
  use<Result>(id: string, work: (sandbox: Sandbox<T, Label>) => Result | Promise<Result>): Promise<Result>
  /**
   * Stores decisions on the calls that a conversation's script waits for. Nothing runs yet: the framework's own answer
   * continues the script with them, and decides the calls that they leave out. A refusal cannot be taken back.
   */
  decide(id: string, decisions: ApprovalDecisions): Promise<void>
  /** The calls that a conversation's script waits for. */
  pending(id: string): Promise<readonly PendingCall[]>
  /** Forgets a conversation's files, variables and paused script, and frees its sandbox. What it has spent stays spent. */
  end(id: string): Promise<void>
}
export type { Conversations }

/**
 * Opens a hash-chained log, or goes on with one, which other processes may share. Each event is written before the
 * sandbox goes further. While the log cannot be written, calls are denied.
 */
export declare function createAuditLog(path: string, options?: AuditLogOptions): AuditLog

/**
 * Gives each conversation a sandbox of its own, with its own files, variables and budgets. `options` are those of
 * `createSandbox`. Without a store, a sandbox stays in memory until `end`.
 */
export declare function createConversations<
  const T extends Tools = Tools,
  const Label extends string = DefaultLabel<T>,
>(options: SandboxOptions<T, Label>, persistence?: Persistence): Conversations<T, Label>

/** A store in a folder, which every process of one machine can share. The folder is made if it is missing. */
export declare function createFileStore(folder: string, options?: SharedStoreOptions): Store

/** A new, empty store in this process's memory. Passing one says that no other process shares the work. */
export declare function createMemoryStore(options?: MemoryStoreOptions): Store

/** Creates a sandbox. This is synchronous and cheap. An unknown or malformed option throws. */
export declare function createSandbox<const T extends Tools = Tools, const Label extends string = DefaultLabel<T>>(
  options?: SandboxOptions<T, Label>,
): Sandbox<T, Label>

/** A capability that decided a call. */
export declare interface DecidingRule {
  source: PolicySource
  pattern: string
  /** Its conditions in words; empty if it has none. */
  rule: string
}

/** A predicate's answer. `true` is `allow` and `false` is `deny`. The model reads the reason in `{ deny: reason }`. */
export declare type Decision =
  | 'allow'
  | 'ask'
  | 'deny'
  | boolean
  | {
      readonly deny: string
    }

/** The limits that hold unless others are given. */
export declare const DEFAULT_LIMITS: Readonly<Limits>

/** The labels of a sandbox whose type names none. Where its tools are not known, they are not checked either. */
export declare type DefaultLabel<T extends Tools> = string extends keyof T ? string : never

/** What narrows a delegate. It keeps its parent's tools, store and approver. */
export declare interface DelegateGateOptions<
  T extends Tools = Tools,
  Label extends string = DefaultLabel<T>,
  Inherited extends string = never,
> {
  /** What is granted; `[]` grants nothing. Without this or `token`, every registered tool is granted. */
  capabilities?: readonly NoInfer<Capability<T, Label | Inherited>>[]
  /** The labels that tools and files bring, for `unless`: `{ 'web.*': ['untrusted'], '/inbox': ['untrusted'] }`. */
  labels?: LabelMap<NoInfer<T>, Label>
  /** Further rules by tool and field: `{ transfer: { amount: '<=1000', currency: ['USD', 'EUR'] } }`. */
  constraints?: NoInfer<ConstraintShorthand<T>>
  /** Further limits on the number of calls, by tool: `{ transfer: 5 }`. */
  maxCalls?: NoInfer<MaxCallsShorthand<T>>
  /** A token from `mintToken` or `attenuateToken`. It applies together with `capabilities`. */
  token?: string
  /** The public keys that may have minted `token`. */
  trustedKeys?: readonly string[]
  /** Asked before every call about each id of the token (see `tokenIds`). Any answer but `false` denies. */
  isRevoked?: (tokenId: string) => boolean | PromiseLike<boolean>
  /** Gets audit events as they happen, those of forks and delegates included. */
  onEvent?: AuditListener | undefined
  /** Plain data that is copied onto each audit event. A delegate's is laid over its parent's. */
  metadata?: Metadata | undefined
}

/** The options of `sandbox.delegate`. The limits default to the parent's; nothing else is inherited. */
export declare type DelegateOptions<
  T extends Tools = Tools,
  Label extends string = DefaultLabel<T>,
  Inherited extends string = never,
> = DelegateGateOptions<T, Label, Inherited> &
  EnvironmentOptions & {
    /** Start with a copy of the parent's files and mounts, and with its `cwd` and `writable`. */
    inheritFiles?: boolean
  }

/** What to describe. */
export declare interface DescribeOptions {
  /** The languages that the model may use. Both by default. */
  languages?: readonly ('javascript' | 'shell')[]
  /** The most characters to spend on signatures. Past it, less is said of each tool. 5,000 by default. */
  maxSignatureLength?: number
}

/** An answer to a call that needs approval, with more than yes or no. */
export declare interface DetailedDecision {
  /** Only `true` approves. */
  approved: boolean
  /** What the tool is to get instead. It passes the schema, the rules and the budgets again. */
  input?: unknown
  /** Why. The script and the audit trail get it. */
  reason?: string | undefined
  /** Who decided. Only the audit trail gets it. */
  by?: string | undefined
}

/** The segments from any point to the end. */
declare type Endings<Parts, Separator extends string> = Parts extends [infer Head extends string, ...infer Tail]
  ? `${Head}${Then<Spelled<Tail, Separator>, Separator>}` | Endings<Tail, Separator>
  : ''

/** What scripts find in a sandbox, and what they may use. */
export declare interface EnvironmentOptions {
  /** Files to start with, by path. A relative path starts at `cwd`. */
  files?: Record<string, string | Uint8Array | ArrayBuffer | FileWithMode>
  /** Your folders or sources to show, by their path in the sandbox. They are read lazily, and changes never reach them. */
  mounts?: Record<string, string | MountSource>
  /** Where scripts may change files. Default: `/workspace`, `/tmp` and the mounts. */
  writable?: readonly string[]
  /** The working directory, which is created. Default `/workspace`. */
  cwd?: string
  /** The environment variables. None of your process's are passed on. */
  env?: Record<string, string>
  /** The limits that differ from the defaults. */
  limits?: Partial<Limits>
  /** Your own text for the model, which `describe()` puts near its start. */
  instructions?: string
  /** Note all that goes into the scripts, for `recording()`. */
  record?: boolean
}

/** What every event has. */
export declare interface EventHeader {
  /** Counts from 1, over a sandbox and all its forks and delegates. */
  sequence: number
  /** In epoch milliseconds. */
  timestamp: number
  sandboxId: string
  /** The sandbox that this one was delegated, forked or restored from. */
  parentId?: string
  /** On the events of a conversation's sandbox, and of its forks and delegates. */
  conversationId?: string
  runId: string
  /** The sandbox's `metadata` option, with the run's laid over it. */
  metadata?: Metadata
}

/** Every path into a value, with the type that is found there. The empty path is the value itself. */
declare type Fields<Value, Path extends string = '', Depth extends 0[] = []> =
  | {
      path: Path
      value: Judged<Value>
    }
  | FieldsInside<Judged<Value>, Path, Depth>

declare type FieldShorthands<Input> = AtMost<{
  readonly [Field in Fields<Input> as Exclude<Field['path'], ''>]?: Shorthand<Operands<Field['value']>>
}>

declare type FieldsInside<Value, Path extends string, Depth extends 0[]> = Depth['length'] extends 6
  ? {
      path: Join<Path, string>
      value: unknown
    }
  : unknown extends Value
    ? {
        path: Join<Path, string>
        value: unknown
      }
    : Value extends Opaque
      ? never
      : Value extends readonly (infer Item)[]
        ? Fields<Item, Join<Path, `${number}`>, [...Depth, 0]>
        : Value extends ReadonlyMap<string, infer Item>
          ? Fields<Item, Join<Path, string>, [...Depth, 0]>
          : {
              [Key in keyof Value & string]-?: Fields<Value[Key], Join<Path, Key>, [...Depth, 0]>
            }[keyof Value & string]

/** A mounted file that differs from its source. */
export declare interface FileChange {
  /** From the folder that was asked about. */
  path: string
  kind: 'added' | 'changed' | 'removed'
}

/** What `readdir` gives with `withFileTypes`: a part of `fs.Dirent`. */
export declare interface FileEntry extends FileType {
  name: string
  parentPath: string
}

/** What `stat` gives: a part of `fs.Stats`. */
export declare interface FileStats extends FileType {
  size: number
  mode: number
  mtime: Date
  mtimeMs: number
}

/** The kind of a file, as `node:fs` tells it. */
export declare interface FileType {
  isFile(): boolean
  isDirectory(): boolean
  isSymbolicLink(): boolean
}

/** A starting file with its permission bits, such as `0o755` for a command. */
export declare interface FileWithMode {
  content: string | Uint8Array | ArrayBuffer
  mode?: number
}

/** A script changed a file. */
export declare interface FileWriteEvent extends EventHeader {
  type: 'file.write'
  path: string
  operation: string
}

declare type Flatten<T> = {
  [Key in keyof T]: T[Key]
} & {}

/** The type that a literal JSON Schema describes, or `Otherwise` where the compiler cannot tell. */
declare type FromJsonSchema<S, Otherwise = unknown> = S extends {
  const: infer Value
}
  ? Value
  : S extends {
        enum: readonly (infer Value)[]
      }
    ? Value
    : S extends {
          properties: infer Properties
        }
      ? FromProperties<Properties, Present<S, Properties>>
      : S extends
            | {
                anyOf: readonly (infer Member)[]
              }
            | {
                oneOf: readonly (infer Member)[]
              }
        ? FromJsonSchema<Member>
        : S extends {
              type: 'array'
            }
          ? (S extends {
              items: infer Item
            }
              ? FromJsonSchema<Item>
              : unknown)[]
          : S extends {
                type: infer Name extends keyof Primitives
              }
            ? Primitives[Name]
            : S extends {
                  type: readonly (infer Name extends keyof Primitives)[]
                }
              ? Primitives[Name]
              : Otherwise

declare type FromProperties<Properties, Required> = Flatten<
  {
    -readonly [Key in keyof Properties & Required]: FromJsonSchema<Properties[Key]>
  } & {
    -readonly [Key in Exclude<keyof Properties, Required>]?: FromJsonSchema<Properties[Key]>
  }
>

/** A place where a writer could not write all that happened. `line` counts from 1. */
export declare interface Gap {
  line: number
  reason: string
}

/** A sandbox's tools and its policy. */
export declare interface GateOptions<
  T extends Tools = Tools,
  Label extends string = DefaultLabel<T>,
> extends DelegateGateOptions<T, Label> {
  /** The functions that scripts can call. */
  tools?: T
  /** Serves names that `tools` lacks. Needs `capabilities` or `token`. */
  toolHandler?: ToolHandler | undefined
  /** Keeps budgets and claims. The default is in memory, and serves only what this process made. */
  budgetStore?: BudgetStore
  /** Decides calls that need approval. Without it, they pause the run. */
  onApproval?: Approver | undefined
}

/** Makes the keys with which tokens are minted and verified. */
export declare function generateKeyPair(): KeyPair

/** A grant of the tools that match `pattern`, on conditions. */
export declare interface Grant<Pattern, Input, Label> {
  /** A tool's name. `.` and `/` are the same separator; `*` matches one segment, and `**` any number. */
  readonly pattern: Pattern
  /** Rules that must all hold. */
  readonly constraints?: readonly Rule<Input>[]
  /** How many calls it allows, over all the tools that it matches. */
  readonly maxCalls?: number
  /** The most that a numeric field may add up to over all calls: `{ amount: 500 }`. */
  readonly maxTotal?: AtMost<{
    readonly [Path in NumericPath<Fields<Input>>]?: number
  }>
  /** Shares `maxCalls` and `maxTotal` among all sandboxes with the same key and store, and may renew them. */
  readonly budget?: SharedBudget
  /** It does not fit while the sandbox has one of these labels. */
  readonly unless?: readonly Label[]
  /** Tells the model, in `describe()` and in denials, what the rules do not: `'only your own orders'`. */
  readonly description?: string
  /** Whether each call needs approval. */
  readonly approval?: boolean
  /** Asked once the rules hold. A token cannot carry one. */
  readonly predicate?: Predicate<unknown extends Input ? UntypedInput : Input>
}

declare type Grants<Inputs, Label> = {
  [Pattern in keyof Inputs]: Grant<Pattern, Inputs[Pattern], Label>
}[keyof Inputs]

/** `Then` if a value of type `Value` can be a `Kind`. */
declare type If<Value, Kind, Then> = [Extract<Value, Kind>] extends [never] ? never : Then

/** For each pattern that matches a tool of `T`, the inputs of the tools that it matches. */
declare type InputsByPattern<T> = {
  [Name in keyof T & string as PatternsOf<Name>]: ToolInput<T[Name]>
}

declare type ItemOf<Value> = Value extends readonly (infer Item)[] ? Item : never

declare type Join<Path extends string, Key extends string> = Path extends '' ? Key : `${Path}.${Key}`

/** A JSON Schema: any draft from 4 to 2020-12, or OpenAPI's. */
export declare type JsonSchema = object & {
  readonly '~standard'?: never
}

/** What a value looks like to a rule. */
declare type Judged<Value> = Value extends Date | URL ? string : Value extends ReadonlySet<infer Item> ? Item[] : Value

/** An Ed25519 key pair. Keep the private key where tokens are minted; sandboxes need only the public one. */
export declare interface KeyPair {
  privateKey: string
  publicKey: string
}

export declare interface KnownOperands<Value> {
  lt: If<Value, number | bigint, number>
  lte: If<Value, number | bigint, number>
  gt: If<Value, number | bigint, number>
  gte: If<Value, number | bigint, number>
  eq: ScalarOf<Value>
  ne: ScalarOf<Value>
  in: If<Value, Scalar, readonly ScalarOf<Value>[]>
  notIn: If<Value, Scalar, readonly ScalarOf<Value>[]>
  startsWith: If<Value, string, string>
  endsWith: If<Value, string, string>
  contains: If<Value, string, string> | ScalarOf<ItemOf<Value>>
  matches: If<Value, string, string>
  minLength: If<Value, string | readonly unknown[] | Uint8Array, number>
  maxLength: If<Value, string | readonly unknown[] | Uint8Array, number>
  pathWithin: If<Value, string, string | readonly string[]>
  urlHost: If<Value, string, string | readonly string[]>
}

/** The sandbox gained a label. Between runs, `runId` is empty. */
declare type LabelEvent = EventHeader &
  LabelOrigin & {
    type: 'label.added'
  }

/** The labels that tools and files bring, by a tool's pattern or by a path. */
export declare type LabelMap<T extends Tools = Tools, Label extends string = string> = string extends keyof T
  ? {
      readonly [source: string]: readonly Label[]
    }
  : {
      readonly [Source in PatternsOf<keyof T & string> | `/${string}` | typeof APPLICATION]?: readonly Label[]
    }

/** A label, and what brought it. */
export declare type LabelOrigin = {
  label: string
} & (
  | {
      source: 'tool'
      tool: string
      callId: string
    }
  | {
      source: 'file'
      path: string
    }
  /** From `addLabel`. */
  | {
      source: 'application'
    }
  /** Gained by another copy of the sandbox, such as one that came after the snapshot that this was restored from. */
  | {
      source: 'copy'
    }
)

/** The language of a script. JavaScript includes TypeScript. */
export declare type Language = 'javascript' | 'shell'

/** A run reached one of its limits. */
export declare interface LimitEvent extends EventHeader {
  type: 'limit.hit'
  code: string
}

/** What a run may use. `Infinity` lifts a limit as far as it can go. See docs/reference/limits.md. */
export declare interface Limits {
  /** Time spent computing, per run. Past it: `CPU_LIMIT`. Default 10,000. */
  cpuMs: number
  /** Time per run, not counting waits for approval. Past it: `TIMEOUT`. Default 120,000. */
  timeoutMs: number
  /** The memory that scripts take. Past it: `MEMORY_LIMIT`, and variables are lost. Default 512 MiB. */
  memoryBytes: number
  /** All files, with their names and entries. Past it: `ENOSPC`. Default 512 MiB. */
  storageBytes: number
  /** Standard output and error together. Past it: `OUTPUT_LIMIT`. Default 16 MiB. */
  maxOutputBytes: number
  /** The result's `output`. Past it: the head and tail, and the name of a file that holds it all. Default 16 KiB. */
  maxContextBytes: number
  /** Calls per run, denied ones included. Past it: `CALL_LIMIT`. Default 10,000. */
  maxToolCalls: number
  /** Calls in flight. Past it they queue. Default 128. */
  maxConcurrentCalls: number
  /** A script, its value, a tool's input or its result. Past it: an error that says so. Default 64 MiB. */
  maxPayloadBytes: number
}

/** Numbers of calls by tool or pattern. */
declare type MaxCallsShorthand<T extends Tools = Tools> = {
  readonly [Pattern in PatternsOf<keyof T & string>]?: number
}

/** How much a store in memory keeps. */
export declare interface MemoryStoreOptions {
  /** The most counters and claims. When it holds that many that are still needed, it denies new ones. 1,000,000. */
  maxEntries?: number
  /** How long a claim, or the counter of a sandbox that lives on only in a snapshot, is kept. 30 days. */
  retentionMs?: number
}

/** The application's own facts about a sandbox or a run, such as `{ userId: 'u1' }`. It must be JSON. */
export declare type Metadata = Readonly<Record<string, unknown>>

/** What a new token grants, and until when. */
export declare interface MintOptions<T extends Tools = Tools> {
  privateKey: string
  capabilities: readonly NoInfer<Capability<T, string>>[]
  /** The labels that tools and files bring, besides those that the sandbox declares. */
  labels?: NoInfer<LabelMap<T>>
  /** A date, or epoch milliseconds. */
  expiresAt: Date | number
}

/** Signs a grant. All who hold the token share its budgets. Give `typeof tools` as `T` to have the rules type-checked. */
export declare function mintToken<T extends Tools = Tools>(options: MintOptions<T>): string

/** Files that are read only when a script asks, as from a bucket or a table. Paths start at the mount, which is `''`. */
export declare interface MountSource {
  /** What is at a path; `undefined` if nothing is. */
  stat(path: string): SourceStats | undefined | PromiseLike<SourceStats | undefined>
  /** The names in a directory. */
  readdir(path: string): readonly string[] | PromiseLike<readonly string[]>
  /** A file's content. */
  readFile(path: string): string | Uint8Array | ArrayBuffer | PromiseLike<string | Uint8Array | ArrayBuffer>
}

declare type NumericPath<Field> = Field extends {
  path: infer Path extends string
  value: infer Value
}
  ? [Operands<Value>['lte']] extends [never]
    ? never
    : Path
  : never

declare type Opaque = Scalar | undefined | bigint | Uint8Array | ((...parameters: never) => unknown)

/** What each operator takes on a field of type `Value`: `never` where it does not apply. */
declare type Operands<Value> = KnownOperands<unknown extends Value ? Anything : Value>

/** The operators that take a value. */
declare type Operator = keyof KnownOperands<unknown>

/** Makes rules on one field. A rule denies if its field is missing or has the wrong type. */
declare class Param<Path extends string> {
  #private
  constructor(path: Path)
  /** A number or BigInt below `bound`. */
  lt(bound: number): Comparison<Path, 'lt', number>
  /** A number or BigInt of at most `bound`. */
  lte(bound: number): Comparison<Path, 'lte', number>
  /** A number or BigInt above `bound`. */
  gt(bound: number): Comparison<Path, 'gt', number>
  /** A number or BigInt of at least `bound`. */
  gte(bound: number): Comparison<Path, 'gte', number>
  /** Exactly `value`. */
  eq<const Value extends Scalar>(value: Value): Comparison<Path, 'eq', NoInfer<Value>>
  /** Of the same type as `value`, but not equal to it. */
  ne<const Value extends Scalar>(value: Value): Comparison<Path, 'ne', NoInfer<Value>>
  /** One of `values`. */
  in<const Value extends Scalar>(values: readonly Value[]): Comparison<Path, 'in', readonly NoInfer<Value>[]>
  /** Of the same type as one of `values`, but none of them. */
  notIn<const Value extends Scalar>(values: readonly Value[]): Comparison<Path, 'notIn', readonly NoInfer<Value>[]>
  /** A string that starts with `prefix`. For paths and URLs, use {@link pathWithin} and {@link urlHost}. */
  startsWith(prefix: string): Comparison<Path, 'startsWith', string>
  /** A string that ends with `suffix`. */
  endsWith(suffix: string): Comparison<Path, 'endsWith', string>
  /** A string with `part` in it, or an array with `part` as an item. */
  contains<const Value extends Scalar>(part: Value): Comparison<Path, 'contains', NoInfer<Value>>
  /** A string in which `expression` finds a match. It runs in linear time, so lookaround and backreferences throw. */
  matches(expression: string | RegExp): Comparison<Path, 'matches', string>
  /** A string of at least this many code points, or an array or bytes of at least this length. */
  minLength(length: number): Comparison<Path, 'minLength', number>
  /** A string of at most this many code points, or an array or bytes of at most this length. */
  maxLength(length: number): Comparison<Path, 'maxLength', number>
  /** A file or URL path that, once normalised, is one of `roots` or lies inside it. */
  pathWithin(roots: string | readonly string[]): Comparison<Path, 'pathWithin', string | readonly string[]>
  /** An http or https URL on one of `hosts`: `example.com`, `*.example.com` or `localhost:8080`. */
  urlHost(hosts: string | readonly string[]): Comparison<Path, 'urlHost', string | readonly string[]>
  /** Present, and not null. */
  exists(): Presence<Path>
  /** Not present at all. */
  absent(): Presence<Path>
  /** An array whose items all pass `rules`. Their paths start from the item, and `param()` is the item itself. */
  every<const Given extends RuleArguments>(...rules: Given): Quantifier<Path, RuleList<Given>>
  /** An array with at least one item that passes all of `rules`. */
  some<const Given extends RuleArguments>(...rules: Given): Quantifier<Path, RuleList<Given>>
}
export type { Param }

/** Starts a rule on the whole input or, inside `every` and `some`, on the item. */
export declare function param(): Param<''>

/** Starts a rule on a field. Dots reach into objects and arrays: `customer.address.country`, `items.0.price`. */
export declare function param<const Path extends string>(path: Path): Param<Path>

/** The patterns that match a name, written with dots or with slashes. */
declare type PatternsOf<Name extends string> = string extends Name
  ? string
  : Name | Wildcards<Segments<Name>, '.'> | Wildcards<Segments<Name>, '/'>

/** A call that waits for a decision. */
export declare interface PendingCall {
  /** Unique across processes, and the same after a restore. */
  id: string
  tool: string
  /** Exactly what the tool will get: its schema has been applied. */
  input: unknown
  /** The sandbox's labels, if it has any, each with the call or file that brought it. */
  labels?: LabelOrigin[]
}

/** The spans of the UTC calendar after which a budget can renew. */
declare const PERIODS: readonly ['hour', 'day', 'month']

/** How conversations outlive their process. */
export declare interface Persistence {
  /** Seals the snapshots. With a key alone, a paused run is kept in LangGraph's checkpoint. */
  key?: string | Uint8Array
  /** Keeps each conversation between its turns. One that has `charge` and `claim` is the default `budgetStore` too. */
  store?: SnapshotStore
  /** Gets a recording for `replay` after each use. It starts where the sandbox was made, or taken from the store. */
  onRecording?: (conversationId: string, recording: Uint8Array) => unknown
  /**
   * How long an unused sandbox stays in memory. With a store the default is 0, and a longer time saves restoring it.
   * Without one the default is for ever, since the conversation's files and variables end with it.
   */
  idleMs?: number
}

/** Where a rule or a budget comes from. */
declare type PolicySource = 'capabilities' | 'shorthand' | 'token' | 'delegate'

/** Decides what rules cannot say. It gets a copy of the input. Throwing, or any other answer, denies the call. */
export declare type Predicate<Input = UntypedInput> = (
  input: Input,
  context: PredicateContext,
) => Decision | PromiseLike<Decision>

/** What a predicate is told about a call. */
export declare interface PredicateContext extends Omit<ToolContext, 'releaseBudget'> {
  /** The tool's name. */
  readonly tool: string
}

/** A rule that a field is there, or is not. */
export declare interface Presence<Path extends string> {
  readonly param: Path
  readonly op: 'exists' | 'absent'
}

declare type Present<S, Properties> =
  | (S extends {
      required: readonly (infer Key)[]
    }
      ? Key
      : never)
  | {
      [Key in keyof Properties]: Properties[Key] extends {
        default: unknown
      }
        ? Key
        : never
    }[keyof Properties]

export declare interface Primitives {
  string: string
  number: number
  integer: number
  boolean: boolean
  null: null
}

/** Limits on all sandboxes together. */
export declare interface ProcessLimits {
  /** How many runs of this thread may go on at once. Others queue, and their timeouts have not started. No default. */
  maxRunning: number
  /**
   * All the memory that the process's sandboxes hold. At this cap idle sandboxes are compressed, and then the run that
   * took the most gets `MEMORY_LIMIT`. Default: half of the container's limit, or else of the machine's memory.
   */
  maxMemoryBytes: number
}

/** What the sandboxes of all this process's threads hold. */
export declare interface ProcessStats {
  /** The cap, or `Infinity`. */
  maxMemoryBytes: number
  /** All that counts against the cap. Files that forks share count once. */
  memoryBytes: number
  /** Every sandbox that has been neither disposed nor collected, the oldest first. */
  sandboxes: SandboxStats[]
}

/** Tells how much memory the sandboxes hold, together and each. */
export declare function processStats(): ProcessStats

/** A rule on the items of an array. The paths of its `rules` start from each item. */
export declare interface Quantifier<Path extends string, Rules> {
  readonly param: Path
  readonly op: 'every' | 'some'
  readonly rules: Rules
}

/**
 * Runs a recording's scripts again, and resolves to what each `run` and `resume` resolved to, byte for byte. No tool is
 * called, no mount is read and no time is waited for. If a script behaves differently, it rejects with
 * `REPLAY_DIVERGED` and names the first event that differs.
 */
export declare function replay(recording: Uint8Array): Promise<RunResult[]>

/** The options of `restoreSandbox`. Tools and grants come from here alone; the rest defaults to the snapshot's. */
export declare type RestoreOptions<T extends Tools = Tools, Label extends string = DefaultLabel<T>> = Omit<
  SandboxOptions<T, Label>,
  'files'
> &
  SnapshotOptions

/** Opens a snapshot, in any process and any later release. The bytes can only narrow what the options grant. */
export declare function restoreSandbox<const T extends Tools = Tools, const Label extends string = DefaultLabel<T>>(
  bytes: Uint8Array,
  options: RestoreOptions<T, Label>,
): Promise<Sandbox<T, Label>>

/** The options of `sandbox.resume`. */
export declare interface ResumeOptions {
  /** Ends the run with `ABORTED`. */
  signal?: AbortSignal
  /** Gets what the script prints, as it prints. If it throws, the run goes on. */
  onOutput?: (text: string, stream: 'stdout' | 'stderr') => void
  /** Told when each call starts, and when it has an outcome. If it throws, the run goes on. */
  onCall?: (call: CallProgress) => void
  /** Handed to every tool that the run calls. Scripts never see it. A pause keeps it, but a snapshot does not. */
  context?: unknown
  /** Plain data that is copied onto each audit event of the run, over the sandbox's. It lasts across pauses. */
  metadata?: Metadata
}

/** A condition on an input of type `Input`. It is plain JSON: `{ param: 'amount', op: 'lte', value: 100 }`. */
export declare type Rule<Input = unknown> = RuleOn<Fields<Input>> | Combination<readonly Rule<Input>[]>

/** Rules given one by one, or as one array. */
declare type RuleArguments = readonly Rule[] | readonly [readonly Rule[]]

declare type RuleList<Given extends RuleArguments> = Given extends readonly [infer List extends readonly Rule[]]
  ? List
  : Given

declare type RuleOn<Field> = Field extends {
  path: infer Path extends string
  value: infer Value
}
  ? | Comparisons<Path, Operands<Value>>
    | Presence<Path>
    | (unknown extends Value
        ? Quantifier<Path, readonly Rule[]>
        : If<Value, readonly unknown[], Quantifier<Path, readonly Rule<ItemOf<Value>>[]>>)
  : never

/** A run ended or paused. */
export declare interface RunEndEvent extends EventHeader {
  type: 'run.end'
  status: RunResult['status']
  code?: RunErrorCode
  stats: RunStats
}

/** A run's failure. */
export declare interface RunError {
  code: RunErrorCode
  message: string
  /** The line in the script as it was written, from 1. */
  line?: number
  /** The column in that line, from 1. */
  column?: number
}

/** Why a run failed. */
export declare type RunErrorCode =
  | 'SYNTAX_ERROR'
  | 'SCRIPT_ERROR'
  | 'EXIT_STATUS'
  | 'CPU_LIMIT'
  | 'TIMEOUT'
  | 'MEMORY_LIMIT'
  | 'OUTPUT_LIMIT'
  | 'CALL_LIMIT'
  | 'STALLED'
  | 'ABORTED'
  | 'STORE_FAILED'
  | CallErrorCode

/** The options of `sandbox.run`. */
export declare interface RunOptions extends ResumeOptions {
  /** Default `'javascript'`. */
  language?: Language
  /** The script's standard input. */
  stdin?: string | Uint8Array
  /** A working directory for this run alone. */
  cwd?: string
  /** Limits for this run alone. */
  limits?: Partial<Limits>
}

/** A run or a resumption was turned away before anything ran. */
export declare interface RunRefusedEvent extends EventHeader {
  type: 'run.refused'
  /** Why, such as `ALREADY_CLAIMED`. */
  code: string
  message: string
  /** On a resumption, the calls that it would have decided. */
  callIds?: string[]
}

/** How a run ended, or where it paused. */
export declare interface RunResult {
  status: 'ok' | 'error' | 'paused'
  /** For the model: what was printed, then the value, then any error and the calls that had taken effect. */
  output: string
  /** What a JavaScript run returned. */
  value: unknown
  stdout: string
  stderr: string
  /** 0 unless the run failed. */
  exitCode: number
  error?: RunError
  /** Every call that the script made, in order. */
  calls: Call[]
  /** The files that the script attached, then the images that it returned. */
  attachments: Attachment[]
  /** On a paused run, the calls to decide with `resume`. */
  pending?: PendingCall[]
  /** Whether `output` holds only the head and tail; it names the file that holds it all. */
  truncated: boolean
  /** Whether variables and functions were lost, because the engine had to be thrown away. Files are never lost. */
  stateReset: boolean
  stats: RunStats
}

/** A run began, or went on after a pause. */
export declare interface RunStartEvent extends EventHeader {
  type: 'run.start'
  language: 'javascript' | 'shell'
  /** The script. */
  code: string
  resumed: boolean
}

/** What a run cost. A resumed run counts from its start. */
export declare interface RunStats {
  /** From start to end, without any wait for approval. */
  durationMs: number
  /** Time spent computing. */
  cpuMs: number
  /** The memory that scripts have taken, over all the sandbox's runs. */
  memoryBytes: number
  /** Bytes that the script read from files, standard input and tools. */
  bytesProcessed: number
  /** The size of `output`. */
  bytesReturned: number
}

/** Runs scripts, one at a time, against a set of tools and its own files. Make one with {@link createSandbox}. */
declare class Sandbox<T extends Tools = Tools, Label extends string = string> {
  #private
  /** The sandbox's files. */
  readonly fs: SandboxFiles
  /** What a restore on another release could not carry over. The next run's output tells the model too. */
  readonly notRestored: readonly string[]
  /** Names this sandbox in audit events. */
  get id(): string
  /** The calls that a paused run waits for, also after a restore. Empty unless the sandbox is paused. */
  get pending(): readonly PendingCall[]
  /** Runs a script, after any run before it. Resolves whatever the script does; rejects only on misuse. */
  run(code: string, options?: RunOptions): Promise<RunResult>
  /**
   * Continues the paused run, and resolves like `run`, with the result of the whole run so far.
   * Calls left undecided pause the run again, and `'abort'` ends it. A pause is continued once, whatever is decided:
   * any later attempt runs nothing, and resolves with `ALREADY_CLAIMED`.
   */
  resume(decisions: ApprovalDecisions | 'abort', options?: ResumeOptions): Promise<RunResult>
  /** The text that tells a model what it can do here. */
  describe(options?: DescribeOptions): string
  /** The mounted files under `folder` that differ from their source, sorted by path. */
  changes(folder: string): Promise<FileChange[]>
  /** The same as {@link changes}, as a patch for `git apply`. It is empty if nothing differs. */
  diff(folder: string): Promise<string>
  /** What the policy would decide about a call. Nothing is spent, and no tool runs. */
  check(name: string, input?: unknown, options?: CheckOptions): Promise<CheckResult>
  /** What is left to spend. */
  budgets(options?: CheckOptions): Promise<Budget[]>
  /** The labels that the sandbox has gained, sorted. Its forks and delegates have the same. */
  labels(): Promise<Label[]>
  /** Adds a label that `labels` declares, such as for what the model has read elsewhere. It applies at once. */
  addLabel(name: Label): Promise<void>
  /** A sub-agent's sandbox: the same tools, its own files, and no more authority than this one. */
  delegate<Known extends Tools = T, const Added extends string = never>(
    options: DelegateOptions<Known, Added, Label>,
  ): Sandbox<T, Label | Added>
  /** The whole sandbox, paused run included, as compressed and encrypted bytes for {@link restoreSandbox}. */
  snapshot(options: SnapshotOptions): Promise<Uint8Array>
  /** A copy with its own files and variables. It shares this sandbox's budgets. */
  fork(): Promise<Sandbox<T, Label>>
  /** All that has happened so far, for `replay`. It needs `record: true`, and is not encrypted. */
  recording(): Promise<Uint8Array>
  /** Aborts any run, and frees the sandbox's memory and files. */
  dispose(): Promise<void>
  [Symbol.asyncDispose](): Promise<void>
}
export type { Sandbox }

/**
 * The sandbox's files, shaped like `node:fs/promises`, with its error codes. A relative path starts at the sandbox's
 * `cwd`. The application may change any path, whatever `writable` says, and may do so while a run is going on.
 */
export declare interface SandboxFiles {
  readFile(
    path: string,
    options?: {
      encoding?: null
    } | null,
  ): Promise<Bytes>
  readFile(
    path: string,
    options:
      | BufferEncoding
      | {
          encoding: BufferEncoding
        },
  ): Promise<string>
  /** Also creates missing parents. If it fails, the old content stays. */
  writeFile(
    path: string,
    data: string | Uint8Array,
    options?:
      | BufferEncoding
      | {
          encoding?: BufferEncoding
        },
  ): Promise<void>
  readdir(
    path: string,
    options?: {
      recursive?: boolean
      withFileTypes?: false
    },
  ): Promise<string[]>
  readdir(
    path: string,
    options: {
      recursive?: boolean
      withFileTypes: true
    },
  ): Promise<FileEntry[]>
  stat(path: string): Promise<FileStats>
  chmod(path: string, mode: number | string): Promise<void>
  mkdir(
    path: string,
    options?: {
      recursive?: boolean
    },
  ): Promise<void>
  rm(
    path: string,
    options?: {
      recursive?: boolean
      force?: boolean
    },
  ): Promise<void>
}

/** The options of `createSandbox`. */
export declare type SandboxOptions<T extends Tools = Tools, Label extends string = DefaultLabel<T>> = GateOptions<
  T,
  Label
> &
  EnvironmentOptions

/** What one sandbox holds. */
export declare interface SandboxStats {
  /** The sandbox's `id`. */
  id: string
  /** A run that waits for a tool or a timer is `running`. */
  state: 'idle' | 'running' | 'paused'
  /** Its scripts' memory, its run's output and calls, its recording and all its files, also those that a fork shares. */
  memoryBytes: number
}

/** Thrown when the API is misused, or given something that it cannot accept. */
export declare class SandkeepError extends Error {
  readonly name = 'SandkeepError'
  /** Stable across releases. */
  readonly code: SandkeepErrorCode
  constructor(code: SandkeepErrorCode, message: string, options?: ErrorOptions)
  /** Like `instanceof`, but also true for an error from another copy of the package. */
  static isInstance(value: unknown): value is SandkeepError
}

/** Why the API refused. A script's own failure is never thrown: it is in the run's result. */
export declare type SandkeepErrorCode =
  | 'INVALID_OPTION'
  | 'INVALID_TOKEN'
  | 'EXPIRED_TOKEN'
  | 'UNTRUSTED_TOKEN'
  | 'REVOKED_TOKEN'
  | 'INVALID_SNAPSHOT'
  | 'INVALID_RECORDING'
  | 'REPLAY_DIVERGED'
  | 'INVALID_STATE'
  | 'STORE_REQUIRED'
  | 'DISPOSED'
  | 'STORE_FAILED'
  | 'CONVERSATION_BUSY'
  | 'UNSUPPORTED_PLATFORM'
  | 'INTERNAL'

/** A value that a rule can compare for equality. */
declare type Scalar = string | number | boolean | null

declare type ScalarOf<Value> = unknown extends Value ? Scalar : Extract<Value, Scalar>

/** Either kind of schema. */
export declare type Schema = StandardSchema | JsonSchema

/** One reason why a Standard Schema refused a value. */
export declare interface SchemaIssue {
  readonly message: string
  readonly path?:
    | ReadonlyArray<
        | PropertyKey
        | {
            readonly key: PropertyKey
          }
      >
    | undefined
}

/** What a Standard Schema gives for a valid value. */
export declare type SchemaOutput<S extends StandardSchema> = NonNullable<S['~standard']['types']>['output']

declare type Segments<Name extends string> = Name extends `${infer Head}/${infer Tail}`
  ? [...Segments<Head>, ...Segments<Tail>]
  : Name extends `${infer Head}.${infer Tail}`
    ? [Head, ...Segments<Tail>]
    : [Name]

/** Sets limits on all sandboxes together. `Infinity` lifts one. */
export declare function setProcessLimits(limits: Partial<ProcessLimits>): void

/** Shares a capability's `maxCalls` and `maxTotal` among all sandboxes with the same key and store. */
export declare interface SharedBudget {
  /** Whose budget it is: a string, or a function of the run's `context`. One that gives no string denies the call. */
  readonly key: string | ((context: UntypedInput) => string | null | undefined)
  /** When it renews. By default it never does. */
  readonly per?: BudgetPeriod
}

/** The options of the file, Redis and PostgreSQL stores. */
export declare interface SharedStoreOptions {
  /** How long claims, and counters with no expiry of their own, are kept after their last use. By default, for ever. */
  retentionMs?: number
  /** How long to wait for the store before giving up. 5,000 by default, and 1,000 more for each megabyte moved. */
  timeoutMs?: number
}

declare type Shorthand<Table extends Record<Operator, unknown>> =
  | Table['eq']
  | Table['in']
  | ([Table['lte']] extends [never] ? never : Bound)
  | (Table['eq'] extends infer Text ? (Text extends string ? `${'==' | '!='}${Text}` : never) : never)
  | {
      readonly [Op in Operator]?: Table[Op]
    }

declare type ShorthandsByPattern<Inputs> = {
  readonly [Pattern in keyof Inputs]?: FieldShorthands<Inputs[Pattern]>
}

/** The key of a snapshot: at least 32 bytes or characters, kept secret. */
export declare interface SnapshotOptions {
  key: string | Uint8Array
}

/** Where conversations are kept between turns. A `Map` will do for one process. */
export declare interface SnapshotStore {
  get(id: string): Uint8Array | null | undefined | PromiseLike<Uint8Array | null | undefined>
  set(id: string, snapshot: Uint8Array): unknown
  delete(id: string): unknown
}

/** What a {@link MountSource} says of a path. */
export declare interface SourceStats {
  type: 'file' | 'directory'
  /** A file's length in bytes. */
  size?: number
}

declare type Spelled<Parts, Separator extends string> = Parts extends [infer Head extends string, ...infer Tail]
  ? `${Head}${Then<Spelled<Tail, Separator>, Separator>}`
  : ''

/** A schema from zod, valibot, arktype or any other library that follows https://standardschema.dev. */
export declare interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly version: 1
    readonly vendor: string
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>
    readonly types?:
      | {
          readonly input: unknown
          readonly output: Output
        }
      | undefined
  }
}

/** One of sandkeep's own stores. It serves as a `budgetStore`, and as the `store` of conversations. */
export declare interface Store extends BudgetStore, SnapshotStore {
  get(id: string): Promise<Uint8Array | undefined>
  set(id: string, snapshot: Uint8Array): Promise<void>
  delete(id: string): Promise<void>
}

declare type Then<Rest extends string, Separator extends string> = Rest extends '' ? '' : `${Separator}${Rest}`

/** Lists a recording's runs, calls and decisions in order, without running anything. */
export declare function timeline(recording: Uint8Array): Promise<TimelineEvent[]>

/** One thing that happened in a recording. `call` numbers a run's requests, and links a call with what became of it. */
export declare type TimelineEvent =
  | {
      type: 'run'
      language: Language
      code: string
    }
  | {
      type: 'call' | 'ask'
      call: number
      tool: string
      input: unknown
    }
  | {
      type: 'result'
      call: number
      tool: string
      value: unknown
    }
  | {
      type: 'error'
      call: number
      tool: string
      error: {
        code: CallErrorCode
        message: string
      }
    }
  | {
      type: 'pause'
    }
  | {
      type: 'resume'
      decisions: {
        id: string
        approved: boolean
      }[]
    }
  | {
      type: 'end'
      code: RunErrorCode | null
      exitCode: number
    }

/**
 * The ids of a token and of those that it was attenuated from, its own last. Revoking one revokes every token made
 * from it. This does not verify the token.
 */
export declare function tokenIds(token: string): string[]

/** A function that scripts can call, with what describes and guards it. */
export declare interface Tool<Input = UntypedInput, Output = unknown> {
  /** Tells the model what the tool does. */
  description?: string
  /** Checks, and may transform, each input before any rule sees it. */
  inputSchema?: Schema
  /** Tells the model what comes back. Results are not checked against it. */
  outputSchema?: Schema
  /** Whether a call needs approval, whatever the capabilities say. A function that throws denies the call. */
  needsApproval?: boolean | ToolFunction<Input, boolean>
  execute: ToolFunction<Input, Output>
}

/** Defines a tool whose input has the type that its Standard Schema gives. */
export declare function tool<S extends StandardSchema, Output>(
  definition: Tool<SchemaOutput<S>, Output> & {
    inputSchema: S
  },
): Tool<SchemaOutput<S>, Output>

/** Defines a tool whose input has the type of `execute`'s parameter, or else of its literal JSON Schema. */
export declare function tool<const S extends JsonSchema, Output, Input = FromJsonSchema<S, UntypedInput>>(
  definition: Omit<Tool<Input, Output>, 'inputSchema'> & {
    inputSchema?: S
  },
): Tool<Input, Output>

/** What a tool is told about its call. */
export declare interface ToolContext {
  /** Unique across processes and stable across a restore, so it serves as an idempotency key. */
  readonly callId: string
  /** The run that made the call. */
  readonly runId: string
  /** Fires when the run ends. */
  readonly signal: AbortSignal
  /** The `context` option of the run. */
  readonly context: unknown
  /** The files of the sandbox that made the call. A tool may change any path, whatever `writable` says. */
  readonly fs: SandboxFiles
  /** Vouches that nothing happened. If the tool then throws, its budgets get back what the call cost. */
  readonly releaseBudget: () => void
}

/** A tool that is only a function. */
export declare type ToolFunction<Input = UntypedInput, Output = unknown> = (
  input: Input,
  context: ToolContext,
) => Output | PromiseLike<Output>

/** Serves the granted names that `tools` lacks. `name` is as the script wrote it. */
export declare type ToolHandler = (name: string, input: UntypedInput, context: ToolContext) => unknown

/** The input that a tool receives, which is what its rules judge. */
export declare type ToolInput<T> = T extends {
  inputSchema: infer S extends StandardSchema
}
  ? SchemaOutput<S>
  : T extends {
        execute: (input: infer Input, context: never) => unknown
      }
    ? Input
    : T extends (input: infer Input, context: never) => unknown
      ? Input
      : unknown

/** Tools by name. `.` and `/` separate the segments of a name. */
export declare type Tools = Readonly<Record<string, Tool | ToolFunction>>

/** The input of a tool that has neither a schema nor an annotation. */
declare type UntypedInput = any

declare type Validation<Output> =
  | {
      readonly value: Output
      readonly issues?: undefined
    }
  | {
      readonly issues: ReadonlyArray<SchemaIssue>
    }

/** Whether a log is whole. `line` counts from 1. It has `gaps` if those are all that is wrong with it. */
export declare type Verification =
  | {
      valid: true
      lines: number
      head: string
    }
  | {
      valid: false
      line: number
      reason: string
      gaps?: Gap[]
    }

/** Checks that no line of a log was changed, added, moved, taken out or lost. Rejects if the file cannot be read. */
export declare function verifyAuditLog(path: string, options?: VerifyOptions): Promise<Verification>

/** What a log is checked against. */
export declare interface VerifyOptions {
  /** The key that it was written with. */
  key?: string | Uint8Array
  /** A `head` that the log once had. It must still have that line. */
  head?: string
  /** For a log that was rotated: the last hash of the file before it. */
  previous?: string
}

declare type Wildcards<Parts, Separator extends string> =
  | `**${Then<Endings<Parts, Separator>, Separator>}`
  | (Parts extends [infer Head extends string, ...infer Tail]
      ? `${Head | '*'}${Then<Wildcards<Tail, Separator>, Separator>}`
      : '')

export {}
