// The schemas of an operation's input and result.

import { createSchemaReader } from '../../core'
import type { StandardSchema } from '../../schema/types'
import type { Body } from './body'
import { fieldsOf, isJsonType, resolved, type Fields, type Operation } from './document'
import type { Parameter } from './parameters'

function withNote(description: unknown, note: string): string {
  return typeof description === 'string' && description !== '' ? `${note}. ${description}` : note
}

function adjustInput(document: Fields, given: Fields): Fields {
  const { default: value, oneOf, ...node } = given
  // The server applies its own defaults. Filled in here, they would overwrite what a PATCH leaves alone.
  if (value !== undefined && value !== null)
    node.description = withNote(node.description, `Default ${JSON.stringify(value)}`)
  // Documents write oneOf for alternatives that overlap, which their servers tell apart by other means.
  if (oneOf && node.anyOf) node.allOf = [...((node.allOf ?? []) as unknown[]), { anyOf: oneOf }]
  else if (oneOf) node.anyOf = oneOf
  if (Array.isArray(node.required)) {
    const isReadOnly = (name: string): boolean => {
      const field = fieldsOf(fieldsOf(node.properties)[name])
      return (String(field.$ref).startsWith('#/') ? resolved(document, field) : field).readOnly === true
    }
    node.required = node.required.filter((name: string) => !isReadOnly(name))
  }
  const isFile = node.format === 'binary' || (typeof node.contentMediaType === 'string' && !node.contentEncoding)
  return isFile ? { description: withNote(node.description, 'Bytes or text') } : node
}

/** A result is only described, and the model needs its shape more than the notes on each of its fields. */
function adjustOutput(given: Fields): Fields {
  const { description: _description, format: _format, default: _default, ...node } = given
  return node.type === 'integer' ? { ...node, type: 'number' } : node
}

/** Makes the schemas of one document's operations. */
export class Schemas {
  readonly #document: Fields
  readonly #inputs: ReturnType<typeof createSchemaReader>
  readonly #outputs: ReturnType<typeof createSchemaReader>
  readonly #ofParameters = new Map<Fields, Fields>()

  constructor(document: Fields) {
    const ignoresSiblings = /^3(\.0|$)/.test(String(document.openapi))
    this.#document = document
    this.#inputs = createSchemaReader(document, { ignoresSiblings, adjust: (node) => adjustInput(document, node) })
    this.#outputs = createSchemaReader(document, { ignoresSiblings, adjust: adjustOutput })
  }

  /** An object with each parameter, and `body`. Throws if it cannot be used. */
  input(parameters: readonly Parameter[], body: Body | undefined): object {
    const fields = parameters.map(({ field, isRequired, declared }) => ({
      field,
      isRequired,
      schema: this.#ofParameter(declared),
    }))
    if (body) fields.push({ field: 'body', isRequired: body.isRequired, schema: body.schema })
    return this.#inputs.read({
      type: 'object',
      properties: Object.fromEntries(fields.map(({ field, schema }) => [field, schema])),
      required: fields.filter(({ isRequired }) => isRequired).map(({ field }) => field),
      additionalProperties: false,
    })
  }

  /** One object for each parameter, so that it is read once however many operations share it. */
  #ofParameter(declared: Fields): Fields {
    let schema = this.#ofParameters.get(declared)
    if (!schema) {
      const { description, content } = declared
      const given = declared.schema ?? fieldsOf(Object.values(fieldsOf(content))[0]).schema
      schema = { ...fieldsOf(given), ...(description ? { description } : {}) }
      this.#ofParameters.set(declared, schema)
    }
    return schema
  }

  /** The JSON of the first successful response. It is read only if the tool is described, since results are large. */
  output({ fields }: Operation): StandardSchema {
    const read = (): object | undefined => {
      const successes = Object.entries(fieldsOf(fields.responses)).filter(([status]) => status.startsWith('2'))
      const media = successes.flatMap(([, each]) => Object.entries(fieldsOf(resolved(this.#document, each).content)))
      const json = media.find(([type]) => isJsonType(type))?.[1]
      return json ? this.#outputs.read({ ...fieldsOf(fieldsOf(json).schema) }) : undefined
    }
    const standard = { version: 1, vendor: 'sandkeep', validate: (value: unknown) => ({ value }) } as const
    return { '~standard': Object.assign({ jsonSchema: { input: read, output: read } }, standard) }
  }
}
