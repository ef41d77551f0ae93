import { invalidOption } from './errors'
import { assertTool, type Tool, type ToolFunction, type ToolHandler } from './tool'
import { identifierPath, isValidName, MAX_NAME_LENGTH, startsWithGlobal } from './tool-names'
import type { Tools } from './gate/options'

/** A tool under the name that policy knows it by. */
export interface NamedTool {
  readonly name: string
  readonly tool: Tool
  /** Set if the handler serves it. Such a tool has no second spelling. */
  readonly isServed?: true
}

/** A sandbox's tools, found by any spelling of their names. Forks and delegates share it. */
export class Registry {
  readonly tools: NamedTool[] = []
  readonly names: string[]
  readonly handler: ToolHandler | undefined
  readonly #byPath = new Map<string, NamedTool>()

  constructor(tools: Tools = {}, handler?: ToolHandler) {
    this.names = Object.keys(tools)
    this.handler = handler
    for (const name of this.names) this.#add(name, tools[name])
  }

  #add(name: string, definition: Tool | ToolFunction | undefined): void {
    if (!isValidName(name)) {
      throw invalidOption(
        `${JSON.stringify(name)} cannot name a tool: a name has at most ${MAX_NAME_LENGTH} characters, ` +
          'no empty segment, no * and no control character',
      )
    }
    if (typeof definition !== 'function') assertTool(definition, `tool "${name}"`)
    const path = identifierPath(name)
    const rival = this.#byPath.get(path)
    if (rival) throw invalidOption(`the tools "${rival.name}" and "${name}" collide: a script knows both as ${path}`)
    const named = { name, tool: typeof definition === 'function' ? { execute: definition } : definition }
    this.#byPath.set(path, named)
    this.tools.push(named)
  }

  /** The globals through which scripts reach the handler's tools: the first segment of each pattern, where it is free. */
  globalsFor(handlerPatterns: readonly string[]): string[] {
    const roots = new Set(handlerPatterns.map((pattern) => pattern.split(/[./]/)[0] ?? ''))
    return [...roots].filter((root) => root === identifierPath(root) && !startsWithGlobal(root) && !this.find(root))
  }

  /** The registered tool that a name means. */
  find(name: string): NamedTool | undefined {
    return this.#byPath.get(name) ?? (isValidName(name) ? this.#byPath.get(identifierPath(name)) : undefined)
  }

  /** The registered tool that a name means, or else the handler standing in as that tool. */
  resolve(name: string): NamedTool | undefined {
    const { handler } = this
    const found = this.find(name)
    if (found || !handler || !isValidName(name)) return found
    return { name, isServed: true, tool: { execute: (input, context) => handler(name, input, context) } }
  }
}
