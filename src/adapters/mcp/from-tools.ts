// The tools of an MCP client as ours.

import { isDeepStrictEqual } from 'node:util'
import type { Tool } from '../../tool'
import { importDefinitions, type McpImportOptions, type McpToolDefinition } from './definitions'

export type { McpImportOptions, McpToolDefinition }

/** What is used of a connected MCP client. */
export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: McpToolDefinition[]; nextCursor?: string | undefined }>
  callTool(...args: never[]): Promise<unknown>
}

/** The run's own timeout ends a call, through its signal, so the client's default of a minute is lifted. */
const NO_TIMEOUT_MS = 2 ** 31 - 1

/** A server may give a new cursor for ever. */
const MAX_PAGES = 10_000

/** Lists every page. Some proxies ignore the cursor and send a page again, so a tool that is repeated counts once. */
async function listAll(client: McpClient): Promise<McpToolDefinition[]> {
  const definitions: McpToolDefinition[] = []
  const seen = new Map<string, McpToolDefinition>()
  const cursors = new Set<string | undefined>()
  for (let cursor: string | undefined; !cursors.has(cursor);) {
    if (cursors.add(cursor).size > MAX_PAGES) throw new Error(`The server's list of tools has over ${MAX_PAGES} pages.`)
    const page = await client.listTools(cursor === undefined ? undefined : { cursor })
    for (const definition of page.tools) {
      if (!isDeepStrictEqual(seen.get(definition.name), definition)) definitions.push(definition)
      seen.set(definition.name, definition)
    }
    cursor = page.nextCursor ?? undefined
  }
  return definitions
}

/** The tools of a connected MCP client as ours. Results are unwrapped, JSON text is parsed, and an error result throws. */
export async function fromTools(client: McpClient, options: McpImportOptions = {}): Promise<Record<string, Tool>> {
  // Major 1 takes a result schema before the options. That has a default, so only major 2 declares two parameters.
  const skipped = client.callTool.length === 2 ? [] : [undefined]
  return importDefinitions(
    await listAll(client),
    (name, input, { signal }) =>
      client.callTool(...([{ name, arguments: input }, ...skipped, { signal, timeout: NO_TIMEOUT_MS }] as never[])),
    options,
  )
}
