// Agents SDK tools and OpenAI's function definitions as ours.

import type { Schema } from '../../schema/types'
import type { Tool, ToolContext } from '../../tool'
import { areBlocks, fromBlocks } from '../blocks'
import {
  byName,
  cannotImport,
  checkAndParse,
  checkUsable,
  handlerOf,
  issuesOf,
  standardSchema,
  toExecute,
  type Handlers,
} from '../imported'
import { toJsonInput } from '../json-input'
import { unwrap } from '../results'
import { activeAgents } from './active-agents'
import { findParser, fixedApproval, invokeTool, type AgentsTool, type Parser } from './agents-tool'
import { withNulls, withOptionalFields } from './strict-schema'

/** What is used of an Agents SDK tool, or of a function definition in either API's form. */
interface OpenAiTool {
  type?: string
  name?: string
  description?: string | null
  parameters?: object | null
  outputSchema?: object
  strict?: boolean | null
  function?: OpenAiTool
  invoke?: AgentsTool['invoke']
  needsApproval?(runContext: never, input: never, callId: string): Promise<boolean>
  isEnabled?(runContext: never, agent: never): Promise<boolean>
  inputGuardrails?: readonly unknown[]
  outputGuardrails?: readonly unknown[]
  customDataExtractor?: unknown
}

/** The source of the extractor that the SDK gives each tool of an MCP server. Nothing else marks such a tool. */
const MCP_EXTRACTOR = /\.callId\b[^]*\.customDataExtractor\b/

/** Whether an SDK made it that is too old to show what its schema makes of an input. Later ones set the extractor. */
function isFromOldSdk(tool: OpenAiTool): boolean {
  return /\w\.isEnabled\b/.test(String(tool.isEnabled)) && !('customDataExtractor' in tool)
}

const runContextOf = ({ context }: ToolContext): never => (context ?? {}) as never

/** The schema that gives what the tool's `execute` will get, which is what rules and approvals must judge. */
function inputSchemaOf({ parameters, strict }: OpenAiTool, parserOf: () => Promise<Parser | undefined>): Schema {
  const jsonSchema = strict && parameters ? withOptionalFields(parameters) : (parameters ?? {})
  // The SDK leaves some defaults out of the JSON Schema, so only the tool's own schema knows which fields it needs.
  const withNoneRequired = withOptionalFields(jsonSchema, true)
  return standardSchema(async (given) => {
    let input: unknown
    try {
      input = JSON.parse(JSON.stringify(toJsonInput(given ?? {}, 'refuse')))
    } catch (error) {
      return { issues: issuesOf(error as Error) }
    }
    const parser = await parserOf()
    const parse = (value: unknown): unknown => (parser ? parser.parse(JSON.stringify(value)) : value)
    return checkAndParse(
      parser?.validates ? withNoneRequired : jsonSchema,
      strict ? withNulls(input, parameters) : input,
      parse,
    )
  }, jsonSchema)
}

function approvalOf({ needsApproval }: OpenAiTool): Tool['needsApproval'] {
  if (!needsApproval) return undefined
  return (
    fixedApproval(needsApproval) ??
    (async (input, context) => Boolean(await needsApproval(runContextOf(context), input as never, context.callId)))
  )
}

async function refuseIfDisabled({ name, isEnabled }: OpenAiTool, context: ToolContext): Promise<void> {
  if (!isEnabled) return
  for (const agent of activeAgents(context.context)) {
    if (!(await isEnabled(runContextOf(context), agent as never))) throw new Error(`${name} is not enabled.`)
  }
}

function importAgentsTool(tool: OpenAiTool & AgentsTool): Tool {
  if (tool.inputGuardrails?.length || tool.outputGuardrails?.length) {
    throw cannotImport(tool.name, 'a call from a script would skip its guardrails. Say the same with capabilities')
  }
  if (isFromOldSdk(tool)) {
    throw cannotImport(
      tool.name,
      'its schema could change an input after the rules had judged it. Use @openai/agents 0.19 or later',
    )
  }
  if (MCP_EXTRACTOR.test(String(tool.customDataExtractor))) {
    const fix = 'Use `await fromMcpServer(server)`, from sandkeep/openai, in place of getAllMcpTools'
    throw cannotImport(
      tool.name,
      `the SDK drops its server's isError, so a failed call would pass for a success. ${fix}`,
    )
  }
  if (tool.parameters) checkUsable(tool.name, tool.parameters)
  let parser: Promise<Parser | undefined> | undefined
  const parserOf = (): Promise<Parser | undefined> => (parser ??= findParser(tool))
  return {
    description: tool.description ?? undefined,
    inputSchema: inputSchemaOf(tool, parserOf),
    outputSchema: tool.outputSchema,
    needsApproval: approvalOf(tool),
    execute: toExecute(async (input, context) => {
      await refuseIfDisabled(tool, context)
      const result = await invokeTool(tool, await parserOf(), input, context)
      return !tool.outputSchema && areBlocks(result) ? fromBlocks([result].flat()) : unwrap(result)
    }),
  }
}

/** Agents SDK tools, or function definitions with their `handlers`, as ours. `needsApproval` and `isEnabled` are kept. */
export function fromTools(tools: readonly object[], handlers: Handlers = {}): Record<string, Tool> {
  return byName(
    (tools as OpenAiTool[]).map((given) => {
      const tool = given.function ?? given
      const { name, description, parameters } = tool
      if (!name || (given.type ?? 'function') !== 'function')
        throw cannotImport(name ?? `a ${given.type} tool`, 'it is not a function tool')
      if (tool.invoke) return [name, importAgentsTool(tool as OpenAiTool & AgentsTool)]
      return [
        name,
        {
          description: description ?? undefined,
          inputSchema: parameters ?? undefined,
          execute: handlerOf(name, handlers),
        },
      ]
    }),
  )
}
