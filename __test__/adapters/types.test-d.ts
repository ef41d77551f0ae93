import type { BetaRunnableTool } from '@anthropic-ai/sdk/lib/tools/BetaRunnableTool'
import { tool as langchainTool } from '@langchain/core/tools'
import type { Client } from '@modelcontextprotocol/sdk/client/index.js'
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { Agent, type MCPServer } from '@openai/agents'
import { generateText, tool, type ToolSet } from 'ai'
import type { ToolSet as ToolSet6 } from 'ai6'
import { createAgent } from 'langchain'
import type OpenAI from 'openai'
import { createSandbox, type RunResult } from 'sandkeep'
import * as ai from 'sandkeep/ai'
import * as anthropic from 'sandkeep/anthropic'
import * as langchain from 'sandkeep/langchain'
import * as mcp from 'sandkeep/mcp'
import * as openai from 'sandkeep/openai'
import { assertType, test } from 'vitest'
import { z } from 'zod'

const schema = z.object({ cents: z.number() })
const sandbox = createSandbox({ tools: { pay: ({ cents }: { cents: number }) => cents } })

test('each framework accepts the code tool', () => {
  assertType<ToolSet>({ run_code: ai.sandboxTool(sandbox) })
  assertType<ToolSet6>({ run_code: ai.sandboxTool(sandbox) })
  assertType<BetaRunnableTool>(anthropic.sandboxTool(sandbox))
  assertType<object>(createAgent({ model: 'any', tools: [langchain.sandboxTool(sandbox)] }))
  assertType<object>(new Agent({ name: 'any', tools: [openai.sandboxTool(sandbox)] }))
  mcp.sandboxTool(sandbox).register({} as McpServer)
  void mcp.fromTools({} as Client)
})

test("OpenAI's APIs accept the answers that are made of a result", () => {
  assertType<OpenAI.Responses.ResponseInputItem>(openai.toFunctionCallOutput('a', {} as RunResult))
  assertType<OpenAI.ChatCompletionMessageParam[]>(openai.toChatMessages({ a: {} as RunResult }))
  void openai.fromMcpServer({} as MCPServer)
})

test('the code tool takes a listener that returns a value, and a context that it declares', () => {
  const results: RunResult[] = []
  const codeTool = ai.sandboxTool(sandbox, { onResult: (result) => results.push(result) })
  const tools = { run_code: { ...codeTool, contextSchema: z.object({ userId: z.string() }) } }
  void generateText({ model: 'any', prompt: '', tools, toolsContext: { run_code: { userId: 'ann' } } })
  // @ts-expect-error: the context is missing
  void generateText({ model: 'any', prompt: '', tools })
})

test('imported tools keep their types for the rules', () => {
  const fromAi = ai.fromTools({
    pay: tool({
      inputSchema: schema,
      execute: async () => 1,
      toModelOutput: ({ output }) => ({ type: 'json', value: output }),
    }),
  })
  createSandbox({ tools: fromAi, constraints: { pay: { cents: '<=5' } } })
  // @ts-expect-error: there is no such field
  createSandbox({ tools: fromAi, constraints: { pay: { cent: '<=5' } } })

  const fromLangchain = langchain.fromTools([langchainTool(() => 1, { name: 'pay', schema })])
  createSandbox({ tools: fromLangchain, constraints: { pay: { cents: '<=5' } } })
  // @ts-expect-error: there is no such field
  createSandbox({ tools: fromLangchain, constraints: { pay: { cent: '<=5' } } })
  // @ts-expect-error: there is no such tool
  createSandbox({ tools: fromLangchain, maxCalls: { pa: 1 } })
})
