import { invalidOption } from '../errors'
import { withDots } from '../tool-names'
import { isPlainObject } from '../plain-data'
import { checkCapability, type CheckedCapability } from './capability'

const OPERATORS: Record<string, string> = { '<': 'lt', '<=': 'lte', '>': 'gt', '>=': 'gte', '==': 'eq', '!=': 'ne' }
const COMPARISON = /^([<>]=?|[=!]=)\s*([^<>=\s].*)$/s
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i
/** Text that was surely meant as an operator. Taking it for an exact value would hide the mistake. */
const OPERATOR_LIKE = /^\s*([<>=!~≤≥≠]|(lte?|gte?|startsWith|endsWith|contains|matches)\s*[:(])/i

function parseText(text: string, label: string): { op: string; value: unknown } {
  if (!OPERATOR_LIKE.test(text)) return { op: 'eq', value: text }
  const [, symbol = '', operand = ''] = COMPARISON.exec(text.trim()) ?? []
  const op = OPERATORS[symbol]
  if (op && NUMBER.test(operand)) return { op, value: Number(operand) }
  if (op === 'eq' || op === 'ne') {
    return { op, value: ['true', 'false', 'null'].includes(operand) ? JSON.parse(operand) : operand }
  }
  throw invalidOption(
    `${label}: cannot read ${JSON.stringify(text)}. Write a bound such as '<=1000', a list of allowed values, ` +
      `or operators such as { gt: 0, lte: 100 } and { startsWith: 'a' }`,
  )
}

function parseField(param: string, shorthand: unknown, label: string): unknown[] {
  if (typeof shorthand === 'string') return [{ param, ...parseText(shorthand, label) }]
  if (Array.isArray(shorthand)) return [{ param, op: 'in', value: shorthand }]
  if (!isPlainObject(shorthand)) return [{ param, op: 'eq', value: shorthand }]
  const rules = Object.entries(shorthand).map(([op, value]) => ({ param, op, value }))
  if (rules.length === 0) throw invalidOption(`${label} has no operator`)
  return rules
}

/** The shorthands as capabilities, one for each pattern: two would be alternatives, where both must apply. */
export function parseShorthands(constraints: object = {}, maxCalls: object = {}): CheckedCapability[] {
  const byPattern = new Map<string, CheckedCapability>()
  const add = (key: string, property: 'constraints' | 'maxCalls', value: unknown): void => {
    const pattern = withDots(key)
    const earlier = byPattern.get(pattern)
    if (earlier && property in earlier) throw invalidOption(`${property} names ${pattern} twice`)
    byPattern.set(pattern, { ...earlier, ...checkCapability({ pattern, [property]: value }, `${property}.${key}`) })
  }
  for (const [key, fields] of Object.entries(constraints)) {
    if (!isPlainObject(fields)) throw invalidOption(`constraints.${key} must be an object such as { amount: '<=1000' }`)
    const rules = Object.entries(fields).map(([path, value]) => parseField(path, value, `constraints.${key}.${path}`))
    add(key, 'constraints', rules.flat())
  }
  for (const [key, limit] of Object.entries(maxCalls)) add(key, 'maxCalls', limit)
  return [...byPattern.values()]
}
