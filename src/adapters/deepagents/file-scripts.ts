// The file tools, as scripts. Run in the sandbox, they are bound by `writable`, labels and limits as any script is, and
// show in its audit trail.

/** What each script starts with. `request` is its argument, and any content is its standard input. */
const PRELUDE = String.raw`
const fs = require('node:fs'), paths = require('node:path')
// deepagents keeps its own files in these folders, which are seldom writable.
const own = /^\/(large_tool_results|conversation_history|blobs)(?=\/|$)/.exec(request.path ?? '')?.[0]
const detour = own && !fs.existsSync(own) ? '/tmp' : ''
const path = paths.resolve(detour + (request.path ?? '.'))
const shown = (file) => file.slice(detour.length)
const info = (file) => {
  const stats = fs.statSync(file, { throwIfNoEntry: false }) ?? fs.lstatSync(file)
  const is_dir = stats.isDirectory()
  return { path: shown(file) + (is_dir ? '/' : ''), is_dir, size: is_dir ? 0 : stats.size, modified_at: stats.mtime.toISOString() }
}
// Pieces of a file that end where lines do, so that a large one is never held whole.
function* blocks(file) {
  const descriptor = fs.openSync(file, 'r'), chunk = Buffer.alloc(Math.min(fs.fstatSync(descriptor).size + 1, 1 << 20))
  try {
    let rest = []
    for (let length; (length = fs.readSync(descriptor, chunk, 0, chunk.length, null)) > 0; ) {
      const end = chunk.lastIndexOf(10, length - 1) + 1
      if (end > 0) yield Buffer.concat([...rest.splice(0), chunk.subarray(0, end)]).toString()
      if (end < length) rest.push(Buffer.from(chunk.subarray(end, length)))
    }
    if (rest.length > 0) yield Buffer.concat(rest).toString()
  } finally {
    fs.closeSync(descriptor)
  }
}
const linesOf = (block) => (block.endsWith('\n') ? block.slice(0, -1) : block).split('\n')
const isBinary = (file) => {
  const descriptor = fs.openSync(file, 'r'), head = Buffer.alloc(8192)
  try {
    return head.subarray(0, fs.readSync(descriptor, head, 0, head.length, 0)).includes(0)
  } finally {
    fs.closeSync(descriptor)
  }
}
`

const SCRIPTS = {
  ls: String.raw`
const entry = (name) => {
  try {
    return info(paths.join(path, name))
  } catch {
    return { path: shown(paths.join(path, name)) }
  }
}
return { files: fs.statSync(path).isDirectory() ? fs.readdirSync(path).map(entry) : [info(path)] }`,

  read: String.raw`
if (isBinary(path)) throw new Error(request.path + ' is not text. Read it with a command, through the execute tool.')
const { offset, limit } = request, kept = []
let totalLines = 0
for (const block of blocks(path)) {
  const lines = linesOf(block)
  if (kept.length < limit) for (const line of lines.slice(Math.max(offset - totalLines, 0)).slice(0, limit - kept.length)) kept.push(line)
  totalLines += lines.length
}
if (totalLines === 0) return { content: 'System reminder: File exists but has empty contents' }
if (offset >= totalLines) throw new Error('The offset ' + offset + ' is past the end of the file, which has ' + totalLines + ' lines.')
if (kept.length === 0) return { content: '' }
const endLine = offset + kept.length
return { content: kept.join('\n'), totalLines, startLine: offset + 1, endLine, ...(endLine < totalLines && { nextOffset: endLine }) }`,

  readBytes: String.raw`
const { size, modified_at } = info(path)
if (size > request.maxBytes) throw new Error(request.path + ' has ' + size + ' bytes, and at most ' + request.maxBytes + ' can be read.')
return { base64: fs.readFileSync(path, 'base64'), modified_at }`,

  write: String.raw`
fs.mkdirSync(paths.dirname(path), { recursive: true })
fs.writeFileSync(path, fs.readFileSync(0))
return { path: request.path }`,

  edit: String.raw`
const [before, after] = JSON.parse(fs.readFileSync(0, 'utf8')), bytes = fs.readFileSync(path), text = bytes.toString()
if (!Buffer.from(text).equals(bytes)) throw new Error(request.path + ' is not UTF-8, and an edit would damage it. Use sed or iconv.')
if (before === '' && text !== '') throw new Error('old_string is empty, and the file is not.')
// A model does not see the carriage returns of a file from Windows.
const spell = text.includes('\r\n') && !/(^|[^\r])\n/.test(text) ? (part) => part.replace(/\r?\n/g, '\r\n') : (part) => part
const parts = text === '' && before === '' ? ['', ''] : text.split(spell(before)), occurrences = parts.length - 1
if (occurrences === 0) throw new Error('old_string is not in ' + request.path + '.')
if (occurrences > 1 && !request.replaceAll) {
  throw new Error('old_string occurs ' + occurrences + ' times. Give more of the text around it, or set replace_all.')
}
fs.writeFileSync(path, parts.join(spell(after)))
return { path: request.path, occurrences }`,

  delete: String.raw`
fs.rmSync(path, { recursive: true })
return { path: request.path }`,

  glob: String.raw`
const isWhole = request.path === undefined || request.pattern.startsWith(path + '/')
const found = fs.globSync(isWhole ? request.pattern : request.pattern.replace(/^\/+/, ''), { cwd: path })
const files = found.map((name) => paths.resolve(path, name)).sort().flatMap((file) => {
  try {
    return [info(file)].filter(({ is_dir }) => !is_dir)
  } catch {
    return []
  }
})
return { files: files.slice(0, request.maxCount), truncated: files.length > request.maxCount }`,

  grep: String.raw`
const { pattern, glob, maxCount } = request, matches = []
function* walk(folder) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const file = paths.join(folder, entry.name)
    if (entry.isDirectory() && file !== '/dev') yield* walk(file)
    else if (entry.isFile()) yield file
  }
}
for (const file of fs.statSync(path).isDirectory() ? walk(path) : [path]) {
  const name = glob?.includes('/') ? paths.relative(path, file) : paths.basename(file)
  if ((glob && !paths.matchesGlob(name, glob)) || isBinary(file)) continue
  let line = 0
  for (const block of blocks(file)) {
    const lines = linesOf(block)
    for (const [index, text] of block.includes(pattern) ? lines.entries() : []) {
      if (!text.includes(pattern)) continue
      if (matches.length === maxCount) return { matches, truncated: true }
      matches.push({ path: shown(file), line: line + index + 1, text: text.slice(0, 5000) })
    }
    line += lines.length
  }
}
return { matches }`,
}

/** A file tool. */
export type FileScript = keyof typeof SCRIPTS

/** The script for one use of a file tool. It gives the tool's result, or `{ error, code }`, and leaves no variable. */
export function fileScript(name: FileScript, request: object): string {
  const call = `((request) => {${PRELUDE}${SCRIPTS[name]}\n})(${JSON.stringify(request)})`
  return `// ${name}\ntry {\nreturn ${call}\n} catch (error) {\nreturn { error: error.message, code: error.code }\n}`
}
