// Which agent is calling. The Agents SDK tells a tool only through `isEnabled`, which it asks before every turn.

interface Agent {
  handoffs?: readonly unknown[]
}

const agentsByRun = new WeakMap<object, Set<Agent>>()

const handsOffTo = ({ handoffs = [] }: Agent, next: Agent): boolean =>
  handoffs.some((handoff) => handoff === next || (handoff as { agent?: unknown }).agent === next)

/** Notes that the code tool is being offered to an agent. One that has handed off to it is no longer calling. */
export function noteAgent(runContext: object | undefined, agent: object | undefined): void {
  if (!runContext || !agent) return
  const others = [...(agentsByRun.get(runContext) ?? [])].filter((other) => !handsOffTo(other, agent))
  agentsByRun.set(runContext, new Set([...others, agent]))
}

/** The agents that may be calling. An agent that serves as a tool shares its caller's context, so there can be several. */
export function activeAgents(runContext: unknown): unknown[] {
  return [...(agentsByRun.get(runContext as object) ?? [undefined])]
}
