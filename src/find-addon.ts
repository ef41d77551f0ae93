// Finds the binary for this machine. The package's entry holds this, so the words for a failure are in `addon.ts`.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Binary } from './native'

/** What is read of a `package.json`. */
export interface Manifest {
  name: string
  version: string
}

/** Like `existsSync`, which throws where Node's permission model hides the path. */
export function isThere(path: string): boolean {
  try {
    return existsSync(path)
  } catch {
    return false
  }
}

function usesMusl(): boolean {
  if (!isThere(`/lib/ld-musl-${process.arch === 'x64' ? 'x86_64' : 'aarch64'}.so.1`)) return false
  if (isThere('/etc/alpine-release')) return true
  // Debian can have musl installed too. The report knows, but takes longer than all the rest of start-up.
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } }
  return header.glibcVersionRuntime === undefined
}

/** This machine, as the platform packages name it. */
export function platformName(): string {
  const { platform, arch } = process
  if (platform === 'linux') return `linux-${arch}-${usesMusl() ? 'musl' : 'gnu'}`
  return platform === 'win32' ? `win32-${arch}-msvc` : `${platform}-${arch}`
}

/**
 * Loads a platform's addon, if there is such a platform. `checkVersion` may throw to refuse its package.
 *
 * Bundlers and file tracers follow only a `require` of a literal, and pardon a missing package only
 * where that `require` stands directly in a `try`.
 */
export function findAddon(
  platform: string,
  checkVersion: (manifest: Manifest) => void,
): { addon: Binary } | { failure: unknown } | undefined {
  try {
    // A build from source lies in the package itself. An ES module bundle has no `__dirname`.
    if (typeof __dirname === 'string') {
      const built = join(__dirname, '..', 'npm', platform, 'sandkeep.node')
      if (isThere(built)) return { addon: require(built) }
    }
    switch (platform) {
      case 'darwin-arm64':
        checkVersion(require('@sandkeep/darwin-arm64/package.json'))
        return { addon: require('@sandkeep/darwin-arm64') }
      case 'darwin-x64':
        checkVersion(require('@sandkeep/darwin-x64/package.json'))
        return { addon: require('@sandkeep/darwin-x64') }
      case 'linux-arm64-gnu':
        checkVersion(require('@sandkeep/linux-arm64-gnu/package.json'))
        return { addon: require('@sandkeep/linux-arm64-gnu') }
      case 'linux-arm64-musl':
        checkVersion(require('@sandkeep/linux-arm64-musl/package.json'))
        return { addon: require('@sandkeep/linux-arm64-musl') }
      case 'linux-x64-gnu':
        checkVersion(require('@sandkeep/linux-x64-gnu/package.json'))
        return { addon: require('@sandkeep/linux-x64-gnu') }
      case 'linux-x64-musl':
        checkVersion(require('@sandkeep/linux-x64-musl/package.json'))
        return { addon: require('@sandkeep/linux-x64-musl') }
      case 'win32-x64-msvc':
        checkVersion(require('@sandkeep/win32-x64-msvc/package.json'))
        return { addon: require('@sandkeep/win32-x64-msvc') }
    }
  } catch (failure) {
    return { failure }
  }
  return undefined
}
