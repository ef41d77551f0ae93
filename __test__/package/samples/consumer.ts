// Compiled as a library, so whatever is exported here must have a type that a declaration can name.
import { allOf, createSandbox, param, SandkeepError, tool, type RunResult, type Sandbox } from 'sandkeep'
import * as ai from 'sandkeep/ai'
import * as anthropic from 'sandkeep/anthropic'
import * as openai from 'sandkeep/openai'
import { createRedisStore } from 'sandkeep/redis'

export const refund = tool({
  inputSchema: { type: 'object', properties: { cents: { type: 'integer' } }, required: ['cents'] },
  execute: ({ cents }) => cents.toFixed(),
})
export const small = allOf(param('cents').gt(0), param('cents').lte(5000))
export const sandbox = createSandbox({ tools: { refund }, capabilities: [{ pattern: 'refund', constraints: [small] }] })
export const adapters = [ai.sandboxTool(sandbox), anthropic.sandboxTool(sandbox), openai.sandboxTool(sandbox)]
export const result: Promise<RunResult> = sandbox.run('return 1')
export const isOurs = (error: unknown) => error instanceof SandkeepError
export const store = createRedisStore
export const dispose = (any: Sandbox) => any[Symbol.asyncDispose]()

// @ts-expect-error There is no such language.
void sandbox.run('', { language: 'python' })
// @ts-expect-error An adapter's types are the real ones, and not `any`.
ai.sandboxTool(42)
