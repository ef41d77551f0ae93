// Runs before the rest of the package is compiled, so that the engine starts on another thread meanwhile.

import { loadAddon } from './addon'

try {
  ;(loadAddon() as { warmUp(): void }).warmUp()
} catch {
  // Importing must work without a binary. The first use says what is wrong.
}
