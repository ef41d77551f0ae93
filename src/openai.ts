// OpenAI's function definitions and its Agents SDK. Their tools are plain objects, so nothing of them is imported.

export type { SandboxSource, SandboxToolOptions } from './adapters/code-tool'
export type { CodeInput } from './adapters/definition'
export type { Handlers } from './adapters/imported'
export * from './adapters/openai/from-mcp-server'
export * from './adapters/openai/from-tools'
export * from './adapters/openai/sandbox-tool'
export {
  toChatMessages,
  toFunctionCallOutput,
  type ChatMessage,
  type FunctionCallOutput,
} from './adapters/openai/content'
