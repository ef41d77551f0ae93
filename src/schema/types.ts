/** One reason why a Standard Schema refused a value. */
export interface SchemaIssue {
  readonly message: string
  readonly path?: ReadonlyArray<PropertyKey | { readonly key: PropertyKey }> | undefined
}

type Validation<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: ReadonlyArray<SchemaIssue> }

/** A schema from zod, valibot, arktype or any other library that follows https://standardschema.dev. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly version: 1
    readonly vendor: string
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>
    readonly types?: { readonly input: unknown; readonly output: Output } | undefined
  }
}

/** A JSON Schema: any draft from 4 to 2020-12, or OpenAPI's. */
export type JsonSchema = object & { readonly '~standard'?: never }

/** Either kind of schema. */
export type Schema = StandardSchema | JsonSchema

/** What a Standard Schema gives for a valid value. */
export type SchemaOutput<S extends StandardSchema> = NonNullable<S['~standard']['types']>['output']

interface Primitives {
  string: string
  number: number
  integer: number
  boolean: boolean
  null: null
}

type Flatten<T> = { [Key in keyof T]: T[Key] } & {}

type Present<S, Properties> =
  | (S extends { required: readonly (infer Key)[] } ? Key : never)
  | { [Key in keyof Properties]: Properties[Key] extends { default: unknown } ? Key : never }[keyof Properties]

type FromProperties<Properties, Required> = Flatten<
  { -readonly [Key in keyof Properties & Required]: FromJsonSchema<Properties[Key]> } & {
    -readonly [Key in Exclude<keyof Properties, Required>]?: FromJsonSchema<Properties[Key]>
  }
>

/** The type that a literal JSON Schema describes, or `Otherwise` where the compiler cannot tell. */
export type FromJsonSchema<S, Otherwise = unknown> = S extends { const: infer Value }
  ? Value
  : S extends { enum: readonly (infer Value)[] }
    ? Value
    : S extends { properties: infer Properties }
      ? FromProperties<Properties, Present<S, Properties>>
      : S extends { anyOf: readonly (infer Member)[] } | { oneOf: readonly (infer Member)[] }
        ? FromJsonSchema<Member>
        : S extends { type: 'array' }
          ? (S extends { items: infer Item } ? FromJsonSchema<Item> : unknown)[]
          : S extends { type: infer Name extends keyof Primitives }
            ? Primitives[Name]
            : S extends { type: readonly (infer Name extends keyof Primitives)[] }
              ? Primitives[Name]
              : Otherwise

/** Tells the two kinds of schema apart. */
export function isStandardSchema(schema: Schema): schema is StandardSchema {
  return '~standard' in schema
}
