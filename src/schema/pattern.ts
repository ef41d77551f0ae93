// A schema's patterns should be JavaScript's. Servers in Python, Go and Rust write their own language's.

import { Interruption } from '../pacing'
import { withAddon } from '../policy/native'

/** A compiled pattern. */
export interface Matcher {
  test(text: string): boolean
  /** Whether some text could make it take far longer than the text's length warrants. */
  readonly mayBacktrack: boolean
}

const POSIX_CLASSES: Record<string, string> = {
  alnum: '0-9A-Za-z',
  alpha: 'A-Za-z',
  ascii: '\\x00-\\x7f',
  blank: ' \\t',
  cntrl: '\\x00-\\x1f\\x7f',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-/:-@\\[-`{-~',
  space: ' \\t-\\r',
  upper: 'A-Z',
  word: '\\w',
  xdigit: '0-9A-Fa-f',
}

/** Flags for the whole pattern, at its start. */
const LEADING_FLAGS = /^(\^?)\(\?([imsu]+)\)/

/** A whole character class, an escape, or the start of one of Python's groups. */
const TOKEN = /\[(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\(?:x\{\w+\}|[pP][A-Z]|.)|\(\?P(?:<|=\w+\))/gs
const CLASS_TOKEN = /\[:\w+:\]|\\(?:x\{\w+\}|[pP][A-Z]|.)/gs

function translateEscape(escape: string): string {
  if (escape.startsWith('\\x{')) return `\\u${escape.slice(2)}`
  if (escape.length === 3) return `${escape.slice(0, 2)}{${escape[2]}}`
  // JavaScript would take an unknown one for the letter itself.
  if (/[aeghijlmoqyzAC-RT-VX-Z]/.test(escape) && escape !== '\\D' && escape !== '\\P') {
    throw new Error(`the escape ${escape} is not supported`)
  }
  return escape
}

function translateMember(member: string): string {
  if (member.startsWith('\\')) return translateEscape(member)
  const name = member.slice(2, -2)
  if (!Object.hasOwn(POSIX_CLASSES, name)) throw new Error(`the class ${member} is not supported`)
  return POSIX_CLASSES[name] as string
}

function translate(pattern: string): { source: string; flags: string } {
  const flags = [...new Set(LEADING_FLAGS.exec(pattern)?.[2]?.replaceAll('u', ''))].join('')
  const isMultiline = flags.includes('m')
  const source = pattern.replace(LEADING_FLAGS, '$1').replace(TOKEN, (token) => {
    if (token.startsWith('[')) return `[${token.slice(1).replace(CLASS_TOKEN, translateMember)}`
    if (token.startsWith('(')) return token === '(?P<' ? '(?<' : `\\k<${token.slice(4, -1)}>`
    if (token === '\\A') return isMultiline ? '(?<![^])' : '^'
    if (token === '\\Z' || token === '\\z') return isMultiline ? '(?![^])' : '$'
    return translateEscape(token)
  })
  return { source, flags }
}

function backtracking(source: string, flags: string): Matcher {
  const expression = new RegExp(source, /\\[pPu]\{/.test(source) ? `${flags}u` : flags)
  return { test: (text) => expression.test(text), mayBacktrack: true }
}

function linear(source: string, flags: string): Matcher {
  const expression = withAddon((addon) => new addon.LinearRegExp(flags ? `(?${flags}:${source})` : source))
  const test = (text: string): boolean => {
    const isMatch = expression.test(text)
    // Under `not`, false would let the input through.
    if (isMatch === null) throw new Interruption(`it is too long to be checked against the pattern /${source}/`)
    return isMatch
  }
  return { test, mayBacktrack: false }
}

function compileWith(pattern: string, first: typeof linear, second: typeof linear): Matcher {
  const { source, flags } = translate(pattern)
  try {
    return first(source, flags)
  } catch {
    return second(source, flags)
  }
}

/** Compiles a pattern, to run in linear time if it can. */
export function compilePattern(pattern: string): Matcher {
  return compileWith(pattern, linear, backtracking)
}

/** Throws if {@link compilePattern} would, at a small part of its cost. */
export function checkPattern(pattern: string): void {
  try {
    compileWith(pattern, backtracking, linear)
  } catch (error) {
    const reason = (error as Error).message.replace(/^.* cannot be used: /s, '')
    throw new Error(`the pattern /${pattern}/ cannot be used: ${reason}`, { cause: error })
  }
}
