// Whether some rules leave no input that others refuse. It knows the plain cases, and answers no to the rest.

import type { Rule } from './rule-types'

/** A valid rule, whatever its operator. */
interface AnyRule {
  readonly op: string
  readonly param?: string
  readonly value?: unknown
  readonly rules?: readonly AnyRule[]
}

/** The only values for which a rule holds, if it lists them. */
function listedValues({ op, value }: AnyRule): readonly unknown[] | undefined {
  if (op === 'eq') return [value]
  return op === 'in' ? (value as unknown[]) : undefined
}

function meetsBound(value: unknown, { op, value: bound }: AnyRule): boolean {
  if (typeof value !== 'number' || typeof bound !== 'number') return false
  if (value === bound) return op === 'lte' || op === 'gte'
  return value < bound ? op === 'lt' || op === 'lte' : op === 'gt' || op === 'gte'
}

/** The same question of two rules on one field. */
function fieldImplies(known: AnyRule, wanted: AnyRule): boolean {
  if (
    known.op === wanted.op &&
    JSON.stringify([known.value, known.rules]) === JSON.stringify([wanted.value, wanted.rules])
  )
    return true
  const values = listedValues(known)
  if (values) return values.every((value) => listedValues(wanted)?.includes(value) || meetsBound(value, wanted))
  switch (known.op) {
    case 'lt':
    case 'lte':
      return (wanted.op === 'lt' || wanted.op === 'lte') && meetsBound(known.value, wanted)
    case 'gt':
    case 'gte':
      return (wanted.op === 'gt' || wanted.op === 'gte') && meetsBound(known.value, wanted)
    case 'startsWith':
      return wanted.op === known.op && String(known.value).startsWith(String(wanted.value))
    case 'endsWith':
      return wanted.op === known.op && String(known.value).endsWith(String(wanted.value))
    default:
      return false
  }
}

function ruleImplies(known: AnyRule, wanted: AnyRule): boolean {
  if (wanted.op === 'allOf') return (wanted.rules ?? []).every((part) => ruleImplies(known, part))
  if (known.op === 'anyOf') return (known.rules ?? []).every((part) => ruleImplies(part, wanted))
  if (wanted.op === 'anyOf') return (wanted.rules ?? []).some((part) => ruleImplies(known, part))
  if (known.op === 'allOf') return (known.rules ?? []).some((part) => ruleImplies(part, wanted))
  return known.param === wanted.param && fieldImplies(known, wanted)
}

/** Whether `wanted` surely hold for every input for which `known` do. */
export function implies(known: readonly Rule[], wanted: readonly Rule[]): boolean {
  return ruleImplies({ op: 'allOf', rules: known }, { op: 'allOf', rules: wanted })
}
