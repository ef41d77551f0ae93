import { invalidOption } from '../errors'
import { withDots } from '../tool-names'
import { copyData, isPlainObject } from '../plain-data'
import type { Predicate } from './capability-types'
import { PERIODS, type SharedBudget } from './keyed'
import { isLabelList } from './label-rules'
import type { Rule } from './rule-types'

/** A capability whose shape has been checked, and which its author can no longer change. Rust checks its rules. */
export interface CheckedCapability {
  /** With dots. */
  readonly pattern: string
  readonly constraints?: readonly Rule[]
  readonly maxCalls?: number
  readonly maxTotal?: Readonly<Record<string, number>>
  readonly approval?: boolean
  readonly predicate?: Predicate
  readonly budget?: SharedBudget
  readonly unless?: readonly string[]
  readonly description?: string
}

const isAmount = (value: unknown): boolean => typeof value === 'number' && Number.isFinite(value) && value >= 0

const MAX_DESCRIPTION_LENGTH = 1000

function isSharedBudget(value: unknown): boolean {
  if (!isPlainObject(value)) return false
  const { key, per, ...others } = value
  const hasKey = typeof key === 'function' || (typeof key === 'string' && key !== '')
  const hasPeriod = per === undefined || PERIODS.some((period) => period === per)
  return hasKey && hasPeriod && Object.keys(others).length === 0
}

const PROPERTIES = new Map<string, [accepts: (value: unknown) => boolean, expected: string]>([
  ['pattern', [(value) => typeof value === 'string', 'a string']],
  ['constraints', [Array.isArray, "an array of rules, such as [param('amount').lte(100)]"]],
  ['maxCalls', [(value) => Number.isSafeInteger(value) && isAmount(value), 'a whole number, 0 or more']],
  [
    'maxTotal',
    [
      (value) => isPlainObject(value) && Object.values(value).every(isAmount),
      'an object of fields and their limits, such as { amount: 500 }',
    ],
  ],
  ['approval', [(value) => typeof value === 'boolean', 'a boolean']],
  ['predicate', [(value) => typeof value === 'function', 'a function']],
  [
    'budget',
    [isSharedBudget, "{ key, per? }, where key is a string or a function, and per is 'hour', 'day' or 'month'"],
  ],
  ['unless', [isLabelList, "an array of labels, such as ['untrusted']"]],
  [
    'description',
    [
      (value) => typeof value === 'string' && value.length <= MAX_DESCRIPTION_LENGTH,
      `a string of at most ${MAX_DESCRIPTION_LENGTH} characters`,
    ],
  ],
])

/** Refuses what `JSON.stringify` would drop or change, since a rule would then mean something else. */
function assertJson(value: unknown, label: string): void {
  if (Array.isArray(value) || isPlainObject(value)) {
    for (const item of Object.values(value)) assertJson(item, label)
  } else if (!(value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value))) {
    const found = typeof value === 'number' || value === undefined ? value : `a value of type ${typeof value}`
    throw invalidOption(`${label}: constraints must be finished rules on JSON values, but hold ${found}`)
  }
}

/** Checks the shape of one capability, and copies it. */
export function checkCapability(given: unknown, label: string): CheckedCapability {
  if (!isPlainObject(given) || !('pattern' in given)) throw invalidOption(`${label} must be an object with a pattern`)
  const capability = copyData(given) as Record<string, unknown>
  for (const [key, value] of Object.entries(capability)) {
    const [accepts, expected] = PROPERTIES.get(key) ?? []
    if (!accepts) {
      throw invalidOption(
        `${label} has the unknown property "${key}". It can have ${[...PROPERTIES.keys()].join(', ')}`,
      )
    }
    if (!accepts(value)) throw invalidOption(`${label}: ${key} must be ${expected}`)
  }
  if (capability.budget && capability.maxCalls === undefined && Object.keys(capability.maxTotal ?? {}).length === 0) {
    throw invalidOption(`${label}: budget limits nothing without maxCalls or maxTotal`)
  }
  assertJson(capability.constraints ?? [], label)
  return { ...capability, pattern: withDots(capability.pattern as string) }
}

/** Checks the shape of a list of capabilities, and copies it. */
export function checkCapabilities(given: unknown): CheckedCapability[] {
  if (!Array.isArray(given)) throw invalidOption('capabilities must be an array')
  return Array.from(given, (capability, index) => checkCapability(capability, `capabilities[${index}]`))
}
