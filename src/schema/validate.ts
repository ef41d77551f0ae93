import { shorten } from '../failure'
import { Interruption, paced } from '../pacing'
import { withTimeLimit } from '../time-limit'
import { inTurns } from '../values/steps'
import { guardBytes } from './bytes'
import { validateJsonSchema } from './json-schema'
import { meantIssues } from './library-unions'
import { isStandardSchema, type Schema, type SchemaIssue, type StandardSchema } from './types'

const MAX_LISTED_ISSUES = 8

/** Past this length any schema gets a time limit: slow checks of many items add up, and their faults fill the heap. */
const LARGE_LENGTH = 16 * 1024
const LARGE_TIME_LIMIT_MS = 2000

/** The value that a schema makes of an input, or why it refuses it. */
export type Applied = { value: unknown; problem?: undefined } | { problem: string }

type Run = { readonly ended: boolean }
type Validation = Awaited<ReturnType<StandardSchema['~standard']['validate']>>

function issueText({ message, path = [] }: SchemaIssue): string {
  const field = Array.from(path, (step) => String(typeof step === 'object' ? step.key : step)).join('.')
  return field ? `${shorten(field, 200)}: ${shorten(message, 500)}` : shorten(message, 500)
}

function check(schema: Schema, input: unknown, limitMs: number | undefined, run: Run | undefined): Promise<Validation> {
  return paced(() => {
    if (!isStandardSchema(schema)) return validateJsonSchema(schema, input, limitMs)
    const validate = (): Validation | Promise<Validation> => schema['~standard'].validate(input)
    return limitMs ? withTimeLimit(limitMs, validate) : validate()
  }, run)
}

/** Whether the schema lists the keys of long bytes in a large input. */
async function listsBytes(schema: Schema, input: unknown, run: Run | undefined): Promise<boolean> {
  const guarded = await inTurns(guardBytes(input))
  if (!guarded) return false
  try {
    await check(schema, guarded.input, LARGE_TIME_LIMIT_MS, run)
  } catch (error) {
    // Any other failure may be the stand-ins' doing.
    if (error instanceof Interruption) throw error
  } finally {
    guarded.undo()
  }
  return guarded.wasListed()
}

/**
 * Applies a schema to an input, which it may change. `textLength` is that of the input's text form.
 * Rejects if the schema itself throws, cannot be used or takes too long, or if the run ends while the check waits.
 */
export async function applySchema(schema: Schema, input: unknown, textLength = 0, run?: Run): Promise<Applied> {
  const isLarge = textLength > LARGE_LENGTH
  if (isLarge && (await listsBytes(schema, input, run))) return { problem: 'it has bytes where an object is expected' }
  const result = await check(schema, input, isLarge ? LARGE_TIME_LIMIT_MS : undefined, run)
  if (!result.issues) return { value: result.value }
  const { length } = result.issues
  const first = Array.from({ length: Math.min(length, MAX_LISTED_ISSUES) }, (_, index) => result.issues[index])
  const texts = [...new Set(first.flatMap((issue) => meantIssues(issue as SchemaIssue)).map(issueText))]
  const more = length - first.length + Math.max(0, texts.length - MAX_LISTED_ISSUES)
  return { problem: texts.slice(0, MAX_LISTED_ISSUES).join('; ') + (more > 0 ? `; and ${more} more` : '') }
}
