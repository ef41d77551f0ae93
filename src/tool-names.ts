import RESERVED_GLOBALS from '../guest/js/reserved-globals.json'

const GLOBALS = new Set<string>(RESERVED_GLOBALS)

const RESERVED_WORDS = new Set(
  (
    'arguments await break case catch class const continue debugger default delete do else enum eval export extends ' +
    'false finally for function if implements import in instanceof interface let new null package private protected ' +
    'public return static super switch this throw true try typeof var void while with yield'
  ).split(' '),
)

/** The longest name that a tool can have. */
export const MAX_NAME_LENGTH = 256

const SIMPLE_NAME = /^[A-Za-z_$][\w$]*$/
// oxlint-disable-next-line no-control-regex -- control characters are what it refuses
const MALFORMED_NAME = /^$|^[./]|[./]$|[./][./]|[*\0-\x1f\x7f\u2028\u2029]/

/** Whether every segment of a name has text, and none could be taken for a wildcard. */
export function isValidName(name: string): boolean {
  return name.length <= MAX_NAME_LENGTH && (SIMPLE_NAME.test(name) || !MALFORMED_NAME.test(name))
}

/** A name or a pattern with `.` as its only separator. */
export function withDots(name: string): string {
  return name.includes('/') ? name.replaceAll('/', '.') : name
}

/** Whether text can stand as a property name without quotes. */
export function isIdentifierName(text: string): boolean {
  return SIMPLE_NAME.test(text)
}

let unicode: { foreign: RegExp; start: RegExp } | undefined

/** Turns any text into a JavaScript identifier. */
export function toIdentifier(text: string): string {
  if (SIMPLE_NAME.test(text)) return RESERVED_WORDS.has(text) ? `${text}_` : text
  // As literals, these would have their Unicode tables built while the package is imported, which takes 2 ms.
  unicode ??= { foreign: new RegExp('[^\\p{ID_Continue}$]', 'gu'), start: new RegExp('^[\\p{ID_Start}_$]', 'u') }
  const cleaned = text.replace(unicode.foreign, '_')
  return unicode.start.test(cleaned) ? cleaned : `_${cleaned}`
}

/** A tool's name with every segment an identifier. Two names that a script could confuse give the same text. */
export function identifierPath(name: string): string {
  return SIMPLE_NAME.test(name) ? toIdentifier(name) : name.split(/[./]/).map(toIdentifier).join('.')
}

/** How a script calls a tool. After a dot, a reserved word needs no change. */
export function scriptName(name: string): string {
  const spell = (segment: string, index: number): string =>
    index > 0 && isIdentifierName(segment) ? segment : toIdentifier(segment)
  return name.split(/[./]/).map(spell).join('.')
}

/** Whether a name begins as one of the scripts' own globals is spelled. Such a tool is reached only through `tools`. */
export function startsWithGlobal(name: string): boolean {
  return GLOBALS.has(toIdentifier(name.split(/[./]/, 1)[0] ?? ''))
}

function lettersOf(name: string): string {
  return ` ${name.toLowerCase().replace(/[\s./_-]/g, '')} `
}

/** The few `names` most like `wanted`, the best first. Letter pairs forgive typing slips, case and word order alike. */
export function nearestNames(wanted: string, names: readonly string[]): string[] {
  const text = lettersOf(wanted)
  const pairs = [...new Set(Array.from({ length: text.length - 1 }, (_, index) => text.slice(index, index + 2)))]
  const scored = names.map((name) => {
    const letters = lettersOf(name)
    const shared = pairs.reduce((count, pair) => count + Number(letters.includes(pair)), 0)
    return { name, score: (2 * shared) / (letters.length - 1 + pairs.length) }
  })
  return scored
    .filter(({ score }) => score >= 0.3)
    .toSorted((a, b) => b.score - a.score)
    .slice(0, 3)
    .map(({ name }) => name)
}
