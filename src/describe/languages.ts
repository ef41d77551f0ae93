// What the model is told of each language.

const JAVASCRIPT =
  'JavaScript or TypeScript: top-level await works; print with console.log or return a value. Most Node globals and ' +
  'modules exist, but no fetch or child_process, and npm packages only if the files have a node_modules. ' +
  'Read CSV with csv.parse(text, { cast: true }), which gives an object for each row, and not by splitting on commas. ' +
  "require('xlsx') has SheetJS's readFile(path, { cellDates: true }), utils.sheet_to_json, utils.json_to_sheet and " +
  "writeFile; it also reads xls and ods. There are require('node:sqlite') and require('yaml') too."

const JAVASCRIPT_EXAMPLE = [
  "const fs = require('fs')",
  "fs.writeFileSync('rows.json', JSON.stringify([{ n: 1 }, { n: 2 }]))",
  "return JSON.parse(fs.readFileSync('rows.json', 'utf8')).length",
]

const SHELL =
  'Shell: bash with the usual text and file commands, such as grep, sed, awk, jq, sort and find, but no python or ' +
  "curl. It also has rg, zip, unzip, yq (jq's language, for YAML, XML, TOML and CSV), xlsx2csv (-a for all sheets) " +
  'and sqlite3 (`.import --csv FILE TABLE` makes TEXT columns, so CAST to compare numbers).'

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
  const ways = [
    javascript && '`for (const row of csv.rows(path))` or readline',
    shell && "the shell's awk, grep or sqlite3",
  ]
  return `Stream a large file (over ${size}) and do not read it whole: use ${ways.filter(Boolean).join(', or ')}.`
}

/** How to hand a file over. In JavaScript a tool that is named `attach` takes the place of ours. */
export function attachNote({ javascript, shell }: Languages, isNameTaken: boolean): string {
  const ways = [javascript && !isNameTaken && '`attach(path)`', shell && '`attach FILE` in the shell'].filter(Boolean)
  if (ways.length === 0) return ''
  return `To hand a file to the user, or to see an image, use ${ways.join(', or ')}.`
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
