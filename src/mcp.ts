// The Model Context Protocol's SDK, majors 1 and 2.

export type { SandboxSource, SandboxToolOptions } from './adapters/code-tool'
export type { CodeInput } from './adapters/definition'
export * from './adapters/mcp/from-tools'
export * from './adapters/mcp/sandbox-tool'
