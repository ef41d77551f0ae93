// What each target starts from: inputs taken from the tests and samples, and a dictionary taken from the source.

import { readFileSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { parseTable } from '../__test__/support/cases.mjs'
import { root } from '../scripts/programs.mjs'

const read = (path, encoding = 'utf8') => readFileSync(join(root, path), encoding)
const filesIn = (path) =>
  statSync(join(root, path)).isFile()
    ? [path]
    : readdirSync(join(root, path)).flatMap((name) => filesIn(join(path, name)))

/** The scripts of the shell tables whose names match. */
const scripts = (names) =>
  filesIn('__test__/shell')
    .filter((path) => path.endsWith('.cases') && names.test(path))
    .flatMap((path) => parseTable(read(path)).entries.map(({ script }) => script))

/** The quoted programs that the tables give to a command, each after a line with its flags. */
const programs = (command) =>
  scripts(/./).flatMap((script) =>
    [...script.matchAll(new RegExp(`\\b${command} ([^'|\n]*)'([^']+)'`, 'g'))].map(
      ([, flags, program]) => `${flags}\n${program}`,
    ),
  )

/** Whole scripts, and their single lines, which are quicker to run and to mutate. */
const shellSeeds = () =>
  scripts(/language-|builtin-|findings-shell/).flatMap((script) => [script, ...script.split('\n')])

function protocolSeeds() {
  const values = ['{"\\u0000a":[1.5e3,null,"\\ud800\\""]}', '"\\u0000bAQL/AA=="', '["\\u0000n-12","\\u0000\\u0000"]']
  const text = (content) => String.fromCharCode(content.length) + content
  return [
    ...values.map((value) => `V${value}`),
    `V${'['.repeat(256)}${']'.repeat(256)}`,
    `O\x01\0\0${text('pay')}${text(values[0])}\0\x02${text(values[2])}\0\0\0`,
    `I\x01\x01\0\0${text('"\\u0000r0-2"')}${text('hi')}`,
    `F\x06${text('/a')}\0${text('/a/f')}\x01\x01\0\0\n${text('a')}${text('/b')}\t${text('/b/f')}${text('/c')}`,
  ]
}

function policySeeds() {
  const operands = { lte: 5, gt: 0.5, eq: 'a', ne: null, in: [1, 'a'], notIn: [true], contains: 'a', maxLength: 3 }
  const rules = Object.entries(operands).map(([op, value]) => ({ param: 'a.0', op, value }))
  rules.push(
    { op: 'anyOf', rules: rules.slice(0, 2) },
    { param: 'a', op: 'every', rules: [{ param: '', op: 'exists' }] },
  )
  const link = (rule) => JSON.stringify([{ pattern: 'a.**', alternatives: [{ rules: [rule], summed: ['n'] }] }])
  const inputs = ['{"a":[1,"a"],"n":2}', '{"a":["\\u0000x-ff","\\u0000l3"],"n":"\\u0000x1"}']
  return [
    Buffer.concat([
      Buffer.from('T'),
      Buffer.from(JSON.parse(read('__test__/policy/samples/token-1.json')).token, 'base64'),
    ]),
    ...rules.flatMap((rule) => inputs.map((input) => `L${link(rule)}\na/b\n${input}`)),
    'Pa.*.**/b\na/x/y.b',
    'RpathWithin\n/data\n/data/a/../b%2Fc?d',
    'RpathWithin\nC:\\data\nC:/data/a',
    'RurlHost\nexample.com\nhttps://Example.com.:443/a?b#c',
    'RurlHost\n*.example.com:8080\nhttp://a.example.com:8080/',
    'Rmatches\n^(?i:[a-c\\d-]{1,3}|\\u{41}\\b).(?<n>\\p{L}\\x41)*$\nab1.é',
  ]
}

/** For each target: the most bytes in an input, its seeds, and the source whose strings make its dictionary. */
export const TARGETS = {
  protocol: { maxBytes: 1024, seeds: protocolSeeds, source: [] },
  // These two add their own seeds, from the samples.
  snapshot: { maxBytes: 16_384, seeds: () => [], source: [] },
  recording: { maxBytes: 16_384, seeds: () => [], source: [] },
  policy: { maxBytes: 1024, seeds: policySeeds, source: ['crates/policy/src'] },
  paths: { maxBytes: 300, seeds: () => [], source: [] },
  shell: { maxBytes: 300, seeds: shellSeeds, source: ['guest/shell/src'] },
  awk: { maxBytes: 300, seeds: () => programs('awk'), source: ['guest/commands/awk/src', 'guest/pattern/src'] },
  sed: { maxBytes: 200, seeds: () => programs('sed'), source: ['guest/commands/text/src/sed', 'guest/pattern/src'] },
}

/** The short string literals of Rust source, in libFuzzer's dictionary format. */
export function dictionary(source) {
  const literals = source.flatMap(filesIn).flatMap((path) => read(path).match(/"[ !#-[\]-~]{2,16}"/g) ?? [])
  return [...new Set(['"\\x0a"', ...literals])].join('\n')
}
