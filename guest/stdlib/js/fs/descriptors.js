'use strict'
// File descriptors. One is a path and a position, not a handle of the host's, so it stays good from run to run.

const { encode, toData, utf8Length, viewOf } = require('internal/bytes')
const { expectInteger, invalidType, invalidValue } = require('internal/errors')
const { DEVICES, absolute, attempt, constants, host, pathOf, systemError } = require('internal/fs/calls')
const { Stats, deviceStats } = require('internal/fs/entries')

const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND } = constants
const FLAGS = { r: O_RDONLY, w: O_WRONLY | O_CREAT | O_TRUNC, a: O_WRONLY | O_CREAT | O_APPEND }

/** An open file has a `path` or a `device`. */
const files = new Map([0, 1, 2].map((device) => [device, { device, readable: device === 0, writable: device > 0 }]))
let nextDescriptor = 3

function flagsOf(value) {
  if (typeof value === 'number') return value
  if (!/^(rs?|[wa]x?|as)\+?$/.test(value)) throw invalidValue('flags', value)
  const flags = FLAGS[value[0]] | (value.includes('x') ? O_EXCL : 0)
  return value.endsWith('+') ? (flags & ~O_WRONLY) | O_RDWR : flags
}

function modeOf(value) {
  const mode = typeof value === 'string' && /^[0-7]+$/.test(value) ? parseInt(value, 8) : value
  return expectInteger(mode, 'mode', 0, 2 ** 32 - 1) & 0o7777
}

function fileOf(descriptor, syscall, ability) {
  const file = files.get(expectInteger(descriptor, 'fd'))
  if (!file || (ability && !file[ability])) throw systemError('EBADF', syscall)
  return file
}

function isMissing(path) {
  try {
    return !host.stat(path, true)
  } catch {
    return true
  }
}

function openSync(value, flagsOrName, mode) {
  const [path, flags] = [pathOf(value), flagsOf(flagsOrName ?? 'r')]
  const has = (flag) => (flags & flag) !== 0
  const file = { readable: !has(O_WRONLY), writable: has(O_WRONLY | O_RDWR), appends: has(O_APPEND), position: 0 }
  const open = () => {
    const setsMode = mode !== undefined && mode !== null && isMissing(absolute(path))
    host.touch(absolute(path), file.writable, has(O_CREAT), has(O_EXCL), has(O_TRUNC))
    if (setsMode) host.setMode(absolute(path), modeOf(mode) & ~0o022)
    return host.realPath(absolute(path))
  }
  if (DEVICES.has(path)) file.device = DEVICES.get(path)
  else file.path = attempt(open, 'open', path)
  files.set(nextDescriptor, file)
  return nextDescriptor++
}

function closeSync(descriptor) {
  fileOf(descriptor, 'close')
  if (descriptor > 2) files.delete(descriptor)
}

/** Up to `most` bytes. Without a position, from the descriptor's own, which moves on. */
function readBytes(descriptor, most, position) {
  const file = fileOf(descriptor, 'read', 'readable')
  if (file.device === 0) return require('internal/stdio').readStdinSync(most)
  if (file.path === undefined) return new Uint8Array(0)
  const isGiven = position !== undefined && position !== null && position >= 0
  const bytes = attempt(() => host.readRange(file.path, isGiven ? Number(position) : file.position, most), 'read')
  if (!isGiven) file.position += bytes.length
  return bytes
}

/** The part of `buffer` that `offset` and `length`, or an object in their place, select; and the file position. */
function rangeOf(buffer, offset, length, position) {
  const view = viewOf(buffer)
  if (!view) throw invalidType('buffer', 'an instance of Buffer, TypedArray, or DataView', buffer)
  if (typeof offset === 'object' && offset !== null) ({ offset, length, position } = offset)
  const start = expectInteger(offset ?? 0, 'offset', 0, view.length)
  const room = view.length - start
  return [view.subarray(start, start + expectInteger(length ?? room, 'length', 0, room)), position]
}

function readSync(descriptor, ...range) {
  const [target, position] = rangeOf(...range)
  const bytes = readBytes(descriptor, target.length, position)
  target.set(bytes)
  return bytes.length
}

function writeData(descriptor, data, position) {
  const file = fileOf(descriptor, 'write', 'writable')
  const length = utf8Length(data)
  if (file.device) require('internal/stdio').write(file.device, data)
  if (file.path === undefined) return length
  const isGiven = typeof position === 'number' && position >= 0
  attempt(() => host.writeAt(file.path, file.appends ? undefined : isGiven ? position : file.position, data), 'write')
  // Only a descriptor that also reads needs to know where an append ended.
  if (!isGiven) file.position = file.appends && file.readable ? fstatSync(descriptor).size : file.position + length
  return length
}

function writeSync(descriptor, data, ...rest) {
  if (typeof data === 'string') return writeData(descriptor, encode(data, rest[1]), rest[0])
  return writeData(descriptor, ...rangeOf(toData(data, undefined, 'buffer'), ...rest))
}

function fstatSync(descriptor, options) {
  const { path } = fileOf(descriptor, 'fstat')
  if (path === undefined) return deviceStats(options?.bigint)
  return attempt(() => new Stats(host.stat(path, true), options?.bigint), 'fstat')
}

function ftruncateSync(descriptor, length = 0) {
  const { path } = fileOf(descriptor, 'ftruncate', 'writable')
  if (path === undefined) throw systemError('EINVAL', 'ftruncate')
  attempt(() => host.truncate(path, expectInteger(length, 'len')), 'ftruncate')
}

function fsyncSync(descriptor) {
  fileOf(descriptor, 'fsync')
}

/** Runs `rename`, and makes open descriptors follow their files from one absolute path to the other. */
function following(from, to, rename) {
  const source = files.size > 3 && !isMissing(from) && host.stat(from, false)[3] === host.stat(from, true)[3]
  const before = source && host.realPath(from)
  rename()
  if (!before) return
  for (const file of files.values()) {
    if (`${file.path}/`.startsWith(`${before}/`)) file.path = host.realPath(to) + file.path.slice(before.length)
  }
}

module.exports = {
  following,
  modeOf,
  readBytes,
  writeData,
  operations: {
    closeSync,
    fdatasyncSync: fsyncSync,
    fstatSync,
    fsyncSync,
    ftruncateSync,
    openSync,
    readSync,
    writeSync,
  },
}
