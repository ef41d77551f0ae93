// Loads the binary for this machine, or the portable host, or says why it cannot.

import { join } from 'node:path'
import { version } from '../package.json'
import { SandkeepError } from './errors'
import { findAddon, isThere, platformName, type Manifest } from './find-addon'
import type { Binary } from './native'
import platforms from './platforms.json'

const failure = (message: string, cause?: unknown): SandkeepError =>
  new SandkeepError('UNSUPPORTED_PLATFORM', message, cause === undefined ? undefined : { cause })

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

function checkVersion({ name, version: found }: Manifest): void {
  if (found === version) return
  throw failure(
    `sandkeep ${version} needs ${name} ${version}, but ${found} is installed. Run "npm install ${name}@${version}".`,
  )
}

/** Loads the addon, or throws why it cannot be. */
export function loadAddon(): Binary {
  const platform = platformName()
  const found = findAddon(platform, checkVersion)
  if (!found)
    throw failure(`sandkeep has no binary for ${platform}. Run it on one of ${Object.keys(platforms).join(', ')}.`)
  if ('failure' in found) throw explain(platform, found.failure)
  return found.addon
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
