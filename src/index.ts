export { createConversations, type Conversations, type Persistence } from './conversations/conversations'
export { SandkeepError, type SandkeepErrorCode } from './errors'
export type { FileChange, FileEntry, FileStats, FileType, SandboxFiles } from './files'
export { DEFAULT_LIMITS, type Limits } from './limits'
export type {
  DelegateOptions,
  EnvironmentOptions,
  FileWithMode,
  RestoreOptions,
  SandboxOptions,
  SnapshotOptions,
} from './options'
export { processStats, setProcessLimits } from './process-limits'
export type { ProcessLimits, ProcessStats, SandboxStats } from './process-limits'
export { replay, timeline, type TimelineEvent } from './replay'
export type {
  Attachment,
  Bytes,
  Call,
  CallErrorCode,
  PendingCall,
  RunError,
  RunErrorCode,
  RunResult,
  RunStats,
} from './result'
export type { CallProgress, Language, ResumeOptions, RunOptions } from './run'
export { createSandbox } from './create'
export { restoreSandbox } from './restore'
export type { Sandbox } from './sandbox'
export type { MountSource, SourceStats } from './sources'
export { tool, type Tool, type ToolContext, type ToolFunction, type ToolHandler, type ToolInput } from './tool'
export type { JsonSchema, Schema, SchemaIssue, SchemaOutput, StandardSchema } from './schema/types'
export type { ApprovalDecision, ApprovalDecisions, DetailedDecision } from './gate/decision'
export type { CheckOptions, CheckResult } from './gate/gate'
export type { ApprovalContext, Approver, Tools } from './gate/options'
export type { DescribeOptions } from './describe/describe'
export { allOf, anyOf, param, type Param } from './policy/param'
export type { Rule } from './policy/rule-types'
export type {
  Capability,
  Decision,
  DefaultLabel,
  LabelMap,
  Predicate,
  PredicateContext,
} from './policy/capability-types'
export type { BudgetCharge, BudgetReceipt, BudgetStore } from './stores/budget-store'
export type { BudgetPeriod, SharedBudget } from './policy/keyed'
export type { LabelOrigin } from './policy/labels'
export type { Budget } from './policy/ledger'
export { createMemoryStore, type MemoryStoreOptions } from './stores/memory'
export { createFileStore } from './stores/file'
export type { SharedStoreOptions } from './stores/shared'
export type { SnapshotStore, Store } from './stores/store'
export { attenuateToken, generateKeyPair, mintToken, tokenIds } from './policy/token'
export type { AttenuateOptions, KeyPair, MintOptions } from './policy/token'
export type { AuditEvent, AuditListener } from './audit/events'
export type { Metadata } from './audit/metadata'
export { createAuditLog, type AuditLog, type AuditLogOptions } from './audit/log'
export { verifyAuditLog, type Gap, type Verification, type VerifyOptions } from './audit/verify'
