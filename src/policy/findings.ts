// What the rules of one pattern say of one input.

import { perform } from '../bridge'
import type { Finding } from '../native-types'
import { Interruption } from '../pacing'
import { Turns } from '../turns'
import { inTurns } from '../values/steps'
import type { Group } from './link'
import { project, projectInPieces } from './projection'

/** Answers about a pattern's alternatives, which are named by index. */
export interface Findings {
  /** The first from `start` on whose rules hold; -1 if there is none. */
  firstHolding(start: number): number
  /** Those whose rules hold or cannot be judged. */
  notRuledOut(alternatives: number[]): number[]
  /** A sentence for each rule that the input breaks. */
  violations(alternative: number): string[]
}

/** `projected` is empty if the group has no rules. */
function onDemand({ link, index }: Group, projected: string): Findings {
  return {
    firstHolding: (start) => (projected === '' ? start : link.native.firstHolding(index, start, projected)),
    notRuledOut: (alternatives) => link.native.notRuledOut(index, alternatives, projected),
    violations: (alternative) => link.native.violations(index, alternative, projected),
  }
}

/** Findings that are made on the event loop, each when it is asked for. */
export function findingsOf(group: Group, input: unknown): Findings {
  return onDemand(group, group.reach.depth > 0 ? project(input, group.reach) : '')
}

/** A run gets one thread at a time, and none once it has ended. */
const threads = new Turns<object>()

/** Like {@link findingsOf}. But if the rules look at much of the input, all are made ahead, on another thread. */
export async function findingsOfLarge(
  group: Group,
  input: unknown,
  run: { readonly ended: boolean },
): Promise<Findings> {
  const projected = group.reach.depth > 0 ? await inTurns(projectInPieces(input, group.reach)) : ''
  if (typeof projected === 'string') return onDemand(group, projected)
  const { json } = await threads.take(run, () => {
    if (run.ended) throw new Interruption('the run ended before it was checked')
    return perform<{ json: string }>((bridge, ticket) =>
      group.link.native.examine(bridge, ticket, group.index, projected.jsonPieces),
    )
  })
  const all = JSON.parse(json) as Finding[]
  return {
    firstHolding: (start) => all.findIndex(({ holds }, index) => index >= start && holds),
    notRuledOut: (alternatives) => alternatives.filter((index) => !all[index]?.isRuledOut),
    violations: (alternative) => all[alternative]?.violations ?? [],
  }
}
