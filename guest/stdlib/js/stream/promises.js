'use strict'

const { AS_STREAM, coded, onAbort } = require('internal/errors')
const base = require('internal/stream/base')
const { Readable, isStandardOutput } = require('internal/stream/readable')

const isStream = (value) => value instanceof base.Stream

function finished(stream, options) {
  return new Promise((resolve, reject) =>
    base.finished(stream, options, (error) => (error ? reject(error) : resolve())),
  )
}

/** Each stage is a stream, or a function of the stage before. The first may also be any iterable. */
async function pipeline(...values) {
  const last = values.at(-1)
  const options = typeof last === 'object' && !Array.isArray(last) && !last.write ? values.pop() : {}
  const [first, ...stages] = (values.length === 1 ? values[0] : values).map((stage) => stage[AS_STREAM] ?? stage)
  if (stages.length === 0) throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "streams" argument must be specified')
  const { promise: failure, reject: fail } = Promise.withResolvers()
  const streams = [first, ...stages].filter(isStream)
  for (const stream of streams) stream.on('error', fail)
  const stopWaiting = onAbort(options.signal, fail)
  const connect = async () => {
    let source = typeof first === 'function' ? first(options) : first
    const endings = []
    for (const [index, stage] of stages.entries()) {
      if (typeof stage === 'function') {
        source = stage(source, options)
        continue
      }
      if (!isStream(source)) streams.push((source = Readable.from(source)))
      const end = index < stages.length - 1 || options.end !== false
      endings.push(finished(source, { writable: false }))
      source = source.pipe(stage, { end })
      if (end && !isStandardOutput(stage)) endings.push(finished(stage, { readable: false }))
    }
    const isFunctionLast = typeof stages.at(-1) === 'function'
    const drain = async () => {
      if (!source?.[Symbol.asyncIterator]) return source
      for await (const _chunk of source);
    }
    return (await Promise.all([isFunctionLast ? drain() : undefined, ...endings]))[0]
  }
  try {
    return await Promise.race([failure, connect()])
  } catch (error) {
    for (const stream of streams) stream.destroy()
    throw error
  } finally {
    stopWaiting()
  }
}

module.exports = { finished, pipeline }
