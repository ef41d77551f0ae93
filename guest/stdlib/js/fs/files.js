'use strict'
// The synchronous operations on one path.

const { encode, findEncoding, present, toData } = require('internal/bytes')
const { expectInteger, invalidType } = require('internal/errors')
const {
  DEVICES,
  absolute,
  attempt,
  constants,
  host,
  onPath,
  optionsOf,
  pathOf,
  systemError,
} = require('internal/fs/calls')
const { Stats, deviceStats } = require('internal/fs/entries')
const { following, modeOf, readBytes, writeData, operations } = require('internal/fs/descriptors')

/** Calls `use` with a descriptor: the one that `file` is, or a new one for that path. */
function withDescriptor(file, flag, mode, use) {
  if (typeof file === 'number') return use(file)
  const descriptor = operations.openSync(file, flag, mode)
  try {
    return use(descriptor)
  } finally {
    operations.closeSync(descriptor)
  }
}

const isPlainPath = (file) => typeof file === 'string' && !DEVICES.has(file)

function readFileSync(file, options) {
  const { encoding, flag = 'r' } = optionsOf(options)
  try {
    if (flag === 'r' && isPlainPath(file) && findEncoding(encoding) === 'utf8') return onPath('readText', 'open', file)
    return present(
      withDescriptor(file, flag, undefined, (descriptor) => readBytes(descriptor, Infinity)),
      encoding,
    )
  } catch (error) {
    // Linux lets a directory be opened, and refuses the read.
    throw error?.code === 'EISDIR' ? systemError('EISDIR', 'read') : error
  }
}

function store(file, content, options, usualFlag) {
  const { encoding, mode, flag = usualFlag } = optionsOf(options)
  const data = toData(content, encoding)
  const whole = flag === 'w' ? 'write' : flag === 'a' ? 'append' : undefined
  if (whole && mode === undefined && isPlainPath(file)) onPath(whole, 'open', file, data)
  else withDescriptor(file, flag, mode, (descriptor) => writeData(descriptor, data))
}

function describe(syscall, file, options) {
  if (DEVICES.has(file)) return deviceStats(options?.bigint)
  try {
    return new Stats(onPath('stat', syscall, file, syscall === 'stat'), options?.bigint)
  } catch (error) {
    if (options?.throwIfNoEntry === false && ['ENOENT', 'ENOTDIR'].includes(error?.code)) return undefined
    throw error
  }
}

function existsSync(file) {
  try {
    return Boolean(describe('stat', file))
  } catch {
    return false
  }
}

function accessSync(file, mode = constants.F_OK) {
  if (DEVICES.has(file)) return
  const [bits] = onPath('stat', 'access', file, true)
  if (mode & constants.W_OK) onPath('checkWritable', 'access', file)
  if (mode & constants.X_OK && !(bits & 0o111)) throw systemError('EACCES', 'access', pathOf(file))
}

/** Runs `action` on the absolute forms of two paths. */
function onPaths(syscall, first, second, action) {
  attempt(() => action(absolute(first), absolute(second)), syscall, first, second)
}

function renameSync(from, to) {
  onPaths('rename', pathOf(from, 'oldPath'), pathOf(to, 'newPath'), (source, target) => {
    following(source, target, () => host.rename(source, target))
  })
}

function copyFileSync(from, to, mode = 0) {
  if (DEVICES.has(from) || DEVICES.has(to))
    return store(to, readFileSync(from), undefined, mode & constants.COPYFILE_EXCL ? 'wx' : 'w')
  onPaths('copyfile', pathOf(from, 'src'), pathOf(to, 'dest'), (source, target) => {
    const content = host.readRange(source, 0, Infinity)
    if (mode & constants.COPYFILE_EXCL) host.touch(target, true, true, true, false)
    host.write(target, content)
    host.setMode(target, host.stat(source, true)[0] & 0o7777)
  })
}

function symlinkSync(target, file) {
  const [text, path] = [pathOf(target, 'target'), pathOf(file)]
  attempt(() => host.symlink(absolute(path), text), 'symlink', text, path)
}

function utimesSync(file, _accessed, modified) {
  const time = modified instanceof Date ? modified.getTime() : Number(modified) * 1000
  if (!Number.isFinite(time)) throw invalidType('time', 'an instance of Date or an Time in seconds', modified)
  onPath('setModified', 'utime', file, time)
}

/** A name in the encoding that the options ask for. */
function nameIn(name, options) {
  const { encoding } = optionsOf(options)
  return encoding ? present(encode(name), encoding) : name
}

function mkdtempSync(prefix, options) {
  const path = pathOf(prefix, 'prefix') + Math.random().toString(36).slice(2, 8).padEnd(6, '0')
  onPath('makeDir', 'mkdtemp', path)
  return nameIn(path, options)
}

module.exports = {
  accessSync,
  appendFileSync: (file, content, options) => store(file, content, options, 'a'),
  chmodSync: (file, mode) => onPath('setMode', 'chmod', file, modeOf(mode)),
  copyFileSync,
  existsSync,
  linkSync: (existing, file) => onPaths('link', pathOf(existing, 'existingPath'), pathOf(file, 'newPath'), host.link),
  lstatSync: (file, options) => describe('lstat', file, options),
  mkdtempSync,
  readFileSync,
  readlinkSync: (file, options) => nameIn(onPath('readLink', 'readlink', file), options),
  realpathSync: (file, options) => nameIn(onPath('realPath', 'realpath', file), options),
  renameSync,
  statSync: (file, options) => describe('stat', file, options),
  symlinkSync,
  truncateSync: (file, length = 0) => onPath('truncate', 'open', file, expectInteger(length, 'len')),
  unlinkSync: (file) => onPath('removeFile', 'unlink', file),
  utimesSync,
  writeFileSync: (file, content, options) => store(file, content, options, 'w'),
}
