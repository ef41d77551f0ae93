// What the model is told of each language.

const JAVASCRIPT =
  'JavaScript or TypeScript: top-level await works; print with console.log or return a value. Most Node globals exist, ' +
  'with modules such as fs, path, crypto and zlib, but no fetch or child_process; npm packages only from a node_modules. ' +
  'Read CSV with csv.parse(text), which gives an object for each row, and not by splitting on commas.'

const JAVASCRIPT_EXAMPLE = [
  "const fs = require('fs')",
  "fs.writeFileSync('rows.json', JSON.stringify([{ n: 1 }, { n: 2 }]))",
  "return JSON.parse(fs.readFileSync('rows.json', 'utf8')).length",
]

const SHELL = 'Shell: bash with the usual text and file commands, such as grep, sed, awk, jq, sort and find.'

const SHELL_EXAMPLE = [`echo '[{"n":1},{"n":2}]' | jq 'map(.n) | add'`]

/** The languages that the model may use. */
export interface Languages {
  javascript: boolean
  shell: boolean
}

function fenced(language: string, lines: readonly string[]): string {
  return [`\n\`\`\`${language}`, ...lines, '```'].join('\n')
}

/** A paragraph for each language. The JavaScript example writes a file in the working directory. */
export function languageNotes({ javascript, shell }: Languages, canWrite: boolean): string[] {
  return [
    ...(javascript ? [JAVASCRIPT + (canWrite ? fenced('js', JAVASCRIPT_EXAMPLE) : '')] : []),
    ...(shell ? [SHELL + fenced('sh', SHELL_EXAMPLE)] : []),
  ]
}

/** How to read a file of more than `size`. */
export function largeFileNote({ javascript, shell }: Languages, size: string): string {
  const ways = [javascript && 'readline over fs.createReadStream', shell && "the shell's awk, grep or jq"]
  return `Stream a large file (over ${size}) and do not read it whole: use ${ways.filter(Boolean).join(', or ')}.`
}

/** How to call the tools and how to find one. */
export function toolNotes({ javascript, shell }: Languages): string[] {
  const inJavaScript =
    'In JavaScript each is an async global, also on `tools`, that takes one object. Use Promise.all for independent ' +
    'calls. A failed or denied call throws an error with a `code` and a message that says what to change. ' +
    '`await searchTools("words")` finds tools, `await describeTool("name")` gives a whole signature with its rules, ' +
    'and `await listTools()` names them all.'
  const inShell =
    "In the shell call one with `tool NAME --key value` or `tool NAME --json '{…}'`, which prints JSON, or an error " +
    'on stderr. Look tools up with `tool --search words`, `tool NAME --help` and `tool --list`.'
  return [...(javascript ? [inJavaScript] : []), ...(shell ? [inShell] : [])]
}
