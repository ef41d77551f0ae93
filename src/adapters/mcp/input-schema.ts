// The code tool's schema, in the one form that both majors of the server take.

import { z } from 'zod'
import type { CodeInput, CodeSchema } from '../definition'

/**
 * Major 1 takes only zod. Major 2 takes a schema that describes itself, which zod does only from 4.2.
 * `language` is optional: clients check their own calls against this, and make it strict where their model needs that.
 */
export function toInputSchema({ properties }: CodeSchema): z.ZodType<CodeInput, CodeInput> {
  const fields = Object.entries(properties).map(([field, { enum: choices, description }]) => [
    field,
    (choices ? z.enum(choices as [string]).nullish() : z.string()).describe(description),
  ])
  const schema = z.object(Object.fromEntries(fields))
  const standard = schema['~standard']
  if (!('jsonSchema' in standard)) {
    const describe = (): object => structuredClone({ type: 'object', properties, required: ['code'] })
    Object.assign(standard, { jsonSchema: { input: describe, output: describe } })
  }
  return schema as unknown as z.ZodType<CodeInput, CodeInput>
}
