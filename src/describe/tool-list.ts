// The tools in the description. As they grow in number, less is said of each, and the rules are the last to go.

import { shorten } from '../failure'
import type { NamedTool } from '../registry'
import type { Authority } from '../policy/authority'
import { calleeOf, declarationOf, DETAILS, rulesOf, type Detail } from './declaration'
import { groupBy, listWithin } from '../lists'
import { commentText } from './typescript'

/** Names take more tokens for their length than prose does. */
const MAX_NAMES_LENGTH = 1800
const MAX_NAMESPACES_LENGTH = 1000
const MAX_RULES_LENGTH = 1200

const ABRIDGED = 'Some are abridged: look one up for its types and its result.'

const lengthOf = (lines: readonly string[]): number => lines.reduce((sum, line) => sum + line.length + 1, 0)

/** The declarations of as many of the first tools as fit. */
function leading(tools: readonly NamedTool[], authority: Authority, detail: Detail, length: number): string[] {
  const aliases = new Set<string>()
  const lines = []
  let room = length
  for (const named of tools) {
    const line = declarationOf(named, authority, detail, aliases)
    if ((room -= line.length + 1) < 0) break
    lines.push(line)
  }
  return lines
}

/** Every tool in the greatest detail in which all fit, and the first ones in more, as far as there is room. */
function signatures(tools: readonly NamedTool[], authority: Authority, length: number): string | undefined {
  for (const [index, detail] of DETAILS.entries()) {
    const lines = leading(tools, authority, detail, length)
    if (lines.length < tools.length) continue
    const richer = DETAILS[index - 1]
    if (!richer) return ['Tools:', ...lines].join('\n')
    const aliases = new Set<string>()
    let room = length - lengthOf(lines)
    const improved = tools.map((named, place) => {
      const [line, longer] = [lines[place] as string, declarationOf(named, authority, richer, aliases)]
      if (longer.length - line.length > room) return line
      room -= longer.length - line.length
      return longer
    })
    return [`Tools. ${ABRIDGED}`, ...improved].join('\n')
  }
  return undefined
}

/** The namespaces of the tools, the largest first. */
function namespaces(names: readonly string[]): string {
  const listed = groupBy(names, (name) => /^[^.]+\.|^_*[^_]+_|^[a-z]+/.exec(name)?.[0] ?? name)
    .toSorted(([, a], [, b]) => b.length - a.length)
    .map(([prefix, members]) => (members.length === 1 ? (members[0] as string) : `${prefix}* (${members.length})`))
  return listWithin(listed, MAX_NAMESPACES_LENGTH)
}

/** Each rule once, with the tools that it binds. */
function rulesSection(tools: readonly NamedTool[], authority: Authority): string[] {
  const lines = groupBy(tools, (named) => rulesOf(named, authority).map(commentText).join(' '))
    .filter(([rules]) => rules !== '')
    .map(([rules, bound]) => `${listWithin(bound.map(calleeOf), 300)}: ${shorten(rules, 400)}`)
  return lines.length > 0 ? [`Rules:\n${listWithin(lines, MAX_RULES_LENGTH, '\n')}`] : []
}

/** The tools, with at most `length` characters of signatures. */
export function toolList(tools: readonly NamedTool[], authority: Authority, length: number): string {
  const all = signatures(tools, authority, length)
  if (all !== undefined) return all
  const names = tools.map(calleeOf)
  const namesLength = lengthOf(names) + names.length
  if (namesLength > MAX_NAMES_LENGTH) {
    const advice = 'Tools, by namespace. Look one up before you call it:'
    return [`${advice} ${namespaces(names)}`, ...rulesSection(tools, authority)].join('\n')
  }
  const lines = leading(tools, authority, 'fields', length - namesLength)
  return [
    ...(lines.length > 0 ? [`Tools. ${ABRIDGED}`, ...lines] : []),
    `${lines.length > 0 ? 'More tools' : 'Tools'}, to look up before you call them: ${names.slice(lines.length).join(', ')}`,
    ...rulesSection(tools.slice(lines.length), authority),
  ].join('\n')
}
