// Finds and loads the binary for this machine, or the portable host, or says why it cannot.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { version } from '../package.json'
import { SandkeepError } from './errors'
import type { Binary } from './native'
import platforms from './platforms.json'

const failure = (message: string, cause?: unknown): SandkeepError =>
  new SandkeepError('UNSUPPORTED_PLATFORM', message, cause === undefined ? undefined : { cause })

/** Like `existsSync`, which throws where Node's permission model hides the path. */
function isThere(path: string): boolean {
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

function explain(platform: string, cause: unknown): SandkeepError {
  if (SandkeepError.isInstance(cause)) return cause
  const { code, message } = cause as NodeJS.ErrnoException
  const binary = `sandkeep's binary for ${platform}`
  if (code === 'ERR_DLOPEN_DISABLED') {
    const fix = 'Start Node without --no-addons, and with --allow-addons if it uses the permission model.'
    return failure(`${binary} cannot be loaded, because this process forbids addons. ${fix}`, cause)
  }
  if (code === 'MODULE_NOT_FOUND') {
    return failure(
      `${binary} is missing. Run "npm install @sandkeep/${platform}@${version}". It is an optional dependency, which ` +
        'is left out by --omit=optional, and when node_modules or the lock file was made on another platform. ' +
        'If you use a bundler, mark sandkeep as external and deploy its node_modules. ' +
        'In a checkout of sandkeep, run "npm run build".',
      cause,
    )
  }
  const needs = platform.endsWith('-gnu') ? ', and check that the system has glibc 2.28 or later' : ''
  return failure(`${binary} cannot be loaded: ${message}. Reinstall @sandkeep/${platform}@${version}${needs}.`, cause)
}

function checkVersion({ name, version: found }: { name: string; version: string }): void {
  if (found === version) return
  throw failure(
    `sandkeep ${version} needs ${name} ${version}, but ${found} is installed. Run "npm install ${name}@${version}".`,
  )
}

/**
 * Loads the addon. Bundlers and file tracers follow only a `require` of a literal, and pardon a missing package only
 * where that `require` stands directly in a `try`.
 */
export function loadAddon(): Binary {
  const platform = platformName()
  try {
    // A build from source lies in the package itself. An ES module bundle has no `__dirname`.
    if (typeof __dirname === 'string') {
      const built = join(__dirname, '..', 'npm', platform, 'sandkeep.node')
      if (isThere(built)) return require(built)
    }
    switch (platform) {
      case 'darwin-arm64':
        checkVersion(require('@sandkeep/darwin-arm64/package.json'))
        return require('@sandkeep/darwin-arm64')
      case 'darwin-x64':
        checkVersion(require('@sandkeep/darwin-x64/package.json'))
        return require('@sandkeep/darwin-x64')
      case 'linux-arm64-gnu':
        checkVersion(require('@sandkeep/linux-arm64-gnu/package.json'))
        return require('@sandkeep/linux-arm64-gnu')
      case 'linux-arm64-musl':
        checkVersion(require('@sandkeep/linux-arm64-musl/package.json'))
        return require('@sandkeep/linux-arm64-musl')
      case 'linux-x64-gnu':
        checkVersion(require('@sandkeep/linux-x64-gnu/package.json'))
        return require('@sandkeep/linux-x64-gnu')
      case 'linux-x64-musl':
        checkVersion(require('@sandkeep/linux-x64-musl/package.json'))
        return require('@sandkeep/linux-x64-musl')
      case 'win32-x64-msvc':
        checkVersion(require('@sandkeep/win32-x64-msvc/package.json'))
        return require('@sandkeep/win32-x64-msvc')
    }
  } catch (cause) {
    throw explain(platform, cause)
  }
  throw failure(`sandkeep has no binary for ${platform}. Run it on one of ${Object.keys(platforms).join(', ')}.`)
}

/** Loads `@sandkeep/wasm`. Gives nothing if that is not installed. */
export function loadPortable(): unknown {
  try {
    if (typeof __dirname === 'string') {
      const built = join(__dirname, '..', 'npm', 'wasm', 'dist', 'index.cjs')
      if (isThere(built)) return require(built)
    }
    checkVersion(require('@sandkeep/wasm/package.json'))
    return require('@sandkeep/wasm')
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND') return undefined
    throw cause
  }
}
