// Checks that an addon will load on every system that its package is for.

import { problemsOfElf } from './elf.mjs'
import { problemsOfMachO } from './mach-o.mjs'
import { problemsOfPe } from './pe.mjs'

const FORMATS = { linux: problemsOfElf, darwin: problemsOfMachO, win32: problemsOfPe }

/**
 * Throws if a binary is for another platform, or needs more than the oldest system has.
 * @param {string} platform
 * @param {string} binary
 */
export function checkBinary(platform, binary) {
  const [system, cpu, abi] = platform.split('-')
  const problems = [...FORMATS[system](binary, cpu, abi)]
  if (problems.length > 0) throw new Error(`${binary} cannot be released for ${platform}: ${problems.join('; ')}.`)
}
