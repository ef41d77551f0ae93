'use strict'

const { expectType } = require('internal/errors')
const { Stream, finished } = require('internal/stream/base')
const { Readable } = require('internal/stream/readable')
const { nextTick } = require('process')
const promises = require('stream/promises')

function pipeline(...stages) {
  const callback = expectType(stages.pop(), 'streams[stream.length - 1]', 'function')
  promises.pipeline(...stages).then(
    (result) => nextTick(callback, undefined, result),
    (error) => nextTick(callback, error),
  )
  return stages.flat().at(-1)
}

const members = { Readable, Stream, finished, pipeline, promises, ...require('internal/stream/writable') }
module.exports = Object.assign(Stream, members)
