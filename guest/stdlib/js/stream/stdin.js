'use strict'
// `process.stdin`. Each run has its own input, so the engine calls `create` once in each run that asks for it.

const { readStdin } = require('internal/stdio')
const { Readable } = require('internal/stream/readable')

function create() {
  const stream = new Readable({
    read() {
      readStdin().then(
        (chunk) => this.push(chunk),
        (error) => this.destroy(error),
      )
    },
  })
  return Object.assign(stream, { fd: 0 })
}

module.exports = { create }
