'use strict'
// `fs/promises`. Files are in memory, so each operation is done by the time that its promise is returned.

const { AbortError } = require('internal/errors')
const { constants, optionsOf } = require('internal/fs/calls')
const { operations: descriptors } = require('internal/fs/descriptors')
const { cp, ...directories } = require('internal/fs/directories')
const files = require('internal/fs/files')

class FileHandle {
  constructor(descriptor) {
    this.fd = descriptor
  }

  async read(buffer = {}, ...range) {
    if (ArrayBuffer.isView(buffer))
      return { __proto__: null, bytesRead: descriptors.readSync(this.fd, buffer, ...range), buffer }
    return this.read(buffer.buffer ?? require('buffer').Buffer.alloc(16384), buffer)
  }

  async write(buffer, ...range) {
    return { __proto__: null, bytesWritten: descriptors.writeSync(this.fd, buffer, ...range), buffer }
  }

  readFile(options) {
    return exports.readFile(this.fd, options)
  }

  writeFile(content, options) {
    return exports.writeFile(this.fd, content, options)
  }

  appendFile(content, options) {
    return this.writeFile(content, options)
  }

  async stat(options) {
    return descriptors.fstatSync(this.fd, options)
  }

  async truncate(length) {
    descriptors.ftruncateSync(this.fd, length)
  }

  async sync() {
    descriptors.fsyncSync(this.fd)
  }

  createReadStream(options) {
    return require('fs').createReadStream(undefined, { ...options, fd: this })
  }

  createWriteStream(options) {
    return require('fs').createWriteStream(undefined, { ...options, fd: this })
  }

  readLines(options) {
    return require('readline').createInterface({ input: this.createReadStream(options) })
  }

  async close() {
    if (this.fd !== -1) descriptors.closeSync(this.fd)
    this.fd = -1
  }

  [Symbol.asyncDispose]() {
    return this.close()
  }
}

for (const [name, operation] of Object.entries({ ...files, ...directories })) {
  if (name === 'existsSync') continue
  exports[name.slice(0, -'Sync'.length)] = async (file, ...rest) => {
    const signal = rest.at(-1)?.signal
    if (signal?.aborted) throw new AbortError(signal)
    return operation(file instanceof FileHandle ? file.fd : file, ...rest)
  }
}

const { writeFile } = exports

/** The content may also be a stream, or any other iterable of chunks. */
exports.writeFile = async (file, content, options) => {
  const isIterable = typeof content === 'object' && (content?.[Symbol.asyncIterator] ?? content?.[Symbol.iterator])
  if (!isIterable || ArrayBuffer.isView(content)) return writeFile(file, content, options)
  const isOpen = typeof file === 'number' || file instanceof FileHandle
  const handle = isOpen ? file : await exports.open(file, options?.flag ?? 'w', options?.mode)
  try {
    for await (const chunk of content) await writeFile(handle, chunk, options)
  } finally {
    if (!isOpen) await handle.close()
  }
}

exports.appendFile = async (file, content, options) =>
  exports.writeFile(file, content, { flag: 'a', ...optionsOf(options) })

exports.glob = async function* glob(pattern, options) {
  yield* directories.globSync(pattern, options)
}
exports.open = async (path, flags, mode) => new FileHandle(descriptors.openSync(path, flags, mode))
exports.constants = constants
exports.cp = cp
