// Calling a LangChain tool with an input that the gate has already put through its schema. Applying the schema's
// transforms again would give the tool a value that no rule has judged.

import { isDeepStrictEqual } from 'node:util'
import { applySchema, copyData } from '../../core'
import type { Schema } from '../../schema/types'

/** What is used of a LangChain tool. */
export interface LangChainTool {
  name: string
  description?: string
  schema: unknown
  responseFormat?: string
  metadata?: Record<string, unknown>
  invoke(input: never, config?: never): Promise<unknown>
}

/** The methods that lead to the check of the input. */
const ENTRY_METHODS: readonly PropertyKey[] = ['invoke', 'call']

/** The tool as its entry methods see it, with a schema that changes nothing. All else happens on the tool itself. */
function withoutSchema(original: LangChainTool, isText: boolean): LangChainTool {
  return new Proxy(original, {
    get(target, key) {
      if (key === 'schema') return {}
      const member: unknown = Reflect.get(target, key)
      if (typeof member !== 'function' || key === 'constructor' || ENTRY_METHODS.includes(key)) return member
      if (key !== '_call' || !isText) return member.bind(target)
      // A tool that takes text wraps it as `{ input }`, and leaves it to its schema to take it out again.
      return (given: unknown, ...rest: unknown[]) =>
        member.call(target, typeof given === 'object' ? (given as { input: unknown }).input : given, ...rest)
    },
    set: (target, key, value) => Reflect.set(target, key, value),
  })
}

/** Whether a class's own `invoke` or `call` uses private members, which only the tool itself has. */
function entersPrivately(original: object): boolean {
  for (let owner: object | null = original; owner; owner = Object.getPrototypeOf(owner) as object | null) {
    const sources = ENTRY_METHODS.map((key) => String(Object.getOwnPropertyDescriptor(owner, key)?.value))
    if (sources.some((source) => /this\.#|private(Get|Set|Method|Field)/i.test(source))) return true
  }
  return false
}

/** The function that hands a tool exactly the input that it is given. */
export function invokerOf(original: LangChainTool): (input: unknown, config: object) => Promise<unknown> {
  const mustParseAgain = entersPrivately(original)
  return async (input, config) => {
    // LangChain would take such an input for an envelope, and hand the tool what is inside it.
    if ((input as { type?: unknown } | undefined)?.type === 'tool_call')
      throw new Error('An input whose type is "tool_call" cannot be passed to a LangChain tool.')
    const isText = typeof input === 'string' || input === undefined
    if (!mustParseAgain) return withoutSchema(original, isText).invoke(input as never, config as never)
    const again = await applySchema(original.schema as Schema, isText ? { input } : copyData(input))
    if (again.problem === undefined && isDeepStrictEqual(again.value, input))
      return original.invoke(input as never, config as never)
    throw new Error(
      `${original.name} was not called: it would transform its input twice. Use its private members in _call, not in invoke or call.`,
    )
  }
}
