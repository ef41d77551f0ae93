// The tools of an MCP client as ours.

import { checkKeys } from '../../core'
import type { Tool } from '../../tool'
import { byName, fromMcpResult, type McpResult } from '../imported'

/** A tool as an MCP server lists it. */
export interface McpToolDefinition {
  name: string
  description?: string | undefined
  inputSchema: object
  outputSchema?: object | undefined
  annotations?: { readOnlyHint?: boolean | undefined; destructiveHint?: boolean | undefined } | undefined
}

/** What is used of a connected MCP client. */
export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: McpToolDefinition[]; nextCursor?: string | undefined }>
  callTool(...args: never[]): Promise<unknown>
}

/** The options of {@link fromTools}. */
export interface McpImportOptions {
  /** A namespace: with `github`, the tool `search` becomes `github.search`. */
  prefix?: string
  /** Which tools need approval. By default, those whose server says `destructiveHint: true`. */
  needsApproval?: (definition: McpToolDefinition) => boolean
}

/** The run's own timeout ends a call, through its signal, so the client's default of a minute is lifted. */
const NO_TIMEOUT_MS = 2 ** 31 - 1

async function listAll(client: McpClient): Promise<McpToolDefinition[]> {
  const definitions = []
  const cursors = new Set<string | undefined>()
  for (let cursor: string | undefined; !cursors.has(cursor);) {
    cursors.add(cursor)
    const page = await client.listTools(cursor === undefined ? undefined : { cursor })
    definitions.push(...page.tools)
    cursor = page.nextCursor
  }
  return definitions
}

/** The tools of a connected MCP client as ours. Results are unwrapped, JSON text is parsed, and an error result throws. */
export async function fromTools(client: McpClient, options: McpImportOptions = {}): Promise<Record<string, Tool>> {
  checkKeys(options, ['prefix', 'needsApproval'], 'the options of fromTools')
  const {
    prefix,
    needsApproval = ({ annotations }) => annotations?.destructiveHint === true && !annotations.readOnlyHint,
  } = options
  // Major 1 takes a result schema before the options. That has a default, so only major 2 declares two parameters.
  const skipped = client.callTool.length === 2 ? [] : [undefined]
  const importTool = (definition: McpToolDefinition): Tool => ({
    description: definition.description,
    inputSchema: definition.inputSchema,
    outputSchema: definition.outputSchema,
    needsApproval: needsApproval(definition),
    async execute(input, { signal }) {
      const args = [{ name: definition.name, arguments: input }, ...skipped, { signal, timeout: NO_TIMEOUT_MS }]
      return fromMcpResult((await client.callTool(...(args as never[]))) as McpResult)
    },
  })
  const definitions = await listAll(client)
  return byName(definitions.map((each) => [prefix ? `${prefix}.${each.name}` : each.name, importTool(each)]))
}
