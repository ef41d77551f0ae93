// What a model is told of the code tool, and what it may pass.

import { checkOptional, invalidOption, show } from '../core'
import type { Language } from '../run'
import type { Sandbox } from '../sandbox'

/** The options of `sandboxTool` that shape what the model is told. */
export interface DefinitionOptions {
  /** Default `run_code`, or `run_javascript` or `run_shell`. */
  name?: string
  /** Makes the tool take only this language. By default the model chooses. */
  language?: Language
}

/** The names in {@link DefinitionOptions}. */
export const DEFINITION_OPTIONS = ['name', 'language'] as const

/** What a model passes to the tool. */
export interface CodeInput {
  code: string
  language?: Language
}

/** The JSON Schema of {@link CodeInput}. */
export type CodeSchema = {
  type: 'object'
  properties: Record<string, { type: 'string'; description: string; enum?: string[] }>
  required: string[]
  additionalProperties: false
}

const LANGUAGES = ['javascript', 'shell'] as const

/** The code tool's name, description and schema. */
export class ToolDefinition {
  readonly name: string
  readonly description: string
  readonly schema: CodeSchema
  readonly #languages: readonly Language[]

  constructor(source: object, options: DefinitionOptions) {
    const described = source as Pick<Sandbox, 'describe'>
    if (typeof described?.describe !== 'function') {
      throw invalidOption(`sandboxTool takes what createSandbox or createConversations made, not ${show(source)}.`)
    }
    const { language, name = `run_${language ?? 'code'}` } = options ?? {}
    if (language !== undefined && !LANGUAGES.includes(language))
      throw invalidOption(`There is no language ${show(language)}.`)
    checkOptional(name, 'string', 'name')
    this.#languages = language ? [language] : LANGUAGES
    this.name = name
    this.description = described.describe(language && { languages: [language] })
    this.schema = {
      type: 'object',
      properties: {
        code: { type: 'string', description: 'The script to run.' },
        ...(!language && { language: { type: 'string', description: 'Default: javascript.', enum: [...LANGUAGES] } }),
      },
      required: ['code'],
      additionalProperties: false,
    }
  }

  /** Checks what the model passed. The error tells it what to pass. */
  parse(input: unknown): CodeInput {
    const { code, language } = (input ?? {}) as CodeInput
    if (typeof code !== 'string') throw new TypeError(`${this.name} takes { "code": "the script" }.`)
    if (language != null && !this.#languages.includes(language))
      throw new TypeError(`language must be ${this.#languages.join(' or ')}.`)
    return language ? { code, language } : { code }
  }
}
