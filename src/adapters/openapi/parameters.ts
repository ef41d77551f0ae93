// An operation's parameters, and the address and headers that they make.

import { fieldsOf, isJsonType, itemsOf, resolved, type Fields, type Operation } from './document'
import { toHeaderText, toPairs, toPathText, type Pair, type Style } from './styles'
import { jsonText } from './text'

/** Where a parameter goes. When two have one name, the earlier here keeps it. */
const PLACES = ['path', 'query', 'header', 'cookie'] as const

const STYLES = {
  path: ['simple', 'label', 'matrix'],
  query: ['form', 'spaceDelimited', 'pipeDelimited', 'deepObject'],
  header: ['simple'],
  cookie: ['form'],
}

/** The headers that say who is asking, where the request goes or how it is framed. No script sets them. */
const RESERVED_HEADER =
  /^(accept|authorization|connection|content-(length|type)|cookie|expect|forwarded|host|keep-alive|proxy-.*|te|transfer-encoding|upgrade|x-forwarded-.*)$/

const PLACEHOLDER = /\{([^{}]+)\}/g

/** Headers by their names in lower case. */
export type HeaderMap = ReadonlyMap<string, string>

/** A parameter that a script gives. */
export interface Parameter extends Style {
  place: (typeof PLACES)[number]
  /** The document's own object, which operations may share. */
  declared: Fields
  isRequired: boolean
  /** Whether its value is written as JSON. */
  isJson: boolean
}

/** The parameters that the application gives, and a script therefore does not. */
export interface Supplied {
  /** In lower case. `undefined` if a function gives them, which may give any. */
  headers: ReadonlySet<string> | undefined
  query: ReadonlySet<string>
}

function declaredParameters(document: Fields, { path, fields, shared }: Operation): Fields[] {
  const byKey = new Map<string, Fields>()
  for (const [, name] of path.matchAll(PLACEHOLDER)) byKey.set(`path ${name}`, { name, in: 'path' })
  for (const each of [...itemsOf(shared.parameters), ...itemsOf(fields.parameters)]) {
    const parameter = resolved(document, each)
    const { name, in: place } = parameter
    if (typeof name !== 'string' || !PLACES.includes(place as 'path')) {
      throw new Error(`its parameter ${String(name)} is in ${String(place)}, and not in ${PLACES.join(', ')}`)
    }
    if (place !== 'path' || byKey.has(`path ${name}`)) {
      byKey.set(`${place} ${place === 'header' ? name.toLowerCase() : name}`, parameter)
    }
  }
  return PLACES.flatMap((place) => [...byKey.values()].filter((parameter) => parameter.in === place))
}

function isForScripts({ name, in: place }: Fields, supplied: Supplied): boolean {
  if (place === 'query') return !supplied.query.has(name as string)
  const header = (name as string).toLowerCase()
  return place !== 'header' || !(RESERVED_HEADER.test(header) || supplied.headers?.has(header))
}

/** The parameters of an operation that a script gives. One whose name is taken is known as `query_NAME`, or the like. */
export function parametersOf(document: Fields, operation: Operation, supplied: Supplied): Parameter[] {
  const taken = new Set(operation.fields.requestBody ? ['body'] : [])
  const declared = declaredParameters(document, operation).filter((each) => isForScripts(each, supplied))
  return declared.map((fields) => {
    const [name, place] = [fields.name as string, fields.in as Parameter['place']]
    let field = name
    while (taken.has(field)) field = `${place}_${field}`
    taken.add(field)
    const style = String(fields.style ?? STYLES[place][0])
    if (!STYLES[place].includes(style)) throw new Error(`its parameter ${name} has the style ${style}, in the ${place}`)
    const [mediaType = ''] = Object.keys(fieldsOf(fields.content))
    return {
      name,
      field,
      place,
      style,
      explode: Boolean(fields.explode ?? style === 'form'),
      declared: fields,
      isRequired: place === 'path' || (fields.required === true && (place !== 'header' || !!supplied.headers)),
      isJson: isJsonType(mediaType),
    }
  })
}

/** The parameters in one place that the input has a value for, with those values. */
function given(parameters: readonly Parameter[], place: Parameter['place'], input: Fields): [Parameter, unknown][] {
  return parameters
    .filter(({ place: own, field }) => own === place && Object.hasOwn(input, field) && (input[field] ?? null) !== null)
    .map((each) => [each, each.isJson ? jsonText(input[each.field], each.field) : input[each.field]])
}

function fillPath(template: string, parameters: readonly Parameter[], input: Fields): string {
  const texts = new Map(given(parameters, 'path', input).map(([each, value]) => [each.name, toPathText(each, value)]))
  const fillSegment = (segment: string): string => {
    const filled = segment.replace(PLACEHOLDER, (_, name: string) => texts.get(name) ?? '')
    // Escaping does not keep these from leading to another operation.
    if (filled !== segment && /^\.{0,2}$/.test(filled)) {
      throw new TypeError(`${segment} in the path cannot be ${JSON.stringify(filled)}.`)
    }
    return filled
  }
  return template.split('/').map(fillSegment).join('/')
}

/** The members of an exploded object are named by the script, and must not pass for other parameters. */
function pairsIn(place: 'query' | 'cookie', parameters: readonly Parameter[], input: Fields, fixed: string[]): Pair[] {
  const names = new Set([...fixed, ...parameters.filter((each) => each.place === place).map(({ name }) => name)])
  return given(parameters, place, input).flatMap(([parameter, value]) => {
    const pairs = toPairs(parameter, value)
    const isOther = (name: string): boolean => name !== parameter.name && names.has(name)
    const keys = parameter.style === 'deepObject' ? [] : pairs.map(([name]) => decodeURIComponent(name))
    const clash = keys.find((key) => isOther(key) || isOther(key.replace(/\[.*/s, '')))
    if (clash !== undefined)
      throw new TypeError(`${parameter.field} cannot have "${clash}", which is another parameter.`)
    return pairs
  })
}

/** The address of a request. Only the path and the query of `base` are added to, so the host stays. */
export function toUrl(base: URL, template: string, parameters: readonly Parameter[], input: Fields): URL {
  // Some documents tell the operations of one path apart by a query or a fragment in it.
  const [path = '', fixedQuery = ''] = template.replace(/#.*/s, '').split(/\?(.*)/s)
  const url = new URL(base)
  url.pathname = `${base.pathname.replace(/\/$/, '')}/${fillPath(path.replace(/^\//, ''), parameters, input)}`
  const fixed = [base.search.slice(1), fillPath(fixedQuery, parameters, input)].filter(Boolean)
  const pairs = pairsIn('query', parameters, input, [...new URLSearchParams(fixed.join('&')).keys()])
  url.search = [...fixed, ...pairs.map((pair) => pair.join('='))].join('&')
  return url
}

/** The headers of a request: the script's, and over them the application's `own`. */
export function toHeaders(parameters: readonly Parameter[], input: Fields, own: HeaderMap): Map<string, string> {
  const headers = new Map(
    given(parameters, 'header', input).map(([each, value]) => [each.name.toLowerCase(), toHeaderText(each, value)]),
  )
  own.forEach((value, name) => headers.set(name, value))
  const ownCookies = own.get('cookie')?.split(/;\s*/) ?? []
  const ownNames = ownCookies.map((cookie) => cookie.replace(/=.*/s, ''))
  const cookies = pairsIn('cookie', parameters, input, ownNames).filter(([name]) => !ownNames.includes(name))
  if (cookies.length > 0) headers.set('cookie', [...ownCookies, ...cookies.map((pair) => pair.join('='))].join('; '))
  return headers
}
