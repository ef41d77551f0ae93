'use strict'
// What `stat` and `readdir` give.

const { constants } = require('internal/fs/calls')

const TYPE = Symbol('type')

class Entry {
  isFile() {
    return this[TYPE] === constants.S_IFREG
  }
  isDirectory() {
    return this[TYPE] === constants.S_IFDIR
  }
  isSymbolicLink() {
    return this[TYPE] === constants.S_IFLNK
  }
  isCharacterDevice() {
    return this[TYPE] === constants.S_IFCHR
  }
  isFIFO() {
    return this[TYPE] === constants.S_IFIFO
  }
  isBlockDevice() {
    return false
  }
  isSocket() {
    return false
  }
}

class Dirent extends Entry {
  #type

  constructor(name, type, parentPath) {
    super()
    this.name = name
    this.parentPath = parentPath
    this.#type = type
  }

  get [TYPE]() {
    return this.#type
  }

  /** The name of `parentPath` up to Node 22. */
  get path() {
    return this.parentPath
  }
}

/** A file has one time, that of its last change, which stands for all four. */
class Stats extends Entry {
  constructor([mode, size, time, ino, nlink], bigint) {
    super()
    const fields = { dev: 1, mode, nlink, uid: 1000, gid: 1000, rdev: 0, blksize: 4096, ino, size }
    Object.assign(this, fields, { blocks: Math.ceil(size / 4096) * 8 })
    Object.assign(this, { atimeMs: time, mtimeMs: time, ctimeMs: time, birthtimeMs: time })
    if (!bigint) return
    for (const [key, value] of Object.entries(this)) this[key] = BigInt(value)
    this.atimeNs = this.mtimeNs = this.ctimeNs = this.birthtimeNs = this.mtimeMs * 1_000_000n
  }

  get [TYPE]() {
    return Number(this.mode) & constants.S_IFMT
  }

  get mtime() {
    return new Date(Number(this.mtimeMs))
  }
  get atime() {
    return this.mtime
  }
  get ctime() {
    return this.mtime
  }
  get birthtime() {
    return this.mtime
  }
}

const deviceStats = (bigint) => new Stats([constants.S_IFCHR | 0o666, 0, 0, 0, 1], bigint)

module.exports = { Dirent, Stats, deviceStats }
