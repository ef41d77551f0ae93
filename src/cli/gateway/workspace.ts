// The gateway's sandbox, kept in step with the tools that its servers offer.

import { randomBytes } from 'node:crypto'
import { byName } from '../../adapters/imported'
import { createSandbox, restoreSandbox, type Sandbox, type SandboxOptions, type Tool } from '../../core'
import { fromTools, sandboxTool, type McpSandboxTool } from '../../mcp'
import { UsageError } from '../setup'
import type { ServerConfig } from './config'
import { Upstream } from './upstream'

/** Changes come in bursts. A script does not wait for this. */
const REFRESH_DELAY_MS = 200

type ToolsByName = Record<string, Tool>

/** All that a list of tools says, to tell whether it has changed. */
const fingerprint = (tools: ToolsByName | undefined): string => JSON.stringify(tools)

/** Stands in for a tool that has gone, where the policy still names it. */
function withdrawn(name: string): Tool {
  return {
    description: 'No longer offered.',
    execute: () => Promise.reject(new Error(`The server no longer offers ${name}.`)),
  }
}

/** One sandbox over the tools of several servers. When those change, it keeps its files, variables and budgets. */
export class Workspace {
  /** Told when the code tool's description has changed. */
  onChange: ((description: string) => void) | undefined

  readonly #options: SandboxOptions
  readonly #upstreams: Upstream[]
  readonly #stale = new Set<Upstream>()
  #offered = new Map<Upstream, ToolsByName>()
  #tools: ToolsByName = {}
  #sandbox!: Sandbox
  #codeTool!: McpSandboxTool
  #turns: Promise<unknown> = Promise.resolve()
  #timer: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(servers: readonly [string, ServerConfig][], options: SandboxOptions) {
    this.#options = options
    this.#upstreams = servers.map(([name, config]) => {
      const upstream: Upstream = new Upstream(name, config, () => this.#markStale(upstream))
      return upstream
    })
  }

  /** Connects to every server, and resolves to the code tool as it is at first. */
  open(): Promise<McpSandboxTool> {
    const list = async (upstream: Upstream): Promise<[Upstream, ToolsByName]> => {
      try {
        return [upstream, await fromTools(upstream, { prefix: upstream.name })]
      } catch (error) {
        throw new UsageError(`The MCP server "${upstream.name}" cannot be used: ${(error as Error).message}`)
      }
    }
    return this.#inTurn(async () => {
      this.#offered = new Map(await Promise.all(this.#upstreams.map(list)))
      const tools = this.#gather(this.#offered)
      this.#adopt(createSandbox({ ...this.#options, tools }), tools)
      return this.#codeTool
    })
  }

  /** Runs a script, with the tools that the servers offer by then. */
  readonly run: McpSandboxTool['handler'] = (input, context) =>
    this.#inTurn(async () => {
      await this.#refresh()
      return this.#codeTool.handler(input, context)
    })

  /** Ends the connections to the servers. */
  async close(): Promise<void> {
    this.#isClosed = true
    clearTimeout(this.#timer)
    await Promise.all(this.#upstreams.map((upstream) => upstream.close()))
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turns.then(work)
    this.#turns = result.catch(() => {})
    return result
  }

  #markStale(upstream: Upstream): void {
    this.#stale.add(upstream)
    this.#timer ??= setTimeout(() => {
      void this.#inTurn(() => {
        this.#timer = undefined
        return this.#refresh()
      })
    }, REFRESH_DELAY_MS)
  }

  #gather(offered: ReadonlyMap<Upstream, ToolsByName>): ToolsByName {
    const lists = [(this.#options.tools ?? {}) as ToolsByName, ...offered.values()]
    return byName(lists.flatMap((tools) => Object.entries(tools)))
  }

  #adopt(sandbox: Sandbox, tools: ToolsByName): void {
    this.#codeTool = sandboxTool(sandbox)
    this.#sandbox = sandbox
    this.#tools = tools
  }

  /** Never rejects: a server whose new list cannot be used keeps its old one. */
  async #refresh(): Promise<void> {
    const stale = [...this.#stale]
    this.#stale.clear()
    for (const upstream of stale) {
      try {
        const tools = await fromTools(upstream, { prefix: upstream.name })
        if (fingerprint(tools) === fingerprint(this.#offered.get(upstream))) continue
        const offered = new Map(this.#offered).set(upstream, tools)
        await this.#replaceTools(this.#gather(offered))
        this.#offered = offered
      } catch (error) {
        if (this.#isClosed) return
        console.error(
          `sandkeep: the new tools of the MCP server "${upstream.name}" cannot be used: ${(error as Error).message}`,
        )
      }
    }
  }

  /** A sandbox's tools are fixed, so its state moves to a new one. */
  async #replaceTools(offered: ToolsByName): Promise<void> {
    const previous = this.#sandbox
    const key = randomBytes(32)
    const snapshot = await previous.snapshot({ key })
    const moveTo = async (tools: ToolsByName): Promise<void> =>
      this.#adopt(await restoreSandbox(snapshot, { ...this.#options, tools, key }), tools)
    try {
      await moveTo(offered)
    } catch {
      // A policy may not name a tool that does not exist.
      const standIns = Object.keys(this.#tools).map((name) => [name, withdrawn(name)] as const)
      await moveTo({ ...Object.fromEntries(standIns), ...offered })
    }
    await previous.dispose()
    this.onChange?.(this.#codeTool.description)
  }
}
