// What would stop a library from loading on Linux.

import { spawnSync } from 'node:child_process'
import { ENTRY_POINT, FROM_NODE, isNewer, OLDEST } from '../platforms.mjs'

const MACHINES = { x64: 'X86-64', arm64: 'AArch64' }

/** The largest page that a kernel for each CPU may have. */
const PAGE_BYTES = { x64: 4096, arm64: 65_536 }

/** What every system with each C library has. musl's loader answers to `libc.so`, whatever its file is called. */
const LIBRARIES = { gnu: /^(lib(c|m|dl|rt|util|pthread|gcc_s)\.|ld-linux)/, musl: /^libc\.(so$|musl-)|^libgcc_s\./ }

/**
 * @param {string} binary
 * @param {'x64' | 'arm64'} cpu
 * @param {'gnu' | 'musl'} abi
 * @returns {Generator<string>}
 */
export function* problemsOfElf(binary, cpu, abi) {
  const flags = ['--wide', '--file-header', '--segments', '--dynamic', '--dyn-syms', '--version-info']
  const options = { encoding: 'utf8', env: { ...process.env, LC_ALL: 'C' } }
  const { error, stdout } = spawnSync('readelf', [...flags, binary], options)
  if (error) throw new Error('Checking a binary for Linux needs readelf, from binutils.', { cause: error })
  const all = (pattern) => [...new Set([...stdout.matchAll(pattern)].map((match) => match[1]))]

  if (!all(/Type:\s+(\w+)/g).includes('DYN')) return yield 'it is not an ELF library'
  const [machine] = all(/Machine:\s+(.*)/g)
  if (!machine.endsWith(MACHINES[cpu])) return yield `it is for ${machine}`
  if (!all(/FUNC\s+GLOBAL\s+\w+\s+\d+ (\w+)/g).includes(ENTRY_POINT)) yield `it does not export ${ENTRY_POINT}`
  if (all(/LOAD .* (0x\w+)$/gm).some((alignment) => Number(alignment) < PAGE_BYTES[cpu])) {
    yield `it is not aligned for pages of ${PAGE_BYTES[cpu]} bytes`
  }
  if (all(/GNU_STACK .* (RWE) /g).length > 0) yield 'it needs an executable stack'

  const glibcs = all(/Name: GLIBC_(\S+)/g)
  if (abi === 'musl' && glibcs.length > 0) return yield 'it is linked against glibc'
  const needed = all(/NEEDED.*\[(.*)\]/g).filter((name) => !LIBRARIES[abi].test(name))
  if (needed.length > 0) yield `it needs ${needed.join(', ')}`
  if (abi === 'musl') return

  if (glibcs.length === 0) return yield 'it is not linked against glibc'
  const newer = glibcs.filter((version) => isNewer(version, OLDEST.glibc))
  if (newer.length > 0) yield `it needs glibc ${newer.join(', ')}, and the limit is ${OLDEST.glibc}`
  // A function that the old glibc lacks is not a link error, since Node's own are left undefined too.
  const unresolved = all(/GLOBAL\s+\w+\s+UND ([^@\s]+)$/gm).filter((name) => !FROM_NODE.test(name))
  if (unresolved.length > 0) yield `glibc ${OLDEST.glibc} lacks ${unresolved.join(', ')}`
}
