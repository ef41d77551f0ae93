// For a value that fits no member of a union, zod and valibot name no field, and keep each member's issues inside.

import type { SchemaIssue } from './types'

const MAX_DEPTH = 16

interface LibraryIssue extends SchemaIssue {
  code?: string
  /** In zod 4, with paths from the union. */
  errors?: LibraryIssue[][]
  /** In zod 3, with paths from the root. */
  unionErrors?: { issues: LibraryIssue[] }[]
  /** In valibot. */
  type?: string
  /** In valibot: those of all members in one row, with paths from the union. */
  issues?: LibraryIssue[]
}

function membersOf({ code, errors, unionErrors, type, issues: row, path = [] }: LibraryIssue): LibraryIssue[][] {
  if (type === 'union' && row?.some((issue) => issue.path)) {
    const codeOf = (issue: LibraryIssue): string => (issue.type === 'literal' ? 'invalid_value' : 'invalid_type')
    return row.map((issue) => [{ ...issue, code: codeOf(issue), path: [...path, ...(issue.path ?? [])] }])
  }
  if (code !== 'invalid_union') return []
  if (unionErrors) return unionErrors.map(({ issues }) => issues)
  return (errors ?? []).map((issues) => issues.map((issue) => ({ ...issue, path: [...path, ...(issue.path ?? [])] })))
}

/** How far a value is from a member: a wrong kind of value counts most, then a wrong tag, then any other issue. */
function distance(issues: readonly LibraryIssue[], unionDepth: number): number {
  const weigh = ({ code, path = [] }: LibraryIssue): number => {
    const isChoice = code === 'invalid_value' || code === 'invalid_literal'
    if (path.length === unionDepth && (isChoice || code === 'invalid_type')) return 1e9
    return path.length === unionDepth + 1 && isChoice ? 1e4 : 1
  }
  return issues.reduce((sum, issue) => sum + weigh(issue), 0)
}

/** The issues of the members that were meant, if `issue` is a union's; or else itself. */
export function meantIssues(issue: SchemaIssue, depth = 0): SchemaIssue[] {
  const members = depth < MAX_DEPTH ? membersOf(issue) : []
  if (members.length === 0) return [issue]
  const distances = members.map((issues) => distance(issues, issue.path?.length ?? 0))
  const least = Math.min(...distances)
  const nearest = members.filter((_, index) => distances[index] === least)
  return nearest.slice(0, 8).flatMap((issues, index) =>
    issues
      .slice(0, 8)
      .flatMap((each) => meantIssues(each, depth + 1))
      .map((each, place) => (index > 0 && place === 0 ? { path: each.path, message: `or: ${each.message}` } : each)),
  )
}
