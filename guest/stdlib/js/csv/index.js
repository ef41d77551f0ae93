'use strict'
// `csv`, which is also a global. Where a file could be read in two ways, it asks for an option and does not guess.

const { inputOfParse, inputOfRows, piecesOf } = require('internal/csv/input')
const { failure } = require('internal/csv/messages')
const { readingOptions } = require('internal/csv/options')
const { Reader } = require('internal/csv/reader')
const { stringify } = require('internal/csv/stringify')

function readerOf({ pieces, canRepeat }, given) {
  const options = readingOptions(given)
  const reader = new Reader(options)
  if (options.cast && canRepeat) reader.survey(pieces())
  return reader
}

function parse(source, options) {
  const input = inputOfParse(source)
  const reader = readerOf(input, options)
  const table = []
  for (const piece of input.pieces()) reader.read(piece, table)
  return reader.read(undefined, table)
}

function* batchesOf(pieces, reader) {
  for (const piece of pieces) yield reader.read(piece)
  yield reader.read(undefined)
}

async function* batchesOfStream(stream, reader) {
  for await (const chunk of stream) for (const piece of piecesOf(chunk)) yield reader.read(piece)
  yield reader.read(undefined)
}

/** The rows of batches that must be awaited. An async generator would cost several promises for each row. */
function rowsOfBatches(batches) {
  let [batch, index, filling] = [[], 0, undefined]
  async function fill() {
    try {
      const next = await batches.next()
      if (!next.done) [batch, index] = [next.value, 0]
      return next.done
    } finally {
      filling = undefined
    }
  }
  const iterator = {
    next() {
      if (index < batch.length) return Promise.resolve({ value: batch[index++], done: false })
      return (filling ??= fill()).then((isDone) => (isDone ? { value: undefined, done: true } : iterator.next()))
    },
    return(value) {
      batch = []
      return batches.return(value)
    },
    [Symbol.asyncIterator]: () => iterator,
    [Symbol.iterator]() {
      throw failure('The rows of a stream must be awaited: for await (const row of csv.rows(stream))')
    },
  }
  return iterator
}

/** Like `parse`, but gives rows one by one, so that neither they nor a file or stream need all be in memory. */
function rows(source, options) {
  const input = inputOfRows(source)
  const reader = readerOf(input, options)
  if (input.stream) return rowsOfBatches(batchesOfStream(input.stream, reader))
  // The engine's own iterator is cheaper than resuming a generator for each row.
  return batchesOf(input.pieces(), reader).flatMap((batch) => batch)
}

module.exports = { parse, rows, stringify }
// The global of this name.
Object.defineProperty(module.exports, 'csv', { value: module.exports })
