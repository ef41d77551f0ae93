import { invalidOption } from '../errors'
import { isPath, toolPatternsOf } from './label-rules'
import type { Link } from './link'

/** A call may have to read each label from the store, and whoever holds a token can add them. */
const MAX_LABELS = 64

/** Whether a normal path is `folder`, or inside it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '/' || path === folder || path.startsWith(`${folder}/`)
}

/** The label rules of all the links of one sandbox: which tools and files bring which labels. */
export class Labelling {
  /** Every label that some rule names. */
  readonly declared: readonly string[]
  /** The labels by the path of a file or folder. */
  readonly paths: readonly (readonly [path: string, labels: readonly string[]])[]
  readonly #bySource = new Map<string, string[]>()
  readonly #tools: Link | undefined

  constructor(links: readonly Link[]) {
    for (const { definition } of links) {
      for (const [source, labels] of Object.entries(definition.labels ?? {})) {
        this.#bySource.set(source, [...(this.#bySource.get(source) ?? []), ...labels])
      }
    }
    this.declared = [...new Set([...this.#bySource.values()].flat())]
    if (this.declared.length > MAX_LABELS) throw invalidOption(`a sandbox can have at most ${MAX_LABELS} labels`)
    this.paths = [...this.#bySource].filter(([source]) => isPath(source))
    this.#tools = this.declared.length > 0 ? toolPatternsOf(Object.fromEntries(this.#bySource)) : undefined
  }

  /** The labels that a call of this tool brings. */
  ofTool(name: string): readonly string[] {
    return this.#tools?.matching(name).flatMap(({ pattern }) => this.#bySource.get(pattern) ?? []) ?? []
  }
}
