// The policy in words, for denials, descriptions and the audit trail.

import { figureOf, type Counter, type Group } from './link'

const MAX_LISTED_ALTERNATIVES = 8

function budgetText(counter: Counter): string {
  const limit = figureOf(counter, counter.limit)
  if (counter.field === undefined) return `at most ${limit} ${limit === 1 ? 'call' : 'calls'}`
  return `total ${counter.field || 'input'} at most ${limit}`
}

/** What one capability asks of a call; empty if it asks nothing. */
export function alternativeText(group: Group, index: number): string {
  const { capability, counters } = group.alternatives[index] ?? {}
  const rules = capability?.constraints?.length ? group.link.native.rules(group.index, index).join(' and ') : ''
  const check = capability?.predicate ? "subject to the application's check" : ''
  const approval = capability?.approval ? 'with approval' : ''
  return [rules, ...(counters ?? []).map(budgetText), check, approval].filter(Boolean).join(', ')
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

/** Why a counter cannot take a charge. */
export function shortfallText(counter: Counter, spent: bigint, amount: bigint): string {
  const { field, limit, pattern } = counter
  if (field === undefined) return `the budget for ${pattern} (${budgetText(counter)}) is used up`
  const left = figureOf(counter, spent < limit ? limit - spent : 0n)
  const asked = amount >> 1100n ? 'far larger' : figureOf(counter, amount)
  return `${field || 'the input'} is ${asked}, but only ${left} is left of the budget for ${pattern} (${budgetText(counter)})`
}
