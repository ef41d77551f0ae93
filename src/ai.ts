// The Vercel AI SDK, majors 6 and 7. Its tools are plain objects, so nothing of it is imported.

export type { SandboxSource, SandboxToolOptions } from './adapters/code-tool'
export type { CodeInput } from './adapters/definition'
export * from './adapters/ai/from-tools'
export * from './adapters/ai/sandbox-tool'
