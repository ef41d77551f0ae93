import { types } from 'node:util'
import { invalidOption } from '../errors'
import type { Combination, Comparison, Operator, Presence, Quantifier, Rule, Scalar } from './rule-types'

/** Rules given one by one, or as one array. */
type RuleArguments = readonly Rule[] | readonly [readonly Rule[]]

type RuleList<Given extends RuleArguments> = Given extends readonly [infer List extends readonly Rule[]] ? List : Given

function listOf<Given extends RuleArguments>(given: Given): RuleList<Given> {
  return (given.length === 1 && Array.isArray(given[0]) ? given[0] : given) as RuleList<Given>
}

function sourceOf(expression: string | RegExp): string {
  if (!types.isRegExp(expression)) return expression
  const unsupported = /[^dgimsu]/.exec(expression.flags)
  if (unsupported) throw invalidOption(`matches() does not support the flag ${unsupported[0]}`)
  const flags = expression.flags.replace(/[dgu]/g, '')
  return flags ? `(?${flags}:${expression.source})` : expression.source
}

/** Makes rules on one field. A rule denies if its field is missing or has the wrong type. */
export class Param<Path extends string> {
  readonly #path: Path

  constructor(path: Path) {
    this.#path = path
  }

  #compare<Op extends Operator, Value>(op: Op, value: Value): Comparison<Path, Op, Value> {
    return { param: this.#path, op, value }
  }

  /** A number or BigInt below `bound`. */
  lt(bound: number): Comparison<Path, 'lt', number> {
    return this.#compare('lt', bound)
  }

  /** A number or BigInt of at most `bound`. */
  lte(bound: number): Comparison<Path, 'lte', number> {
    return this.#compare('lte', bound)
  }

  /** A number or BigInt above `bound`. */
  gt(bound: number): Comparison<Path, 'gt', number> {
    return this.#compare('gt', bound)
  }

  /** A number or BigInt of at least `bound`. */
  gte(bound: number): Comparison<Path, 'gte', number> {
    return this.#compare('gte', bound)
  }

  /** Exactly `value`. */
  eq<const Value extends Scalar>(value: Value): Comparison<Path, 'eq', NoInfer<Value>> {
    return this.#compare('eq', value)
  }

  /** Of the same type as `value`, but not equal to it. */
  ne<const Value extends Scalar>(value: Value): Comparison<Path, 'ne', NoInfer<Value>> {
    return this.#compare('ne', value)
  }

  /** One of `values`. */
  in<const Value extends Scalar>(values: readonly Value[]): Comparison<Path, 'in', readonly NoInfer<Value>[]> {
    return this.#compare('in', values)
  }

  /** Of the same type as one of `values`, but none of them. */
  notIn<const Value extends Scalar>(values: readonly Value[]): Comparison<Path, 'notIn', readonly NoInfer<Value>[]> {
    return this.#compare('notIn', values)
  }

  /** A string that starts with `prefix`. For paths and URLs, use {@link pathWithin} and {@link urlHost}. */
  startsWith(prefix: string): Comparison<Path, 'startsWith', string> {
    return this.#compare('startsWith', prefix)
  }

  /** A string that ends with `suffix`. */
  endsWith(suffix: string): Comparison<Path, 'endsWith', string> {
    return this.#compare('endsWith', suffix)
  }

  /** A string with `part` in it, or an array with `part` as an item. */
  contains<const Value extends Scalar>(part: Value): Comparison<Path, 'contains', NoInfer<Value>> {
    return this.#compare('contains', part)
  }

  /** A string in which `expression` finds a match. It runs in linear time, so lookaround and backreferences throw. */
  matches(expression: string | RegExp): Comparison<Path, 'matches', string> {
    return this.#compare('matches', sourceOf(expression))
  }

  /** A string of at least this many code points, or an array or bytes of at least this length. */
  minLength(length: number): Comparison<Path, 'minLength', number> {
    return this.#compare('minLength', length)
  }

  /** A string of at most this many code points, or an array or bytes of at most this length. */
  maxLength(length: number): Comparison<Path, 'maxLength', number> {
    return this.#compare('maxLength', length)
  }

  /** A file or URL path that, once normalised, is one of `roots` or lies inside it. */
  pathWithin(roots: string | readonly string[]): Comparison<Path, 'pathWithin', string | readonly string[]> {
    return this.#compare('pathWithin', roots)
  }

  /** An http or https URL on one of `hosts`: `example.com`, `*.example.com` or `localhost:8080`. */
  urlHost(hosts: string | readonly string[]): Comparison<Path, 'urlHost', string | readonly string[]> {
    return this.#compare('urlHost', hosts)
  }

  /** Present, and not null. */
  exists(): Presence<Path> {
    return { param: this.#path, op: 'exists' }
  }

  /** Not present at all. */
  absent(): Presence<Path> {
    return { param: this.#path, op: 'absent' }
  }

  /** An array whose items all pass `rules`. Their paths start from the item, and `param()` is the item itself. */
  every<const Given extends RuleArguments>(...rules: Given): Quantifier<Path, RuleList<Given>> {
    return { param: this.#path, op: 'every', rules: listOf(rules) }
  }

  /** An array with at least one item that passes all of `rules`. */
  some<const Given extends RuleArguments>(...rules: Given): Quantifier<Path, RuleList<Given>> {
    return { param: this.#path, op: 'some', rules: listOf(rules) }
  }
}

/** Starts a rule on the whole input or, inside `every` and `some`, on the item. */
export function param(): Param<''>
/** Starts a rule on a field. Dots reach into objects and arrays: `customer.address.country`, `items.0.price`. */
export function param<const Path extends string>(path: Path): Param<Path>
export function param(...path: [string?]): Param<string> {
  return new Param(path.length === 0 ? '' : (path[0] as string))
}

/** Holds if all of `rules` hold. */
export function allOf<const Given extends RuleArguments>(...rules: Given): Combination<RuleList<Given>> {
  return { op: 'allOf', rules: listOf(rules) }
}

/** Holds if at least one of `rules` holds. */
export function anyOf<const Given extends RuleArguments>(...rules: Given): Combination<RuleList<Given>> {
  return { op: 'anyOf', rules: listOf(rules) }
}
