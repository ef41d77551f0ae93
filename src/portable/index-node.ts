// The entry of `@sandkeep/wasm` on Node. File tracers follow a `join` of `__dirname` and a literal.

import { readFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Addon } from '../native'
import { nodeAddon } from './addon-node'

let guest: Promise<WebAssembly.Module> | undefined

/** Opens the portable host. The guest is compiled when the first sandbox needs it. */
export function open(): Addon {
  const modules = {
    host: new WebAssembly.Module(readFileSync(join(__dirname, 'host.wasm'))),
    guest: () => (guest ??= readFile(join(__dirname, 'guest.wasm')).then(WebAssembly.compile)),
    guestBuild: () => PORTABLE_BUILD.guestBuild,
  }
  return nodeAddon(modules, join(__dirname, 'worker.cjs'))
}
