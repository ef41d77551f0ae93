/** A value that a rule can compare for equality. */
export type Scalar = string | number | boolean | null

/** What a value looks like to a rule. */
type Judged<Value> = Value extends Date | URL ? string : Value extends ReadonlySet<infer Item> ? Item[] : Value

type Join<Path extends string, Key extends string> = Path extends '' ? Key : `${Path}.${Key}`

type Opaque = Scalar | undefined | bigint | Uint8Array | ((...parameters: never) => unknown)

type FieldsInside<Value, Path extends string, Depth extends 0[]> = Depth['length'] extends 6
  ? { path: Join<Path, string>; value: unknown }
  : unknown extends Value
    ? { path: Join<Path, string>; value: unknown }
    : Value extends Opaque
      ? never
      : Value extends readonly (infer Item)[]
        ? Fields<Item, Join<Path, `${number}`>, [...Depth, 0]>
        : Value extends ReadonlyMap<string, infer Item>
          ? Fields<Item, Join<Path, string>, [...Depth, 0]>
          : { [Key in keyof Value & string]-?: Fields<Value[Key], Join<Path, Key>, [...Depth, 0]> }[keyof Value &
              string]

/** Every path into a value, with the type that is found there. The empty path is the value itself. */
export type Fields<Value, Path extends string = '', Depth extends 0[] = []> =
  { path: Path; value: Judged<Value> } | FieldsInside<Judged<Value>, Path, Depth>

/** `Then` if a value of type `Value` can be a `Kind`. */
type If<Value, Kind, Then> = [Extract<Value, Kind>] extends [never] ? never : Then

type ItemOf<Value> = Value extends readonly (infer Item)[] ? Item : never

/** Stands for a value whose type is not known, so that every operator applies. */
type Anything = Scalar | readonly unknown[]

type ScalarOf<Value> = unknown extends Value ? Scalar : Extract<Value, Scalar>

interface KnownOperands<Value> {
  lt: If<Value, number | bigint, number>
  lte: If<Value, number | bigint, number>
  gt: If<Value, number | bigint, number>
  gte: If<Value, number | bigint, number>
  eq: ScalarOf<Value>
  ne: ScalarOf<Value>
  in: If<Value, Scalar, readonly ScalarOf<Value>[]>
  notIn: If<Value, Scalar, readonly ScalarOf<Value>[]>
  startsWith: If<Value, string, string>
  endsWith: If<Value, string, string>
  contains: If<Value, string, string> | ScalarOf<ItemOf<Value>>
  matches: If<Value, string, string>
  minLength: If<Value, string | readonly unknown[] | Uint8Array, number>
  maxLength: If<Value, string | readonly unknown[] | Uint8Array, number>
  pathWithin: If<Value, string, string | readonly string[]>
  urlHost: If<Value, string, string | readonly string[]>
}

/** What each operator takes on a field of type `Value`: `never` where it does not apply. */
export type Operands<Value> = KnownOperands<unknown extends Value ? Anything : Value>

/** The operators that take a value. */
export type Operator = keyof KnownOperands<unknown>

/** A rule that compares a field with a value. */
export interface Comparison<Path extends string, Op extends Operator, Value> {
  readonly param: Path
  readonly op: Op
  readonly value: Value
}

/** A rule that a field is there, or is not. */
export interface Presence<Path extends string> {
  readonly param: Path
  readonly op: 'exists' | 'absent'
}

/** A rule on the items of an array. The paths of its `rules` start from each item. */
export interface Quantifier<Path extends string, Rules> {
  readonly param: Path
  readonly op: 'every' | 'some'
  readonly rules: Rules
}

/** A rule made of others. */
export interface Combination<Rules> {
  readonly op: 'allOf' | 'anyOf'
  readonly rules: Rules
}

type Comparisons<Path extends string, Table, Op = Operator> = Op extends Operator & keyof Table
  ? [Table[Op]] extends [never]
    ? never
    : Comparison<Path, Op, Table[Op]>
  : never

type RuleOn<Field> = Field extends { path: infer Path extends string; value: infer Value }
  ? | Comparisons<Path, Operands<Value>>
    | Presence<Path>
    | (unknown extends Value
        ? Quantifier<Path, readonly Rule[]>
        : If<Value, readonly unknown[], Quantifier<Path, readonly Rule<ItemOf<Value>>[]>>)
  : never

/** A condition on an input of type `Input`. It is plain JSON: `{ param: 'amount', op: 'lte', value: 100 }`. */
export type Rule<Input = unknown> = RuleOn<Fields<Input>> | Combination<readonly Rule<Input>[]>
