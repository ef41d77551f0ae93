// What would stop a library from loading on Windows. The layouts are those of Microsoft's "PE Format".

import { readFileSync } from 'node:fs'
import { ENTRY_POINT, isNewer, OLDEST } from '../platforms.mjs'

const AMD64 = 0x8664
const IS_DLL = 0x2000

/** It can be moved to a random address, and its data is not executable. */
const HARDENED = 0x40 | 0x100

/** Parts of every Windows 10. Visual C++'s runtime and MinGW's libraries are not. */
const LIBRARIES =
  /^(api-ms-win-(core|crt)-[\w-]+|advapi32|bcrypt|bcryptprimitives|kernel32|ntdll|ucrtbase|userenv|ws2_32)\.dll$/i

/**
 * @param {string} binary
 * @returns {Generator<string>}
 */
export function* problemsOfPe(binary) {
  const file = readFileSync(binary)
  const header = file.toString('latin1', 0, 2) === 'MZ' ? file.subarray(file.readUInt32LE(0x3c)) : file
  if (header.toString('latin1', 0, 4) !== 'PE\0\0' || !(header.readUInt16LE(22) & IS_DLL))
    return yield 'it is not a DLL'
  if (header.readUInt16LE(4) !== AMD64) return yield 'it is for another CPU'

  const optional = header.subarray(24)
  for (const version of [40, 48].map((at) => `${optional.readUInt16LE(at)}.${optional.readUInt16LE(at + 2)}`)) {
    if (isNewer(version, OLDEST.windows)) yield `it needs Windows ${version}, and the limit is ${OLDEST.windows}`
  }
  if ((optional.readUInt16LE(70) & HARDENED) !== HARDENED) yield 'it is not marked for ASLR and DEP'

  const sectionAt = (index) => optional.subarray(header.readUInt16LE(20) + index * 40)
  const sections = Array.from({ length: header.readUInt16LE(6) }, (_, index) => sectionAt(index))
  /** The bytes from an address of the loaded library on. */
  const from = (address) => {
    const section = sections.findLast((each) => each.readUInt32LE(12) <= address)
    return file.subarray(address - section.readUInt32LE(12) + section.readUInt32LE(20))
  }
  const textAt = (address) => from(address).toString('latin1', 0, from(address).indexOf(0))
  const [exports, imports] = [112, 120].map((at) => optional.readUInt32LE(at))

  const exportAt = (index) => textAt(from(from(exports).readUInt32LE(32)).readUInt32LE(index * 4))
  const exported = Array.from({ length: exports && from(exports).readUInt32LE(24) }, (_, index) => exportAt(index))
  if (!exported.includes(ENTRY_POINT)) yield `it does not export ${ENTRY_POINT}`

  for (let entry = imports; entry !== 0 && from(entry).readUInt32LE(12) !== 0; entry += 20) {
    const library = textAt(from(entry).readUInt32LE(12))
    if (!LIBRARIES.test(library)) yield `it needs ${library}`
  }
}
