'use strict'
// `await shell('…')`.

const OPTIONS = ['stdin', 'cwd', 'env']

const quote = (value) => `'${String(value).replaceAll("'", `'\\''`)}'`

/** By the quote or bracket that is open, what matters inside it. */
const TOKENS = {
  "'": /'/g,
  "$'": /\\.|'/gs,
  '"': /\\.|"|\$\(/gs,
  '(': /\\.|\$?'|["()]|<<<?|(?<=[\s;])#[^\n]*|\$$/gs,
}

/** Follows the quotes and brackets of a template's part in `open`, and gives the part as it should be written. */
function follow(part, open) {
  for (let at = 0; ;) {
    const inside = open.at(-1) ?? '('
    const tokens = Object.assign(TOKENS[inside], { lastIndex: at })
    const [token] = tokens.exec(part) ?? []
    at = tokens.lastIndex
    if (token === undefined) return part
    // Before a quote, the shell would drop it.
    if (token === '$') return `${part.slice(0, -1)}\\$`
    if (token === '<<') throw new TypeError('A value cannot follow << in shell`…`. Pass text with <<< ${text}')
    if (token === ')' || (inside !== '(' && inside.endsWith(token))) open.pop()
    else if (token === '$(') open.push('(')
    else if (token in TOKENS) open.push(token)
  }
}

/** The values go in as variables, so that the script's parser sees none of them, wherever it stands. */
function fromTemplate(parts, values) {
  const open = []
  const assignments = values.map((value, index) => `_value${index}=(${[value].flat(Infinity).map(quote).join(' ')}) `)
  const words = values.map((_, index) => {
    const before = follow(index === 0 ? `; ${parts[0]}` : parts[index], open)
    const inside = open.at(-1) ?? '('
    return before + (inside === '(' ? `"\${_value${index}[@]}"` : `${inside.at(-1)}"\${_value${index}[*]}"${inside}`)
  })
  return [...assignments, ...words, parts.at(-1)].join('')
}

function start(script, options = {}) {
  if (typeof script !== 'string') throw new TypeError("shell takes a script as a string: await shell('ls | wc -l')")
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new TypeError(`The second argument of shell is an object with any of ${OPTIONS.join(', ')}`)
  }
  const unknown = Object.keys(options).find((key) => !OPTIONS.includes(key))
  if (unknown !== undefined) throw new TypeError(`shell has no option ${unknown}. It has ${OPTIONS.join(', ')}`)
  const { stdin = '', cwd = '.' } = options
  if (typeof stdin !== 'string' && !(stdin instanceof Uint8Array)) {
    throw new TypeError('The stdin of shell is a string or a Uint8Array. For an object, use JSON.stringify')
  }
  const process = require('process')
  const variables = Object.entries({ ...process.env, ...options.env }).filter(([, value]) => value !== undefined)
  const env = Object.fromEntries(variables.map(([name, value]) => [name, String(value)]))
  let resolve
  const result = new Promise((settle) => (resolve = settle))
  native.start(script, { stdin, cwd: String(cwd), base: process.cwd(), env }, resolve)
  return result
}

/** As a template's tag, it passes each value as text. */
exports.shell = async function shell(script, ...rest) {
  return Array.isArray(script?.raw) ? start(fromTemplate(script.raw, rest)) : start(script, rest[0])
}
