import { shorten } from '../gate/failure'
import { validateJsonSchema } from './json-schema'
import { isStandardSchema, type Schema, type SchemaIssue } from './types'

const MAX_LISTED_ISSUES = 8

/** The value that a schema makes of an input, or why it refuses it. */
export type Applied = { value: unknown; problem?: undefined } | { problem: string }

function issueText({ message, path = [] }: SchemaIssue): string {
  const field = Array.from(path, (step) => String(typeof step === 'object' ? step.key : step)).join('.')
  return field ? `${shorten(field, 200)}: ${shorten(message, 500)}` : shorten(message, 500)
}

/** Applies a schema to an input, which it may change. Rejects if the schema itself throws or cannot be used. */
export async function applySchema(schema: Schema, input: unknown): Promise<Applied> {
  const result = isStandardSchema(schema)
    ? await schema['~standard'].validate(input)
    : validateJsonSchema(schema, input)
  if (!result.issues) return { value: result.value }
  const { length } = result.issues
  const texts = Array.from({ length: Math.min(length, MAX_LISTED_ISSUES) }, (_, index) =>
    issueText(result.issues[index] as SchemaIssue),
  )
  return {
    problem: [...new Set(texts)].join('; ') + (length > texts.length ? `; and ${length - texts.length} more` : ''),
  }
}
