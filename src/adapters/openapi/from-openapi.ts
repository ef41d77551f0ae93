// A tool for each operation of an OpenAPI document.

import { checkKeys, checkOptional, DEFAULT_LIMITS, invalidOption, show } from '../../core'
import { messageOf, shorten } from '../../failure'
import { identifierPath } from '../../tool-names'
import type { Tool, ToolContext } from '../../tool'
import { toExecute } from '../imported'
import { bodyOf, toPayload } from './body'
import { fieldsOf, itemsOf, operationsAt, readDocument, serverUrl, type Fields, type Operation } from './document'
import { perform, type Client } from './exchange'
import { parametersOf, toHeaders, toUrl, type HeaderMap } from './parameters'
import { Schemas } from './schemas'
import { secretsOf } from './secrets'

/** Headers by name. */
export type OpenApiHeaders = Readonly<Record<string, string>> | Iterable<readonly [string, string]>

/** An operation, for the options that choose among them. */
export interface OpenApiOperation {
  /** The tool's name. */
  name: string
  /** In capitals. */
  method: string
  /** As the document has it, such as `/pets/{id}`. */
  path: string
  tags: string[]
}

/** The options of {@link fromOpenApi}. */
export interface OpenApiOptions {
  /** Where every request goes. By default, the document's first server. */
  baseUrl?: string | URL
  /** Sent with each request, and never shown to a script. A function is asked for each call. */
  headers?: OpenApiHeaders | ((context: ToolContext) => OpenApiHeaders | PromiseLike<OpenApiHeaders>)
  /** Sends the requests in place of the global `fetch`. It must obey `redirect: 'manual'`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>
  /** A namespace: with `shop`, the operation `listOrders` becomes `shop.listOrders`. */
  prefix?: string
  /** Which operations become tools. By default, all. */
  filter?: (operation: OpenApiOperation) => boolean
  /** Which operations need approval. By default, none. */
  needsApproval?: (operation: OpenApiOperation) => boolean
  /** The other origins to which a redirect may lead, as for a download. They get no headers. */
  redirectOrigins?: readonly string[]
  /** A larger response is an error. Default 64 MiB. */
  maxResponseBytes?: number
}

const OPTIONS = [
  'baseUrl',
  'headers',
  'fetch',
  'prefix',
  'filter',
  'needsApproval',
  'redirectOrigins',
  'maxResponseBytes',
]
const MAX_DESCRIPTION_LENGTH = 1000
const MAX_NAME_LENGTH = 200

/** What the tools of one document share. */
interface Api {
  document: Fields
  options: OpenApiOptions
  base: URL
  /** `undefined` if a function gives them. */
  headers: HeaderMap | undefined
  client: Client
  schemas: Schemas
}

/** The address is never shown, since it may hold a key. */
function toWebUrl(address: string | URL | undefined): URL | undefined {
  const url = URL.canParse(String(address)) ? new URL(String(address)) : undefined
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !/[{}]/.test(url.host)
    ? url
    : undefined
}

function readHeaders(given: OpenApiHeaders | undefined): HeaderMap {
  const entries =
    Symbol.iterator in Object(given) ? [...(given as Iterable<[string, string]>)] : Object.entries(given ?? {})
  // The class `Headers` would quote a bad value in its error, and that may be a key.
  const bad = entries.find(([, value]) => typeof value !== 'string' || /[^\t -~\xa0-\xff]/.test(value.trim()))
  if (bad) throw invalidOption(`fromOpenApi: the header ${show(bad[0])} must be a string of one line.`)
  return new Map(entries.map(([name, value]) => [name.toLowerCase(), value.trim()]))
}

function toClient({
  fetch: send,
  redirectOrigins = [],
  maxResponseBytes = DEFAULT_LIMITS.maxPayloadBytes,
}: OpenApiOptions): Client {
  if (!Array.isArray(redirectOrigins) || !redirectOrigins.every(toWebUrl)) {
    throw invalidOption("redirectOrigins must be an array of origins, such as 'https://files.example.com'.")
  }
  if (typeof maxResponseBytes !== 'number' || !(maxResponseBytes > 0)) {
    throw invalidOption(`maxResponseBytes must be a number above 0, not ${show(maxResponseBytes)}.`)
  }
  return {
    fetch: (url, init) => (send ?? fetch)(url, init),
    redirectOrigins: new Set(redirectOrigins.map((origin: string) => new URL(origin).origin)),
    maxResponseBytes,
  }
}

function descriptionOf({ method, path, fields, shared }: Operation): string {
  const texts = [fields.summary ?? shared.summary, fields.deprecated ? 'Deprecated.' : '', fields.description]
  const lines = [...new Set(texts)].filter((text) => typeof text === 'string' && text.trim() !== '')
  return [shorten(lines.join('\n'), MAX_DESCRIPTION_LENGTH), `${method} ${path}`].filter(Boolean).join('\n')
}

