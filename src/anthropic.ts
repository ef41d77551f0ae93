// Anthropic's SDK. Its tools are plain objects, so nothing of it is imported.

export type { SandboxSource, SandboxToolOptions } from './adapters/code-tool'
export type { CodeInput } from './adapters/definition'
export type { Handlers } from './adapters/imported'
export * from './adapters/anthropic/from-tools'
export * from './adapters/anthropic/sandbox-tool'
