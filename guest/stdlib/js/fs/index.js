'use strict'
// `fs`, which is also a global. Models await `fs.readFile(…)` as often as they pass it a callback, so both work.

const { unsupported } = require('internal/errors')
const { constants } = require('internal/fs/calls')
const { operations: descriptors } = require('internal/fs/descriptors')
const { cp: _cp, ...directories } = require('internal/fs/directories')
const { Dirent, Stats } = require('internal/fs/entries')
const files = require('internal/fs/files')
const promises = require('fs/promises')
const { setImmediate } = require('timers')

const fs = { ...files, ...directories, ...descriptors }

for (const [syncName, operation] of Object.entries(fs)) {
  const name = syncName.slice(0, -'Sync'.length)
  const plain = async (...values) => operation(...values)
  const promised = promises[name] ?? plain
  // With a callback, `open` gives a number and `glob` an array.
  const calledBack = name === 'open' || name === 'glob' ? plain : promised
  fs[name] = (...values) => {
    if (typeof values.at(-1) !== 'function') return promised(...values)
    const callback = values.pop()
    const succeed = (result) => {
      if (name === 'exists') setImmediate(callback, result)
      else if (name === 'read' || name === 'write') setImmediate(callback, null, result, values[1])
      else setImmediate(callback, null, ...(result === undefined ? [] : [result]))
    }
    calledBack(...values).then(succeed, (error) => setImmediate(callback, error))
  }
}
const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom')
fs.exists[PROMISIFIED] = fs.exists
fs.read[PROMISIFIED] = async (...values) => ({ bytesRead: fs.readSync(...values), buffer: values[1] })
fs.write[PROMISIFIED] = async (...values) => ({ bytesWritten: fs.writeSync(...values), buffer: values[1] })
for (const name of ['realpath', 'realpathSync']) fs[name].native = fs[name]

for (const name of ['watch', 'watchFile', 'chown', 'chownSync', 'statfs', 'statfsSync']) {
  fs[name] = () => {
    throw unsupported(`fs.${name}`)
  }
}

fs.createReadStream = (path, options) => new (require('internal/fs/streams').ReadStream)(path, options)
fs.createWriteStream = (path, options) => new (require('internal/fs/streams').WriteStream)(path, options)

module.exports = Object.assign(fs, { Dirent, Stats, constants, promises })
// The global of this name.
Object.defineProperty(fs, 'fs', { value: fs })
