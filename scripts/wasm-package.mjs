// Where `@sandkeep/wasm` is built, and the two modules in it.

import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { root } from './programs.mjs'

/** How many of a layout's first bytes are the guest's digest. */
const DIGEST_BYTES = 16

/** @param {string} name */
export const inWasmPackage = (name) => join(root, 'npm', 'wasm', 'dist', name)

/**
 * Compresses the modules into the package.
 * @param {{ guest: string, host: string, layout: string }} paths
 */
export function storeModules({ guest, host, layout }) {
  mkdirSync(inWasmPackage(''), { recursive: true })
  writeFileSync(inWasmPackage('guest.bin'), gzipSync(readFileSync(guest)))
  writeFileSync(inWasmPackage('host.bin'), gzipSync(readFileSync(host)))
  writeFileSync(inWasmPackage('guest.layout'), readFileSync(layout))
}

/**
 * What the package's JavaScript has to know of its modules. Nothing if they have not been built.
 * @returns {{ guestBuild: string, bytes: { guest: number, host: number } } | undefined}
 */
export function describeModules() {
  if (!existsSync(inWasmPackage('guest.layout'))) return undefined
  const sizeOf = (name) => statSync(inWasmPackage(name)).size
  return {
    guestBuild: readFileSync(inWasmPackage('guest.layout')).toString('hex', 0, DIGEST_BYTES),
    bytes: { guest: sizeOf('guest.bin'), host: sizeOf('host.bin') },
  }
}
