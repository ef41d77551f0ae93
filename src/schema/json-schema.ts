// Checks values against a JSON Schema, with Ajv.

import type { Ajv, Options, ValidateFunction } from 'ajv'
import { CAN_INTERRUPT, withTimeLimit } from '../time-limit'
import { addChecks } from './checks'
import { toIssues } from './issues'
import type { SchemaNode } from './keywords'
import { withNumbers } from './long-integers'
import { compilePattern } from './pattern'
import { toProgram } from './program'
import { normalForm } from './reader'
import type { JsonSchema, SchemaIssue } from './types'

/** How long a validation that is not sure to be linear may hold the event loop. */
const TIME_LIMIT_MS = 100

const NO_EVAL = "a JSON Schema needs eval, which is forbidden here. Allow 'unsafe-eval', or use a Standard Schema"

const UNBOUNDED =
  "a browser could not stop a slow check against the tool's JSON Schema, which has a pattern with a lookaround or a " +
  'backreference, or refers to itself and has alternatives'

interface Compiled {
  validate: ValidateFunction
  /** Whether some input could make it take far longer than the input's size warrants. */
  needsTimeLimit: boolean
}

const compiledSchemas = new WeakMap<JsonSchema, Compiled>()

function createValidator(regExp: (source: string) => { test(text: string): boolean }): Ajv {
  const options: Options = {
    strict: false,
    strictNumbers: true,
    logger: false,
    meta: false,
    validateSchema: false,
    ownProperties: true,
    useDefaults: true,
    verbose: true,
    code: { regExp: Object.assign(regExp, { code: 'regExp' }) },
  }
  const ajv = new (require('ajv/dist/2020') as typeof import('ajv/dist/2020')).Ajv2020(options)
  addChecks(ajv)
  return ajv
}

function compile(schema: JsonSchema): Compiled {
  const normal = normalForm(schema)
  const text = JSON.stringify(normal)
  // Where a schema refers back to itself, alternatives can take time exponential in the input's depth, and
  // `uniqueItems` reads the input again at each level.
  let needsTimeLimit =
    text.includes('"$ref"') &&
    /"(anyOf|oneOf|allOf|if|not|uniqueItems|contains|dependentSchemas|dependencies|patternProperties)"/.test(text)
  const ajv = createValidator((source) => {
    const { test, mayBacktrack } = compilePattern(source)
    needsTimeLimit ||= mayBacktrack
    // Ajv tells its patterns apart by this text.
    return { test, toString: () => source }
  })
  const program = toProgram(normal, (probe) => {
    const accepts = ajv.compile(probe)
    return (value) => (needsTimeLimit ? withTimeLimit(TIME_LIMIT_MS, () => accepts(value)) : accepts(value))
  })
  const validate = ajv.compile(program)
  return { validate, needsTimeLimit }
}

/**
 * Checks a value, and fills in the schema's defaults. A large value comes with its own time limit.
 * Throws for a schema that cannot be compiled.
 */
export function validateJsonSchema(
  schema: JsonSchema,
  value: unknown,
  largeLimitMs: number | undefined,
): { value: unknown; issues?: undefined } | { issues: SchemaIssue[] } {
  let compiled = compiledSchemas.get(schema)
  if (!compiled) {
    try {
      compiled = compile(schema)
    } catch (error) {
      const problem =
        error instanceof EvalError ? NO_EVAL : `the tool's own schema is faulty (${(error as Error).message})`
      throw new Error(problem, { cause: error })
    }
    compiledSchemas.set(schema, compiled)
  }
  const { validate, needsTimeLimit } = compiled
  if (needsTimeLimit && !CAN_INTERRUPT) throw new Error(UNBOUNDED)
  const limitMs = largeLimitMs ?? (needsTimeLimit ? TIME_LIMIT_MS : undefined)
  const issues = withNumbers(value, (input) => {
    const check = (): SchemaIssue[] | undefined =>
      validate(input) ? undefined : toIssues(validate.schema as SchemaNode, validate.errors ?? [])
    return limitMs ? withTimeLimit(limitMs, check) : check()
  })
  // The errors hold the input, which may be large.
  validate.errors = null
  return issues ? { issues } : { value }
}
