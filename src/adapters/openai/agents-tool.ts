// The parts of an Agents SDK tool that its public object hides: its parser, and whether a call failed.
//
// `tool()` keeps the zod schema in a closure, and applies it inside `invoke`. The gate must apply it first, and the tool
// must then get that very value. The SDK's entry for runners allows both. `details` is watched as well, so that a
// tool whose parser is out of reach is stopped, and not run on a value that no rule has judged.

import { inspect, isDeepStrictEqual } from 'node:util'
import type { ToolContext } from '../../tool'

/** What is used of an Agents SDK tool. */
export interface AgentsTool {
  name: string
  timeoutMs?: number | undefined
  invoke(runContext: never, input: string, details: never): Promise<unknown>
}

interface Prepared {
  input: string
  result: { success: true; value: unknown } | { success: false; error: Error }
}

/** What is used of `@openai/agents-core/utils/internal`. */
interface RunnerEntry {
  prepareFunctionToolInput?(tool: object, input: string): Prepared | undefined
  setFunctionToolPreparedInput(details: object, prepared: Prepared): void
}

/** A tool's own parser. */
export interface Parser {
  /** Whether it has a schema. For a JSON Schema, the SDK only reads the text. */
  validates: boolean
  /** Throws the schema's error for a bad input. */
  parse(json: string): unknown
  /** Makes the call that has these `details` take `value`, and parse nothing. */
  handOver(details: object, json: string, value: unknown): void
}

/** Each format has its own copy of the SDK, which knows only the tools that it made. In an ES module, the first fails. */
const LOADERS: (() => Promise<unknown>)[] = [
  async () => {
    try {
      return require('@openai/agents-core/utils/internal') as unknown
    } catch {
      return undefined
    }
  },
  async () => {
    try {
      return await import('@openai/agents-core/utils/internal')
    } catch {
      return undefined
    }
  },
]

/** The parser of a tool that `tool()` made, if the copy of the SDK that made it can be loaded from here. */
export async function findParser(tool: AgentsTool): Promise<Parser | undefined> {
  for (const load of LOADERS) {
    const entry = (await load()) as RunnerEntry | undefined
    const prepare = entry?.prepareFunctionToolInput
    // Empty text is not JSON, so it never reaches the schema.
    const blank = prepare?.(tool, '')
    if (!entry || !prepare || !blank) continue
    return {
      validates: prepare(tool, 'null')?.result.success === false,
      parse(json) {
        const { result } = prepare(tool, json) as Prepared
        if (!result.success) throw result.error
        return result.value
      },
      handOver: (details, input, value) =>
        entry.setFunctionToolPreparedInput(details, { ...blank, input, result: { success: true, value } }),
    }
  }
  return undefined
}

/**
 * A tool's `needsApproval` as a boolean, where it was given as one. The SDK wraps that in an async function, whose
 * promise is settled at once. A description cannot wait for it.
 */
export function fixedApproval(needsApproval: (...args: never[]) => Promise<boolean>): boolean | undefined {
  if (!/^async\s*\(\)\s*=>[^;{]{0,20}typeof \w+\.needsApproval\b/.test(String(needsApproval))) return undefined
  const answer = /^Promise \{\s+(true|false)\b/.exec(inspect(needsApproval()))?.[1]
  return answer === undefined ? undefined : answer === 'true'
}

/** How the SDK's default `errorFunction` reports a throw. */
const FAILURE = /^An error occurred while running the tool\. Please try again\.( Error: |$)/

/** The descriptions of the private symbols that the SDK reads from `details`. */
const ASKS_WHO_ENFORCES_TIMEOUT = 'functionToolTimeoutAlreadyEnforced'
const HAS_PARSED_INPUT = 'openai.agents.functionToolParsedInputCallback'
const HAS_FAILED = ['functionToolTraceIncludeSensitiveData', 'openai.agents.functionToolInvalidOutputFailureCallback']

/** The SDK takes `null` in an optional field for its absence. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls)
  if (typeof value !== 'object' || value === null || Object.getPrototypeOf(value) !== Object.prototype) return value
  const fields = Object.entries(value).filter(([, item]) => item != null)
  return Object.fromEntries(fields.map(([key, item]) => [key, withoutNulls(item)]))
}

/** Calls a tool with an input that the gate has judged. A failure throws, whatever text the SDK makes of it. */
export async function invokeTool(
  tool: AgentsTool,
  parser: Parser | undefined,
  input: unknown,
  { callId, signal, context }: ToolContext,
): Promise<unknown> {
  const { name, timeoutMs } = tool
  const json = JSON.stringify(input, (_key, item: unknown) => (typeof item === 'bigint' ? `${item}` : item)) ?? '{}'
  const stop = new AbortController()
  const stopped = new Promise<never>((_, reject) =>
    stop.signal.addEventListener('abort', () => reject(stop.signal.reason)),
  )
  signal.addEventListener('abort', () => stop.abort(signal.reason))
  signal.throwIfAborted()

  function checkParsed(parsed: unknown): void {
    if (parsed === input || isDeepStrictEqual(withoutNulls(parsed), withoutNulls(input))) return
    const fix =
      'Use @openai/agents 0.19 or later, and keep it out of your bundle, so that sandkeep loads the same copy.'
    stop.abort(new Error(`${name} was not called: its schema changed the input after the rules had judged it. ${fix}`))
    throw stop.signal.reason
  }

  let hasFailed = false
  const toolCall = { type: 'function_call', callId, name, arguments: json }
  const details = new Proxy(
    { signal: stop.signal, toolCall },
    {
      get(target, key) {
        const description = typeof key === 'symbol' ? (key.description ?? '') : ''
        if (description === ASKS_WHO_ENFORCES_TIMEOUT) return true
        if (description === HAS_PARSED_INPUT) return checkParsed
        if (HAS_FAILED.includes(description)) hasFailed = true
        return Reflect.get(target, key) as unknown
      },
    },
  )
  parser?.handOver(details, json, input)

  const timeOut = (): void =>
    stop.abort(new Error(`${name} timed out after ${timeoutMs} ms. It may have taken effect.`))
  const timer = timeoutMs === undefined ? undefined : setTimeout(timeOut, timeoutMs)
  try {
    const result = await Promise.race([stopped, tool.invoke((context ?? {}) as never, json, details as never)])
    if (!hasFailed && !(typeof result === 'string' && FAILURE.test(result))) return result
    throw new Error(typeof result === 'string' ? result : JSON.stringify(result))
  } finally {
    clearTimeout(timer)
  }
}
