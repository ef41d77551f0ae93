import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv'
import { isPlainObject } from '../gate/plain-data'
import { Interruption, withTimeLimit } from '../gate/pacing'
import { withAddon } from '../policy/native'
import type { JsonSchema, SchemaIssue } from './types'

/** How long a validation that is not sure to be linear may hold the event loop. */
const TIME_LIMIT_MS = 100

/** Formats whose checks are linear, or whose valid values are short enough for a length limit to bound them. */
const SHORT_FORMATS = ['date', 'time', 'date-time', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'] as const
const MAX_FORMATTED_LENGTH = 320

/**
 * Parsing a URL cannot be interrupted, and takes time quadratic in the length of a host that is not ASCII. The parser
 * skips some control characters, which no URI has, so those could hide a host.
 */
const SLOW_URL = /\p{Cc}|^ *(?:https?|wss?|ftp|file):[/\\]*[^/\\?#]{1025}/iu

interface Compiled {
  validate: ValidateFunction
  /** Whether some input could make it take far longer than the input's size warrants. */
  needsTimeLimit: boolean
}

const compiledSchemas = new WeakMap<JsonSchema, Compiled>()

function sortedKeys(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return ['\0BigInt', value.toString(16)]
  if (value instanceof Uint8Array) {
    return ['\0Bytes', Buffer.from(value.buffer, value.byteOffset, value.length).toString('base64')]
  }
  return isPlainObject(value)
    ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
    : value
}

function createValidator(dialect: unknown, options: Options): Ajv {
  const ajv: Ajv = /draft-0|2019-09/.test(String(dialect))
    ? new (require('ajv/dist/2019') as typeof import('ajv/dist/2019')).Ajv2019(options)
    : new (require('ajv/dist/2020') as typeof import('ajv/dist/2020')).Ajv2020(options)
  const { fullFormats } = require('ajv-formats/dist/formats') as typeof import('ajv-formats/dist/formats')
  for (const name of SHORT_FORMATS) {
    const format = fullFormats[name] as RegExp | { validate: (text: string) => boolean }
    const accepts = (text: string): boolean => ('validate' in format ? format.validate(text) : format.test(text))
    ajv.addFormat(name, (text) => text.length <= MAX_FORMATTED_LENGTH && accepts(text))
  }
  ajv.addFormat('uri', (text) => !SLOW_URL.test(text) && URL.canParse(text))
  // Ajv refuses draft 4's `id`, and its own `uniqueItems` compares every pair of items.
  ajv.removeKeyword('id').removeKeyword('uniqueItems')
  return ajv.addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    error: { message: 'must not have duplicate items' },
    errors: false,
    validate: (unique: boolean, items: unknown[]) =>
      !unique || new Set(items.map((item) => JSON.stringify(item, sortedKeys))).size === items.length,
  })
}

function compile(schema: JsonSchema): Compiled {
  const { $schema, $async: _, ...body } = schema as Record<string, unknown>
  const text = JSON.stringify(body)
  // Where a schema refers back to itself, alternatives can take time exponential in the input's depth, and
  // `uniqueItems` reads the input again at each level.
  let needsTimeLimit =
    /"\$(ref|dynamicRef|recursiveRef)"/.test(text) &&
    /"(anyOf|oneOf|allOf|if|not|uniqueItems|contains|dependentSchemas|dependencies|patternProperties)"/.test(text)
  const regExp = (source: string): { test(text: string): boolean; toString(): string } => {
    try {
      const linear = withAddon((addon) => new addon.LinearRegExp(source))
      const test = (subject: string): boolean => {
        const isMatch = linear.test(subject)
        // Under `not`, false would let the input through.
        if (isMatch === null) throw new Interruption(`it is too long to be checked against the pattern /${source}/`)
        return isMatch
      }
      // Ajv tells its patterns apart by this text.
      return { test, toString: () => source }
    } catch {
      needsTimeLimit = true
      return new RegExp(source, /\\[pP]\{/.test(source) ? 'u' : '')
    }
  }
  // Only older drafts write a tuple as an array of `items`.
  const dialect = $schema ?? (text.includes('"items":[') ? 'draft-07' : '2020-12')
  const ajv = createValidator(dialect, {
    strict: false,
    strictNumbers: true,
    logger: false,
    meta: false,
    validateSchema: false,
    ownProperties: true,
    useDefaults: true,
    code: { regExp: Object.assign(regExp, { code: 'regExp' }) },
  })
  const validate = ajv.compile(body)
  return { validate, needsTimeLimit }
}

function toIssue({ instancePath, keyword, params, message = 'is invalid' }: ErrorObject): SchemaIssue {
  const path = instancePath
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
  const unexpected: unknown = params.additionalProperty ?? params.unevaluatedProperty
  if (typeof unexpected === 'string') return { path: [...path, unexpected], message: 'is not a known field' }
  if (keyword === 'required') return { path: [...path, String(params.missingProperty)], message: 'is required' }
  if (keyword === 'enum') return { path, message: `must be one of ${JSON.stringify(params.allowedValues)}` }
  if (keyword === 'const') return { path, message: `must be ${JSON.stringify(params.allowedValue)}` }
  return { path, message }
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
      throw new Error(`the tool's own schema is faulty (${(error as Error).message})`, { cause: error })
    }
    compiledSchemas.set(schema, compiled)
  }
  const { validate, needsTimeLimit } = compiled
  const limitMs = largeLimitMs ?? (needsTimeLimit ? TIME_LIMIT_MS : undefined)
  if (limitMs ? withTimeLimit(limitMs, () => validate(value)) : validate(value)) return { value }
  return { issues: (validate.errors ?? []).slice(0, 100).map(toIssue) }
}
