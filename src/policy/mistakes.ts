// Policies that are well formed, but surely do not do what their authors meant. Each would leave a tool unguarded.

import { invalidOption, type SandkeepError } from '../errors'
import { nearestNames, withDots } from '../tool-names'
import type { Registry } from '../registry'
import { storeRequired } from '../stores/default'
import type { CheckedCapability } from './capability'
import { implies } from './implication'
import { APPLICATION, toolPatternsOf, type LabelRules } from './label-rules'
import type { Alternative, Group, Link } from './link'

function restricts({ capability, counters }: Alternative): boolean {
  const { constraints = [], unless = [], approval, predicate } = capability
  return Boolean(constraints.length || counters.length || unless.length || approval || predicate)
}

function assertNamesTool(group: Group, registry: Registry, what: string): void {
  const { pattern, link } = group
  const found = pattern.includes('*') ? undefined : registry.find(pattern)
  if (found ? withDots(found.name) === pattern : registry.handler) return
  if (pattern.includes('*')) {
    // Most wildcards start with a name, which spares trying them on every tool.
    const start = pattern.slice(0, Math.max(pattern.indexOf('*') - 1, 0))
    if (registry.names.some((name) => withDots(name).startsWith(start) && link.matching(name).includes(group))) return
  }
  const [nearest] = found ? [found.name] : nearestNames(pattern, registry.names)
  const hint = nearest === undefined ? '' : `. Did you mean "${nearest}"?`
  const depth = pattern.includes('*') ? ' (* stands for one segment of a name, and ** for any number)' : ''
  throw invalidOption(`${what} "${pattern}" names no tool${depth}${hint}`)
}

/** Refuses a misspelled name in a narrow rule, which would leave its tool to a broad grant. */
export function assertNamesTools(link: Link, registry: Registry): void {
  const { grants } = link.definition
  for (const group of link.groups) {
    const onlyGrants = grants && group.pattern.includes('*') && !group.alternatives.some(restricts)
    if (!onlyGrants) assertNamesTool(group, registry, grants ? 'the pattern' : 'the shorthand for')
  }
}

/** Refuses a misspelled name in `labels`, which would leave its tool without them. */
export function assertLabelsNameTools(rules: LabelRules, registry: Registry): void {
  for (const group of toolPatternsOf(rules).groups) {
    assertNamesTool(group, registry, 'labels: a path must start with /, and the pattern')
  }
}

/** Whether `earlier` lets through, unasked and without end, every call that `later` fits. */
function takesAllCallsOf(earlier: Alternative, later: CheckedCapability): boolean {
  const { constraints = [], unless = [], approval, predicate } = earlier.capability
  if (approval || predicate || earlier.counters.length > 0) return false
  return unless.every((label) => later.unless?.includes(label)) && implies(later.constraints ?? [], constraints)
}

/** Refuses a capability with `approval` that comes after one which takes all its calls. */
export function assertApprovalsReachable(link: Link): void {
  for (const { pattern, alternatives } of link.groups) {
    for (const [index, { capability }] of alternatives.entries()) {
      if (!capability.approval) continue
      if (!alternatives.slice(0, index).some((earlier) => takesAllCallsOf(earlier, capability))) continue
      throw invalidOption(
        `the approval for "${pattern}" can never be reached: an earlier capability with that pattern lets all its ` +
          'calls through unasked. Put the one with approval first, or narrow the earlier one',
      )
    }
  }
}

/** Refuses an `unless` whose label nothing could bring. A link cannot rely on a later one, which may be another's. */
export function assertLabelsDeclared(links: readonly Link[]): void {
  const declared = new Set<string>()
  for (const { definition } of links) {
    for (const label of Object.values(definition.labels ?? {}).flat()) declared.add(label)
    for (const { pattern, unless = [] } of definition.capabilities) {
      const unknown = unless.find((label) => !declared.has(label))
      if (unknown === undefined) continue
      const owner = definition.token ? "the token's capability" : 'the capability'
      throw undeclaredLabel(`${owner} for "${pattern}" has`, unknown, [...declared])
    }
  }
}

/** The error for a label that no rule of `labels` names. */
export function undeclaredLabel(subject: string, label: string, declared: readonly string[]): SandkeepError {
  const fix = `Name it in labels, under a tool's pattern, a path or '${APPLICATION}'`
  const known = declared.length > 0 ? `. The labels are: ${declared.join(', ')}` : ''
  return invalidOption(`${subject} the label "${label}", which nothing declares. ${fix}${known}`)
}

/** Refuses a keyed budget in the default store, where each process and each restart would have its own. */
export function assertNoKeyedBudget(links: readonly Link[]): void {
  const keyed = links.flatMap(({ keyedCounters }) => keyedCounters)[0]
  if (!keyed) return
  throw storeRequired(`The budget for "${keyed.pattern}" has a key, and each process would give it in full.`)
}
