// Chooses the host on Node: the addon, or else the portable one. `browser/host.ts` takes this file's place in a browser.

import { totalmem } from 'node:os'
import { resolve } from 'node:path'
import { version } from '../package.json'
import { loadAddon, loadPortable } from './addon'
import { invalidOption, SandkeepError } from './errors'
import type { Addon, Binary } from './native'
import { guardSignals } from './signals'
import type { LoadOptions } from './web'

const INSTALL_PORTABLE = `"npm install @sandkeep/wasm@${version}"`

/** Why the portable host is in use, if it is. */
let withoutBinary: string | undefined

/** The addon, if the package's entry has loaded it and guards its signals. */
let preloaded: Binary | undefined

/** Spares the first sandbox a second search for the addon. */
export function adoptAddon(addon: Binary): void {
  preloaded = addon
}

function openPortable(reason: string, whenAbsent: string, options?: ErrorOptions): Addon {
  const portable = loadPortable() as { open(): Addon } | undefined
  if (!portable) throw new SandkeepError('UNSUPPORTED_PLATFORM', whenAbsent, options)
  withoutBinary = reason
  try {
    return portable.open()
  } catch (cause) {
    const fix = 'If you use a bundler, mark sandkeep as external and deploy its node_modules.'
    const message = `@sandkeep/wasm cannot be loaded: ${(cause as Error).message}. ${fix}`
    throw new SandkeepError('UNSUPPORTED_PLATFORM', message, { cause })
  }
}

function choose(wanted: string | undefined): Addon {
  if (wanted === 'wasm') {
    const whenAbsent = `SANDKEEP_HOST is "wasm", but @sandkeep/wasm is missing. Run ${INSTALL_PORTABLE}.`
    return openPortable('not tried, since SANDKEEP_HOST is "wasm"', whenAbsent)
  }
  if (wanted && wanted !== 'addon') {
    throw invalidOption(`SANDKEEP_HOST must be "addon" or "wasm", not ${JSON.stringify(wanted)}.`)
  }
  if (preloaded) return preloaded
  let addon: Binary
  try {
    addon = loadAddon()
  } catch (error) {
    if (wanted) throw error
    const { message, cause } = error as Error
    const whenAbsent = `${message} Or run ${INSTALL_PORTABLE}, which needs no binary and is slower.`
    return openPortable(message, whenAbsent, cause === undefined ? undefined : { cause })
  }
  guardSignals(addon)
  return addon
}

/** Opens the host, or says why none can be. */
export function openHost(): Addon {
  const host = choose(process.env.SANDKEEP_HOST)
  host.limitMemoryByDefault(Math.min(process.constrainedMemory() || Infinity, totalmem()) / 2)
  return host
}

/** Gets what {@link openHost} needs. On Node that is installed already. */
export async function loadHost(_options: LoadOptions): Promise<void> {}

/** Which host has been opened. */
export function hostInUse(): { name: string; withoutBinary: string | undefined } {
  return { name: withoutBinary ? 'portable (@sandkeep/wasm)' : 'addon', withoutBinary }
}

/** The absolute path of a folder to mount. */
export function hostFolder(path: string): string {
  return resolve(path)
}
