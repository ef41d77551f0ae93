'use strict'
// The synchronous operations on directories and trees.

const { encode, present } = require('internal/bytes')
const { coded } = require('internal/errors')
const { constants, onPath, optionsOf, pathOf } = require('internal/fs/calls')
const { modeOf } = require('internal/fs/descriptors')
const { Dirent } = require('internal/fs/entries')
const files = require('internal/fs/files')
const { dirname, join, resolve } = require('path')

const refusal = (code, message) => Object.assign(coded(Error, code, message), { name: 'SystemError' })
const list = (path, syscall = 'scandir') => onPath('readDir', syscall, path)
const linkStats = (path) => files.lstatSync(path, { throwIfNoEntry: false })

function readdirSync(value, options) {
  const { encoding, recursive, withFileTypes } = optionsOf(options)
  const root = pathOf(value)
  const result = []
  const queue = [[root, '']]
  for (const [directory, prefix] of queue) {
    for (const [name, type] of list(directory)) {
      if (withFileTypes) result.push(new Dirent(name, type, directory))
      else result.push(encoding ? present(encode(prefix + name), encoding) : prefix + name)
      if (recursive && type === constants.S_IFDIR) queue.push([join(directory, name), `${prefix}${name}/`])
    }
  }
  return result
}

/** Returns the first directory that had to be made. */
function makeAll(path, make) {
  try {
    make(path)
    return path
  } catch (error) {
    if (error?.code !== 'ENOENT' || dirname(path) === path || path === '') {
      if (files.existsSync(path) && files.statSync(path).isDirectory()) return undefined
      throw error
    }
    const first = makeAll(dirname(path), make)
    if (!files.existsSync(path)) make(path)
    return first ?? path
  }
}

function mkdirSync(value, options) {
  const { recursive, mode } = typeof options === 'object' ? (options ?? {}) : { mode: options }
  const make = (path) => {
    onPath('makeDir', 'mkdir', path)
    if (mode !== undefined) files.chmodSync(path, modeOf(mode) & ~0o022)
  }
  return recursive ? makeAll(pathOf(value), make) : make(value)
}

function removeTree(path) {
  for (const [name, type] of list(path)) {
    if (type === constants.S_IFDIR) removeTree(`${path}/${name}`)
    else files.unlinkSync(`${path}/${name}`)
  }
  onPath('removeDir', 'rmdir', path)
}

function rmSync(value, options) {
  const path = pathOf(value)
  const stats = options?.force ? linkStats(path) : files.lstatSync(path)
  if (!stats) return
  if (!stats.isDirectory()) files.unlinkSync(path)
  else if (options?.recursive) removeTree(path)
  else throw refusal('ERR_FS_EISDIR', `Path is a directory: rm returned EISDIR (is a directory) ${path}`)
}

function rmdirSync(value, options) {
  if (options?.recursive && linkStats(value)?.isDirectory()) removeTree(pathOf(value))
  else onPath('removeDir', 'rmdir', value)
}

/** Copies a tree. It yields each answer of the user's filter and gets it back, so that a caller can await it. */
function* copyTree(from, to, options) {
  if (options.filter && !(yield options.filter(from, to))) return
  const source = options.dereference ? files.statSync(from) : files.lstatSync(from)
  const target = linkStats(to)
  if (source.isDirectory() && !options.recursive) {
    throw coded(Error, 'ERR_FS_EISDIR', `Recursive option not enabled, cannot copy a directory: ${from}`)
  }
  if (target?.ino === source.ino) throw refusal('ERR_FS_CP_EINVAL', `src and dest cannot be the same ${to}`)
  if (source.isDirectory()) {
    if (resolve(to).startsWith(join(resolve(from), '/'))) {
      throw refusal('ERR_FS_CP_EINVAL', `Cannot copy ${from} to a subdirectory of self ${to}`)
    }
    mkdirSync(to, { recursive: true })
    for (const [name] of list(from)) yield* copyTree(join(from, name), join(to, name), options)
    return
  }
  if (target?.isDirectory()) {
    throw refusal('ERR_FS_CP_NON_DIR_TO_DIR', `Cannot overwrite directory ${to} with non-directory ${from}`)
  }
  if (target && options.force === false) {
    if (options.errorOnExist) throw refusal('ERR_FS_CP_EEXIST', `Target already exists: ${to}`)
    return
  }
  mkdirSync(dirname(to), { recursive: true })
  if (target && (source.isSymbolicLink() || target.isSymbolicLink())) files.unlinkSync(to)
  if (source.isSymbolicLink()) {
    const text = files.readlinkSync(from)
    files.symlinkSync(options.verbatimSymlinks ? text : resolve(dirname(from), text), to)
    return
  }
  files.copyFileSync(from, to, options.mode)
  if (options.preserveTimestamps) files.utimesSync(to, source.atime, source.mtime)
}

const copySteps = (from, to, options) => copyTree(pathOf(from, 'src'), pathOf(to, 'dest'), options ?? {})

function cpSync(from, to, options) {
  const steps = copySteps(from, to, options)
  for (let step = steps.next(); !step.done;) step = steps.next(step.value)
}

async function cp(from, to, options) {
  const steps = copySteps(from, to, options)
  for (let step = steps.next(); !step.done;) step = steps.next(await step.value)
}

class Dir {
  #entries

  constructor(path, options) {
    list(path, 'opendir')
    this.path = path
    this.#entries = readdirSync(path, { recursive: options?.recursive, withFileTypes: true }).values()
  }

  readSync() {
    return this.#entries.next().value ?? null
  }

  async read() {
    return this.readSync()
  }

  closeSync() {
    this.#entries = [].values()
  }

  async close() {
    this.closeSync()
  }

  async *[Symbol.asyncIterator]() {
    yield* this.#entries
  }
}

module.exports = {
  cp,
  cpSync,
  globSync: (pattern, options) => require('internal/fs/glob').globSync(pattern, options),
  mkdirSync,
  opendirSync: (path, options) => new Dir(pathOf(path), options),
  readdirSync,
  rmSync,
  rmdirSync,
}
