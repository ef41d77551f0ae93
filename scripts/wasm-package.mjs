// Where `@sandkeep/wasm` is built, and the two modules in it.

import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { compressModule } from './compile.mjs'
import { root } from './programs.mjs'

/** How many of a layout's first bytes are the guest's digest. */
const DIGEST_BYTES = 16

/** @param {string} name */
export const inWasmPackage = (name) => join(root, 'npm', 'wasm', 'dist', name)

/**
 * Puts each module into the package twice: compressed for browsers, and as it is for Node, which then starts sooner.
 * @param {{ guest: string, host: string, layout: string }} paths
 */
export async function storeModules({ layout, ...modules }) {
  mkdirSync(inWasmPackage(''), { recursive: true })
  for (const [name, path] of Object.entries(modules)) {
    copyFileSync(path, inWasmPackage(`${name}.wasm`))
    copyFileSync(await compressModule(path), inWasmPackage(`${name}.bin`))
  }
  copyFileSync(layout, inWasmPackage('guest.layout'))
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
