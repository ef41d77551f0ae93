'use strict'
// The way from a script's paths and options to the natives, and from their codes to Node's errors.

const { decode, findEncoding } = require('internal/bytes')
const { invalidType, invalidValue } = require('internal/errors')
const process = require('process')

const ERRORS = {
  EPERM: [1, 'operation not permitted'],
  ENOENT: [2, 'no such file or directory'],
  EIO: [5, 'i/o error'],
  EBADF: [9, 'bad file descriptor'],
  EACCES: [13, 'permission denied'],
  EBUSY: [16, 'resource busy or locked'],
  EEXIST: [17, 'file already exists'],
  ENOTDIR: [20, 'not a directory'],
  EISDIR: [21, 'illegal operation on a directory'],
  EINVAL: [22, 'invalid argument'],
  EMFILE: [24, 'too many open files'],
  ENOSPC: [28, 'no space left on device'],
  EPIPE: [32, 'broken pipe'],
  ENAMETOOLONG: [36, 'name too long'],
  ENOTEMPTY: [39, 'directory not empty'],
  ELOOP: [40, 'too many symbolic links encountered'],
  ECANCELED: [125, 'operation canceled'],
}

/** The host's limit, which it counts in bytes. */
const MAX_PATH_LENGTH = 4096

/** Cuts a path that is too long to one that still is, so that refusing it costs no copies of all of it. */
const bounded = (path) => (path.length > MAX_PATH_LENGTH ? path.slice(0, MAX_PATH_LENGTH + 1).toWellFormed() : path)

function systemError(code, syscall, path, dest) {
  const [number, words] = ERRORS[code]
  const subject =
    (path === undefined ? '' : ` '${bounded(path)}'`) + (dest === undefined ? '' : ` -> '${bounded(dest)}'`)
  const error = Object.assign(new Error(`${code}: ${words}, ${syscall}${subject}`), { errno: -number, code, syscall })
  if (path !== undefined) error.path = path
  if (dest !== undefined) error.dest = dest
  return error
}

/** Runs natives, and words their failure as that of `syscall` on `path`. */
function attempt(action, syscall, path, dest) {
  try {
    return action()
  } catch (thrown) {
    throw typeof thrown === 'string' ? systemError(thrown, syscall, path, dest) : thrown
  }
}

function pathOf(value, name = 'path') {
  let path = value
  if (value instanceof Uint8Array) path = decode(value)
  else if (typeof value?.href === 'string') path = require('url').fileURLToPath(value)
  if (typeof path !== 'string') throw invalidType(name, 'of type string or an instance of Buffer or URL', value)
  if (path.includes('\0')) throw invalidValue(name, path, 'must be a string, Uint8Array, or URL without null bytes')
  return path.toWellFormed()
}

/** The host resolves `..`, since only it knows which segments are symbolic links. */
function absolute(path) {
  return path === '' || path[0] === '/' ? bounded(path) : `${process.cwd()}/${bounded(path)}`
}

/** Calls the native `name` on a script's path. */
function onPath(name, syscall, value, ...rest) {
  const path = pathOf(value)
  return attempt(() => native[name](absolute(path), ...rest), syscall, path)
}

/** An options object, from one or from the name of an encoding. */
function optionsOf(value) {
  if (value === undefined || value === null) return {}
  const options = typeof value === 'string' ? { encoding: value } : value
  if (typeof options !== 'object') throw invalidType('options', 'one of type string or object', value)
  const { encoding } = options
  if (encoding && encoding !== 'buffer' && !findEncoding(encoding)) {
    throw invalidValue('encoding', encoding, 'is invalid encoding')
  }
  return options
}

const constants = Object.freeze({
  F_OK: 0,
  R_OK: 4,
  W_OK: 2,
  X_OK: 1,
  O_RDONLY: 0,
  O_WRONLY: 1,
  O_RDWR: 2,
  O_CREAT: 64,
  O_EXCL: 128,
  O_TRUNC: 512,
  O_APPEND: 1024,
  S_IFMT: 0o170000,
  S_IFREG: 0o100000,
  S_IFDIR: 0o40000,
  S_IFCHR: 0o20000,
  S_IFIFO: 0o10000,
  S_IFLNK: 0o120000,
  S_IRWXU: 0o700,
  S_IRUSR: 0o400,
  S_IWUSR: 0o200,
  S_IXUSR: 0o100,
  S_IRWXG: 0o70,
  S_IRGRP: 0o40,
  S_IWGRP: 0o20,
  S_IXGRP: 0o10,
  S_IRWXO: 7,
  S_IROTH: 4,
  S_IWOTH: 2,
  S_IXOTH: 1,
  COPYFILE_EXCL: 1,
  COPYFILE_FICLONE: 2,
})

/** The descriptors that device paths stand for; `null` is the one that swallows everything. */
const DEVICES = new Map([
  ['/dev/null', null],
  ['/dev/stdin', 0],
  ['/dev/stdout', 1],
  ['/dev/stderr', 2],
])

module.exports = { DEVICES, absolute, attempt, constants, host: native, onPath, optionsOf, pathOf, systemError }
