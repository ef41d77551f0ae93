'use strict'
// Glob patterns: `*`, `**`, `?`, `[…]`, `@(a|b)` and `{a,b}`. Wildcards skip names that start with a dot.

const { expectType, unsupported } = require('internal/errors')
const { pathOf } = require('internal/fs/calls')
const { readdirSync } = require('internal/fs/directories')
const { Dirent } = require('internal/fs/entries')
const { lstatSync } = require('internal/fs/files')
const { basename, dirname, join, resolve } = require('path')

function expandBraces(pattern) {
  const group = /\{([^{}]*,[^{}]*)\}/.exec(pattern)
  if (!group) return [pattern]
  const [before, after] = [pattern.slice(0, group.index), pattern.slice(group.index + group[0].length)]
  return group[1].split(',').flatMap((choice) => expandBraces(before + choice + after))
}

/** A segment as `**`, as literal text, or as a test of a name. */
function compileSegment(segment) {
  // Node's `!(…)` is not the shell's.
  if (/!\(|\{\w+\.\.\w+\}/.test(segment)) {
    throw unsupported(`The glob syntax in "${segment}"`, 'use *, **, ?, [a-z] and {a,b}')
  }
  if (segment === '**' || !/[*?[]|[+@]\(/.test(segment)) return segment
  const glob = native.compile(segment.toWellFormed())
  return (name) => native.isMatch(glob, name.toWellFormed())
}

const compile = (pattern) => expandBraces(pattern).map((choice) => choice.split('/').map(compileSegment))

function matchesSegments(names, [segment, ...rest]) {
  if (segment === undefined) return names.length === 0
  if (names.length === 0) return false
  if (segment === '**') {
    if (matchesSegments(names, rest)) return true
    if (names[0][0] === '.') return false
    return (rest.length === 0 && names.length === 1) || matchesSegments(names.slice(1), [segment, ...rest])
  }
  return (
    (typeof segment === 'string' ? segment === names[0] : segment(names[0])) && matchesSegments(names.slice(1), rest)
  )
}

const matches = (path, pattern) => compile(pattern).some((segments) => matchesSegments(path.split('/'), segments))

function globSync(patterns, { cwd = '.', exclude, withFileTypes } = {}) {
  const locate = (path) => resolve(pathOf(cwd), path) + (path.endsWith('/') ? '/' : '')
  const statsOf = (path) => lstatSync(locate(path), { throwIfNoEntry: false })
  const entryOf = (path) => new Dirent(basename(path), statsOf(path).mode & 0o170000, dirname(locate(path)))
  const isExcluded = (path) => {
    if (Array.isArray(exclude)) return exclude.some((pattern) => matches(path, pattern))
    return exclude?.(withFileTypes ? entryOf(path) : path)
  }
  const children = (path) =>
    statsOf(`${path}/`)?.isDirectory() ? readdirSync(locate(path), { withFileTypes: true }) : []
  const found = new Set()
  const visit = (path, [segment, ...rest]) => {
    if (!statsOf(path) || (path !== '.' && isExcluded(path))) return
    if (segment === undefined) found.add(path.length > 1 ? path.replace(/\/$/, '') : path)
    else if (segment === '**') {
      visit(path, rest)
      for (const child of children(path)) {
        if (child.name[0] === '.') continue
        if (child.isDirectory()) visit(join(path, child.name), [segment, ...rest])
        else if (rest.length === 0) visit(join(path, child.name), rest)
      }
    } else if (typeof segment === 'string') visit(join(path, segment || '/'), rest)
    else for (const { name } of children(path)) if (segment(name)) visit(join(path, name), rest)
  }
  for (const pattern of [patterns].flat()) {
    for (const segments of compile(expectType(pattern, 'patterns', 'string')))
      visit(pattern[0] === '/' ? '/' : '.', segments)
  }
  return withFileTypes ? [...found].map(entryOf) : [...found]
}

module.exports = { globSync, matches }
