import type { Schema } from '../schema/types'
import { applySchema, type Applied } from '../schema/validate'
import { encodeValue } from '../values'
import { copyData } from '../plain-data'
import type { GateRun } from './types'

/**
 * Applies a tool's schema to an input that an approver has edited.
 *
 * What the approver saw had been through the schema already. One that turns dollars into cents would do so again, and
 * the tool would get an amount that nobody saw. So a schema that changes its own output takes no edit.
 */
export async function checkEdit(schema: Schema | undefined, input: unknown, run: GateRun): Promise<Applied> {
  if (!schema) return { value: input }
  const size = encodeValue(input).length
  const once = await applySchema(schema, copyData(input), size, run)
  if (once.problem !== undefined) return once
  const twice = await applySchema(schema, copyData(once.value), size, run)
  if (twice.problem !== undefined || encodeValue(twice.value) === encodeValue(once.value)) return once
  return { problem: 'its schema would convert the edited values a second time' }
}
