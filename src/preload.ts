// Runs before the rest of the package is compiled, so that the engine starts on another thread meanwhile.

import { version } from '../package.json'
import { findAddon, platformName, type Manifest } from './find-addon'
import { guardSignals } from './signals'

function checkVersion(manifest: Manifest): void {
  if (manifest.version !== version) throw new Error('The binary is of another version.')
}

try {
  const found = process.env.SANDKEEP_HOST === 'wasm' ? undefined : findAddon(platformName(), checkVersion)
  if (found && 'addon' in found) {
    found.addon.warmUp()
    guardSignals(found.addon)
    const core = require('./core') as typeof import('./core')
    core.adoptAddon(found.addon)
  }
} catch {
  // Importing must work without a binary. The first use says what is wrong.
}
