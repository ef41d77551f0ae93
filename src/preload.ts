// Runs before the rest of the package is compiled, so that the engine starts on another thread meanwhile.

import { loadAddon } from './addon'
import { guardSignals } from './signals'

try {
  if (process.env.SANDKEEP_HOST !== 'wasm') {
    const addon = loadAddon()
    addon.warmUp()
    guardSignals(addon)
    const core = require('./core') as typeof import('./core')
    core.adoptAddon(addon)
  }
} catch {
  // Importing must work without a binary. The first use says what is wrong.
}
