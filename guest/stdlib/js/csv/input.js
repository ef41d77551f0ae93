'use strict'
// What a CSV can be read from, as pieces of a bounded size.

const { toData, viewOf } = require('internal/bytes')
const { failure } = require('internal/csv/messages')
const { invalidType } = require('internal/errors')

/** The size of a piece, in bytes or characters. */
const PIECE_LENGTH = 1 << 18

const looksLikePath = (input) => typeof input === 'string' && /^[^\n\r,;\t]{1,255}\.[ct]sv$/i.test(input)

/** Cuts text or bytes into pieces. */
function* piecesOf(chunk) {
  const data = toData(chunk, undefined, 'chunk')
  for (let start = 0, end; start < data.length; start = end) {
    end = start + PIECE_LENGTH
    // The halves of a surrogate pair stay together.
    if (typeof data === 'string' && data.codePointAt(end - 1) > 0xffff) end++
    yield typeof data === 'string' ? data.slice(start, end) : data.subarray(start, end)
  }
}

function* piecesOfFile(path) {
  const fs = require('fs')
  const descriptor = fs.openSync(path)
  try {
    const buffer = new Uint8Array(PIECE_LENGTH)
    for (let length; (length = fs.readSync(descriptor, buffer, 0, buffer.length, null)) > 0;) {
      yield buffer.subarray(0, length)
    }
  } finally {
    fs.closeSync(descriptor)
  }
}

function* piecesOfChunks(chunks) {
  for (const chunk of chunks) yield* piecesOf(chunk)
}

/** `{ pieces(), canRepeat }`, or `{ stream }` for what must be awaited. */
function inputOf(input) {
  if (typeof input === 'string' || viewOf(input)) return { pieces: () => piecesOf(input), canRepeat: true }
  if (input?.[Symbol.asyncIterator]) return { stream: input }
  if (input?.[Symbol.iterator] && !Array.isArray(input))
    return { pieces: () => piecesOfChunks(input), canRepeat: false }
  const path = input?.protocol === 'file:' ? input : input?.path
  if (path === undefined) throw invalidType('input', 'text, bytes, a stream or { path }', input)
  return { pieces: () => piecesOfFile(path), canRepeat: !`${path}`.startsWith('/dev/') }
}

/** The input of `csv.parse`. */
function inputOfParse(input) {
  if (looksLikePath(input))
    throw failure(`csv.parse takes text, not a path: csv.parse(fs.readFileSync(${JSON.stringify(input)}))`)
  const found = inputOf(input)
  if (found.stream) throw failure('csv.parse cannot wait for a stream: for await (const row of csv.rows(stream))')
  return found
}

/** The input of `csv.rows`. */
function inputOfRows(input) {
  if (looksLikePath(input)) return inputOf({ path: input })
  const isOneName = typeof input === 'string' && /^[^\n\r,;\t\0]{1,255}$/.test(input)
  if (isOneName && require('fs').existsSync(input))
    throw failure(`That is a file's name, and not a CSV. Pass { path: ${JSON.stringify(input)} }`)
  return inputOf(input)
}

module.exports = { PIECE_LENGTH, inputOfParse, inputOfRows, piecesOf }
