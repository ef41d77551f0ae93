// The file that lists the servers, in the form that MCP clients keep.

import { readJson, UsageError } from '../setup'

/** One entry of `mcpServers`. */
export interface ServerConfig {
  type?: string
  command?: string
  args?: string[]
  env?: Record<string, string>
  cwd?: string
  url?: string
  headers?: Record<string, string>
  disabled?: boolean
}

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`, perhaps escaped by a second `$`. */
const VARIABLE = /\$(\$?)\{(?:(\w+):(?!-))?([A-Za-z_][\w-]*)(?::-([^}]*))?\}/g

/** Fills in environment variables, in every string of a value. `where` names the value in an error. */
function expand<T>(value: T, where: string): T {
  const fill = (whole: string, escape: string, source: string | undefined, name: string, fallback?: string): string => {
    if (escape) return whole.slice(1)
    if ((source ?? 'env') !== 'env')
      throw new UsageError(`${where} uses ${whole}. Only environment variables can be filled in.`)
    const variable = Object.hasOwn(process.env, name) ? process.env[name] : undefined
    const text = variable || (fallback ?? variable)
    if (text !== undefined) return text
    throw new UsageError(`${where} uses ${whole}, but ${name} is not set. To mean that text itself, write $${whole}.`)
  }
  if (typeof value === 'string') return value.replace(VARIABLE, fill) as T
  if (Array.isArray(value)) return value.map((item: unknown) => expand(item, where)) as T
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, where)])) as T
}

/** The servers that are not disabled, by name. */
export async function readServers(path: string | undefined): Promise<[string, ServerConfig][]> {
  if (path === undefined) return []
  const { mcpServers } = Object(await readJson(path)) as { mcpServers?: Record<string, ServerConfig | null> }
  if (typeof mcpServers !== 'object' || mcpServers === null) throw new UsageError(`${path} has no "mcpServers" object.`)
  return Object.entries(mcpServers)
    .filter(([, server]) => !server?.disabled)
    .map(([name, server]) => {
      const { type, command, args, env, cwd, url, headers } = server ?? {}
      return [name, expand({ type, command, args, env, cwd, url, headers }, `The server "${name}" in ${path}`)]
    })
}
