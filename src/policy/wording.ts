// The policy in words, for denials, descriptions and the audit trail.

import type { LabelOrigin } from './labels'
import { figureOf, type Counter, type Group } from './link'

const MAX_LISTED_ALTERNATIVES = 8

function budgetText(counter: Counter): string {
  const limit = figureOf(counter, counter.limit)
  const period = counter.budget?.per ? ` per ${counter.budget.per}` : ''
  if (counter.field === undefined) return `at most ${limit} ${limit === 1 ? 'call' : 'calls'}${period}`
  return `total ${counter.field || 'input'} at most ${limit}${period}`
}

/** What one capability asks of a call; empty if it asks nothing. */
export function alternativeText(group: Group, index: number): string {
  const { capability, counters } = group.alternatives[index] ?? {}
  const rules = capability?.constraints?.length ? group.link.native.rules(group.index, index).join(' and ') : ''
  const description = capability?.description?.replace(/\.$/, '')
  const check = description || (capability?.predicate ? "subject to the application's check" : '')
  const unless = capability?.unless?.length ? `until the sandbox is labelled ${capability.unless.join(' or ')}` : ''
  const approval = capability?.approval ? 'with approval' : ''
  return [rules, ...(counters ?? []).map(budgetText), check, unless, approval].filter(Boolean).join(', ')
}

/** What a pattern asks of a call, over all its alternatives; empty if it asks nothing. */
export function groupText(group: Group): string {
  return (group.text ??= writeGroup(group))
}

function writeGroup(group: Group): string {
  const { length } = group.alternatives
  const texts = Array.from({ length: Math.min(length, MAX_LISTED_ALTERNATIVES) }, (_, index) =>
    alternativeText(group, index),
  )
  if (length === 1 || texts[0] === '') return texts[0] ?? ''
  const more = length > texts.length ? ` or ${length - texts.length} more` : ''
  return texts.map((text) => `(${text || 'any input'})`).join(' or ') + more
}

/** What several patterns ask of a call together; empty if they ask nothing. */
export function conditionsText(groups: readonly Group[]): string {
  return [...new Set(groups.map(groupText))].filter(Boolean).join('; and also ')
}

/** Why a counter cannot take what is `asked`, when some is `spent` and some `held` for calls that wait for approval. */
export function shortfallText(
  counter: Counter,
  { spent, held, asked }: Record<'spent' | 'held' | 'asked', bigint>,
): string {
  const { field, limit, pattern, share } = counter
  const waiting = held > 0n ? ', counting the calls that wait for approval' : ''
  const renewal = share?.renewsAt === undefined ? '' : `, and it renews at ${new Date(share.renewsAt).toISOString()}`
  const budget = `the budget for ${pattern} (${budgetText(counter)})`
  if (field === undefined) return `${budget} is used up${waiting}${renewal}`
  const left = figureOf(counter, spent + held < limit ? limit - spent - held : 0n)
  const amount = asked >> 1100n ? 'far larger' : figureOf(counter, asked)
  return `${field || 'the input'} is ${amount}, but only ${left} is left of ${budget}${waiting}${renewal}`
}

/** Why a capability with `unless` no longer fits. */
export function labelText(origin: LabelOrigin): string {
  const fact = `the sandbox is labelled ${origin.label}`
  if (origin.source === 'tool') return `${fact}, since it has called ${origin.tool}`
  return origin.source === 'file' ? `${fact}, since it holds ${origin.path}` : fact
}

/** What a call of a tool does to the sandbox's labels; empty if nothing. A model can then make its guarded calls first. */
export function broughtText(labels: readonly string[]): string {
  return labels.length === 0 ? '' : `Labels the sandbox ${[...new Set(labels)].join(' and ')}.`
}
