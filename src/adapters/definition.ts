// What a model is told of the code tool, and what it may pass.

import { checkOptional, invalidOption, show } from '../core'
import type { DescribeOptions } from '../describe/describe'
import type { Language } from '../run'
import type { Sandbox } from '../sandbox'

/** The options of `sandboxTool` that shape what the model is told. */
export interface DefinitionOptions extends DescribeOptions {
  /** Default `run_code`, or `run_javascript` or `run_shell`. */
  name?: string
  /** Makes the tool take only this language. By default the model chooses. */
  language?: Language
  /** The tool's description, or a function that makes it from that of `describe()`. */
  description?: string | ((generated: string) => string)
}

/** The names in {@link DefinitionOptions}. */
export const DEFINITION_OPTIONS = ['name', 'language', 'description', 'languages', 'maxSignatureLength'] as const

/** What a model passes to the tool. */
export interface CodeInput {
  code: string
  language?: Language
}

/** The JSON Schema of {@link CodeInput}. Every field is required, as OpenAI's strict mode demands. */
export type CodeSchema = {
  type: 'object'
  properties: Record<string, { type: 'string'; description: string; enum?: string[] }>
  required: string[]
  additionalProperties: false
}

const LANGUAGES = ['javascript', 'shell'] as const

/** The languages that the options allow. */
function languagesOf({ language, languages }: DefinitionOptions): readonly Language[] {
  if (language !== undefined && languages !== undefined) throw invalidOption('Give either language or languages.')
  const given = languages ?? (language === undefined ? LANGUAGES : [language])
  if (!Array.isArray(given) || given.length === 0)
    throw invalidOption(`languages must list a language, not ${show(given)}.`)
  for (const each of given) if (!LANGUAGES.includes(each)) throw invalidOption(`There is no language ${show(each)}.`)
  return LANGUAGES.filter((each) => given.includes(each))
}

function descriptionOf(
  source: Pick<Sandbox, 'describe'>,
  options: DefinitionOptions,
  languages: readonly Language[],
): string {
  const { description = (generated) => generated, maxSignatureLength } = options
  const generated = source.describe({ languages, maxSignatureLength })
  const text: unknown = typeof description === 'function' ? description(generated) : description
  if (typeof text === 'string') return text
  throw invalidOption(`description must be a string, or a function that gives one, not ${show(text)}.`)
}

/** The code tool's name, description and schema. */
export class ToolDefinition {
  readonly name: string
  readonly description: string
  readonly schema: CodeSchema
  /** The language of a script that names none. */
  readonly defaultLanguage: Language
  readonly #languages: readonly Language[]

  constructor(source: object, options: DefinitionOptions) {
    const described = source as Pick<Sandbox, 'describe'>
    if (typeof described?.describe !== 'function') {
      throw invalidOption(`sandboxTool takes what createSandbox or createConversations made, not ${show(source)}.`)
    }
    const languages = languagesOf(options ?? {})
    const only = languages.length === 1 ? languages[0] : undefined
    checkOptional(options?.name, 'string', 'name')
    this.#languages = languages
    this.defaultLanguage = only ?? 'javascript'
    this.name = options?.name ?? `run_${only ?? 'code'}`
    this.description = descriptionOf(described, options ?? {}, languages)
    const properties: CodeSchema['properties'] = { code: { type: 'string', description: 'The script to run.' } }
    if (!only) properties.language = { type: 'string', description: 'Default: javascript.', enum: [...languages] }
    this.schema = { type: 'object', properties, required: Object.keys(properties), additionalProperties: false }
  }

  /** Checks what the model passed, which may lack a language. The error tells it what to pass. */
  parse(input: unknown): CodeInput {
    const { code, language } = (input ?? {}) as CodeInput
    if (typeof code !== 'string') throw new TypeError(`${this.name} takes { "code": "the script" }.`)
    if (language != null && !this.#languages.includes(language))
      throw new TypeError(`language must be ${this.#languages.join(' or ')}.`)
    return language ? { code, language } : { code }
  }
}
