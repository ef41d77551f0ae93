// LangChain.js and LangGraph.

export type { SandboxSource, SandboxToolOptions } from './adapters/code-tool'
export type { CodeInput } from './adapters/definition'
export * from './adapters/langchain/from-tools'
export * from './adapters/langchain/sandbox-tool'
export type { ApprovalResponse, ReviewDecision } from './adapters/langchain/answers'
export type { ApprovalRequest } from './adapters/langchain/graph-run'
