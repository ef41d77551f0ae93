import type { Tools } from '../gate/options'
import type { ToolContext, ToolInput, UntypedInput } from '../tool'
import type { SharedBudget } from './keyed'
import type { APPLICATION } from './label-rules'
import type { Fields, Operands, Operator, Rule } from './rule-types'

type Segments<Name extends string> = Name extends `${infer Head}/${infer Tail}`
  ? [...Segments<Head>, ...Segments<Tail>]
  : Name extends `${infer Head}.${infer Tail}`
    ? [Head, ...Segments<Tail>]
    : [Name]

type Then<Rest extends string, Separator extends string> = Rest extends '' ? '' : `${Separator}${Rest}`

/** The segments from any point to the end. */
type Endings<Parts, Separator extends string> = Parts extends [infer Head extends string, ...infer Tail]
  ? `${Head}${Then<Spelled<Tail, Separator>, Separator>}` | Endings<Tail, Separator>
  : ''

type Spelled<Parts, Separator extends string> = Parts extends [infer Head extends string, ...infer Tail]
  ? `${Head}${Then<Spelled<Tail, Separator>, Separator>}`
  : ''

type Wildcards<Parts, Separator extends string> =
  | `**${Then<Endings<Parts, Separator>, Separator>}`
  | (Parts extends [infer Head extends string, ...infer Tail]
      ? `${Head | '*'}${Then<Wildcards<Tail, Separator>, Separator>}`
      : '')

/** The patterns that match a name, written with dots or with slashes. */
type PatternsOf<Name extends string> = string extends Name
  ? string
  : Name | Wildcards<Segments<Name>, '.'> | Wildcards<Segments<Name>, '/'>

/** For each pattern that matches a tool of `T`, the inputs of the tools that it matches. */
type InputsByPattern<T> = { [Name in keyof T & string as PatternsOf<Name>]: ToolInput<T[Name]> }

/** A predicate's answer. `true` is `allow` and `false` is `deny`. The model reads the reason in `{ deny: reason }`. */
export type Decision = 'allow' | 'ask' | 'deny' | boolean | { readonly deny: string }

/** What a predicate is told about a call. */
export interface PredicateContext extends Omit<ToolContext, 'releaseBudget'> {
  /** The tool's name. */
  readonly tool: string
}

/** Decides what rules cannot say. It gets a copy of the input. Throwing, or any other answer, denies the call. */
export type Predicate<Input = UntypedInput> = (
  input: Input,
  context: PredicateContext,
) => Decision | PromiseLike<Decision>

type NumericPath<Field> = Field extends { path: infer Path extends string; value: infer Value }
  ? [Operands<Value>['lte']] extends [never]
    ? never
    : Path
  : never

/** A record with these keys at most. With no keys it must be empty, which `{}` alone would not enforce. */
type AtMost<Table> = [keyof Table] extends [never] ? Readonly<Record<string, never>> : Table

/** A grant of the tools that match `pattern`, on conditions. */
export interface Grant<Pattern, Input, Label> {
  /** A tool's name. `.` and `/` are the same separator; `*` matches one segment, and `**` any number. */
  readonly pattern: Pattern
  /** Rules that must all hold. */
  readonly constraints?: readonly Rule<Input>[]
  /** How many calls it allows, over all the tools that it matches. */
  readonly maxCalls?: number
  /** The most that a numeric field may add up to over all calls: `{ amount: 500 }`. */
  readonly maxTotal?: AtMost<{ readonly [Path in NumericPath<Fields<Input>>]?: number }>
  /** Shares `maxCalls` and `maxTotal` among all sandboxes with the same key and store, and may renew them. */
  readonly budget?: SharedBudget
  /** It does not fit while the sandbox has one of these labels. */
  readonly unless?: readonly Label[]
  /** Tells the model, in `describe()` and in denials, what the rules do not: `'only your own orders'`. */
  readonly description?: string
  /** Whether each call needs approval. */
  readonly approval?: boolean
  /** Asked once the rules hold. A token cannot carry one. */
  readonly predicate?: Predicate<unknown extends Input ? UntypedInput : Input>
}

type Grants<Inputs, Label> = { [Pattern in keyof Inputs]: Grant<Pattern, Inputs[Pattern], Label> }[keyof Inputs]

/** The labels of a sandbox whose type names none. Where its tools are not known, they are not checked either. */
export type DefaultLabel<T extends Tools> = string extends keyof T ? string : never

/** The labels that tools and files bring, by a tool's pattern or by a path. */
export type LabelMap<T extends Tools = Tools, Label extends string = string> = string extends keyof T
  ? { readonly [source: string]: readonly Label[] }
  : { readonly [Source in PatternsOf<keyof T & string> | `/${string}` | typeof APPLICATION]?: readonly Label[] }

/** A grant whose pattern, fields and values are checked against the tools `T`, and its `unless` against `Label`. */
export type Capability<T extends Tools = Tools, Label extends string = DefaultLabel<T>> = string extends keyof T
  ? Grant<string, unknown, string>
  : Grants<InputsByPattern<T>, Label>

type Bound = `${'<' | '<=' | '>' | '>=' | '==' | '!='}${'' | ' '}${number}`

type Shorthand<Table extends Record<Operator, unknown>> =
  | Table['eq']
  | Table['in']
  | ([Table['lte']] extends [never] ? never : Bound)
  | (Table['eq'] extends infer Text ? (Text extends string ? `${'==' | '!='}${Text}` : never) : never)
  | { readonly [Op in Operator]?: Table[Op] }

type FieldShorthands<Input> = AtMost<{
  readonly [Field in Fields<Input> as Exclude<Field['path'], ''>]?: Shorthand<Operands<Field['value']>>
}>

type ShorthandsByPattern<Inputs> = { readonly [Pattern in keyof Inputs]?: FieldShorthands<Inputs[Pattern]> }

/** Rules by tool and field: a bound (`'<=1000'`), a list, an exact value, or operators (`{ gt: 0, lte: 100 }`). */
export type ConstraintShorthand<T extends Tools = Tools> = string extends keyof T
  ? Readonly<Record<string, Readonly<Record<string, Shorthand<Operands<unknown>>>>>>
  : ShorthandsByPattern<InputsByPattern<T>>

/** Numbers of calls by tool or pattern. */
export type MaxCallsShorthand<T extends Tools = Tools> = {
  readonly [Pattern in PatternsOf<keyof T & string>]?: number
}
