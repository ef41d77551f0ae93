// What would stop a library from loading on macOS. The layouts are those of Apple's loader.h, nlist.h and cs_blobs.h.

import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { ENTRY_POINT, FROM_NODE, isNewer, OLDEST } from '../platforms.mjs'

const MAGIC = 0xfeedfacf
const DYLIB = 6
const CPUS = { x64: 0x01000007, arm64: 0x0100000c }
const COMMANDS = { symbols: 0x2, library: 0xc, segment: 0x19, signature: 0x1d, buildVersion: 0x32 }
const PAGE_BYTES = { x64: 4096, arm64: 16_384 }
const LIBRARIES = /^\/usr\/lib\/lib(System\.B|iconv\.2|charset\.1)\.dylib$/

/** What zig and Apple's linker give as the library of a symbol that they did not find. */
const NO_LIBRARY = [0, 0xfe]

const EXTERNAL = 0x1
const CODE_DIRECTORY = 0xfade0c02

/** @type {(bytes: Buffer, start: number) => string} */
const textAt = (bytes, start) => bytes.toString('latin1', start, bytes.indexOf(0, start))

/** @type {(file: Buffer, kind: number) => Buffer[]} */
function commandsOf(file, kind) {
  const found = []
  for (let index = 0, at = 32; index < file.readUInt32LE(16); index += 1, at += file.readUInt32LE(at + 4)) {
    if (file.readUInt32LE(at) === kind) found.push(file.subarray(at))
  }
  return found
}

/** @type {(file: Buffer) => { name: string, isDefined: boolean, library: number }[]} */
function symbolsOf(file) {
  const [command] = commandsOf(file, COMMANDS.symbols)
  const [table, count, names] = [8, 12, 16].map((at) => command.readUInt32LE(at))
  return Array.from({ length: count }, (_, index) => file.subarray(table + index * 16)).map((entry) => ({
    name: textAt(file, names + entry.readUInt32LE(0)).replace(/^_/, ''),
    isDefined: (entry[4] & ~EXTERNAL) !== 0,
    library: entry[7],
  }))
}

/**
 * Whether a signature has the right SHA-256 for each page of all that comes before it.
 * @type {(file: Buffer, start: number) => boolean}
 */
function isSigned(file, start) {
  const blobAt = (index) => file.subarray(start + file.readUInt32BE(start + 16 + index * 8))
  const blobs = Array.from({ length: file.readUInt32BE(start + 8) }, (_, index) => blobAt(index))
  const directory = blobs.find((blob) => blob.readUInt32BE(0) === CODE_DIRECTORY)
  if (directory?.readUInt32BE(32) !== start) return false
  const [hashes, pageBytes] = [directory.subarray(directory.readUInt32BE(16)), 2 ** directory[39]]
  for (let page = 0; page * pageBytes < start; page += 1) {
    const hash = createHash('sha256').update(file.subarray(page * pageBytes, Math.min((page + 1) * pageBytes, start)))
    if (!hash.digest().equals(hashes.subarray(page * 32, (page + 1) * 32))) return false
  }
  return true
}

/**
 * @param {string} binary
 * @param {'x64' | 'arm64'} cpu
 * @returns {Generator<string>}
 */
export function* problemsOfMachO(binary, cpu) {
  const file = readFileSync(binary)
  if (file.readUInt32LE(0) !== MAGIC || file.readUInt32LE(12) !== DYLIB) return yield 'it is not a Mach-O library'
  if (file.readUInt32LE(4) !== CPUS[cpu]) return yield 'it is for another CPU'

  const [version] = commandsOf(file, COMMANDS.buildVersion).map(
    (command) => `${command.readUInt16LE(14)}.${command[13]}`,
  )
  if (version === undefined) yield 'it names no version of macOS'
  else if (isNewer(version, OLDEST.macos)) yield `it needs macOS ${version}, and the limit is ${OLDEST.macos}`

  // The low half of each segment's address.
  if (commandsOf(file, COMMANDS.segment).some((command) => command.readUInt32LE(24) % PAGE_BYTES[cpu] !== 0)) {
    yield `it is not aligned for pages of ${PAGE_BYTES[cpu]} bytes`
  }

  const libraries = commandsOf(file, COMMANDS.library).map((command) => textAt(command, command.readUInt32LE(8)))
  const needed = libraries.filter((name) => !LIBRARIES.test(name))
  if (needed.length > 0) yield `it needs ${needed.join(', ')}`

  const symbols = symbolsOf(file)
  if (!symbols.some(({ name, isDefined }) => isDefined && name === ENTRY_POINT))
    yield `it does not export ${ENTRY_POINT}`
  const unresolved = symbols
    .filter(({ name, isDefined, library }) => !isDefined && NO_LIBRARY.includes(library) && !FROM_NODE.test(name))
    .map(({ name }) => name)
  if (unresolved.length > 0) yield `macOS lacks ${unresolved.join(', ')}`

  // Apple's own CPUs run only signed code, and the linker's signature, which names nobody, is enough.
  const [signature] = commandsOf(file, COMMANDS.signature)
  if (signature && !isSigned(file, signature.readUInt32LE(8))) yield 'its signature does not fit it'
  if (!signature && cpu === 'arm64') yield 'it is not signed'
}