function toTool(api: Api, operation: Operation): Tool {
  const { document, options, client, schemas } = api
  const { method, path, fields, shared } = operation
  const ownServer = options.baseUrl === undefined ? serverUrl(fields.servers ?? shared.servers) : undefined
  const base = ownServer === undefined ? api.base : toWebUrl(new URL(ownServer, api.base))
  if (!base) throw new Error('its server has no http or https address')
  const supplied = { headers: api.headers && new Set(api.headers.keys()), query: new Set(base.searchParams.keys()) }
  const parameters = parametersOf(document, operation, supplied)
  const body = bodyOf(document, operation)

  async function call(input: Fields, context: ToolContext): Promise<unknown> {
    const given = options.headers
    const all = api.headers ?? readHeaders(await (given as Extract<typeof given, Function>)(context))
    // The application chose its credentials for one server, and a document can name any other.
    const own = base?.origin === api.base.origin ? all : new Map<string, string>()
    const headers = toHeaders(parameters, input, own)
    if (!headers.has('accept')) headers.set('accept', 'application/json, */*;q=0.8')
    return perform(client, {
      label: `${method} ${path}`,
      method,
      url: toUrl(base as URL, path, parameters, input),
      headers,
      payload: body && input.body !== undefined ? toPayload(document, body, input.body) : undefined,
      signal: context.signal,
      secrets: secretsOf(all, api.base),
    })
  }

  return {
    description: descriptionOf(operation),
    inputSchema: schemas.input(parameters, body),
    outputSchema: schemas.output(operation),
    execute: toExecute(call),
  }
}

/** The `operationId`, or the method and path if there is none or an earlier operation has it. */
function nameOf({ method, path, fields }: Operation, taken: Set<string>): string {
  const id = String(fields.operationId ?? '')
    .slice(0, MAX_NAME_LENGTH)
    .replace(/[*\p{Cc}\u2028\u2029]/gu, '_')
    .replace(/^[./]+|[./]+$|(?<=[./])[./]+/g, '')
  const words = [method.toLowerCase(), ...(path.match(/\w+/g) ?? [])].join('_').slice(0, MAX_NAME_LENGTH)
  let name = id === '' || taken.has(identifierPath(id)) ? words : id
  for (let suffix = 2; taken.has(identifierPath(name)); suffix += 1) name = `${words}_${suffix}`
  taken.add(identifierPath(name))
  return name
}

function openApi(given: unknown, options: OpenApiOptions): Api {
  checkKeys(options, OPTIONS, 'the options of fromOpenApi')
  for (const name of ['fetch', 'filter', 'needsApproval'] as const) checkOptional(options[name], 'function', name)
  checkOptional(options.prefix, 'string', 'prefix')
  const document = readDocument(given)
  // An unset variable must not send a test's requests to the document's own server.
  const base = toWebUrl('baseUrl' in options ? options.baseUrl : serverUrl(document.servers))
  if (!base)
    throw invalidOption('fromOpenApi needs a baseUrl: a whole http or https address, with no user or password.')
  const headers = typeof options.headers === 'function' ? undefined : readHeaders(options.headers)
  return { document, options, base, headers, client: toClient(options), schemas: new Schemas(document) }
}

/**
 * A tool for each operation of an OpenAPI 3 document, named by its `operationId`. Its input has each parameter by name,
 * and `body`. An operation that cannot be used is left out, with a warning.
 */
export function fromOpenApi(document: object | string, options: OpenApiOptions = {}): Record<string, Tool> {
  const api = openApi(document, options)
  const { prefix, filter = () => true, needsApproval } = options
  const [tools, faults, taken] = [new Map<string, Tool>(), [] as string[], new Set<string>()]

  function attempt<Result>(what: string, work: () => Result): Result | undefined {
    try {
      return work()
    } catch (error) {
      faults.push(`${what}: ${messageOf(error)}`)
      return undefined
    }
  }

  for (const path of Object.keys(fieldsOf(api.document.paths)).filter((key) => !key.startsWith('x-'))) {
    for (const operation of attempt(path, () => operationsAt(api.document, path)) ?? []) {
      const name = (prefix ? `${prefix}.` : '') + nameOf(operation, taken)
      const summary = { name, method: operation.method, path, tags: itemsOf(operation.fields.tags).map(String) }
      const tool = filter(summary) ? attempt(name, () => toTool(api, operation)) : undefined
      if (tool) tools.set(name, needsApproval ? { ...tool, needsApproval: needsApproval(summary) !== false } : tool)
    }
  }
  const report = `fromOpenApi cannot use ${faults.length} of the operations. ${shorten(faults.join('; '), 4000)}`
  if (faults.length > 0 && tools.size === 0) throw invalidOption(report)
  if (faults.length > 0) process.emitWarning(report, 'SandkeepWarning')
  return Object.fromEntries(tools)
}
