// The platforms that have a binary, and the package that carries each.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ask, root } from './programs.mjs'

const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'))

export const manifest = readJson('package.json')
export const platforms = readJson('src/platforms.json')

/** The entries beside the main one, such as `ai`. */
export const subpaths = Object.keys(manifest.exports).flatMap((path) => path.match(/^\.\/(\w+)$/)?.[1] ?? [])

export const BINARY = 'sandkeep.node'
export const NOTICES = 'THIRD-PARTY-NOTICES.txt'

/** The function that Node looks for in an addon. */
export const ENTRY_POINT = 'napi_register_module_v1'

/** The names of the functions that Node supplies when it loads an addon. */
export const FROM_NODE = /^(napi|node_api|uv)_/

/** The oldest systems that the binaries are for. They are Node 20's, except that it also runs on macOS 10.15 on x64. */
export const OLDEST = { glibc: '2.28', macos: '11.0', windows: '10.0' }

/** @type {(version: string, other: string) => boolean} */
export const isNewer = (version, other) => version.localeCompare(other, 'en', { numeric: true }) > 0

/** The platform that Rust compiles for by default. */
export function hostPlatform() {
  const triple = ask('rustc', ['--print', 'host-tuple'])
  if (!triple) throw new Error('Building sandkeep needs Rust 1.95 or later: see https://rustup.rs.')
  const platform = Object.keys(platforms).find((name) => platforms[name].triple === triple)
  if (!platform) throw new Error(`sandkeep does not support ${triple}.`)
  return platform
}

/** Stands where a platform's name does, for the package that needs no binary. */
export const WASM = 'wasm'

/** What is published before the main package. */
export const companions = [...Object.keys(platforms), WASM]

/** The main package's name, or a platform's. npm takes names like `sandkeep-win32-x64-msvc` for spam, hence the scope. */
export const packageName = (platform) => (platform ? `@${manifest.name}/${platform}` : manifest.name)

/** @param {string} name A platform, or {@link WASM}. */
export const committedManifest = (name) => readJson(`npm/${name}/package.json`)

/** What `npm/PLATFORM/package.json` must hold. */
export function platformManifest(platform) {
  const [os, cpu, abi] = platform.split('-')
  return {
    name: packageName(platform),
    version: manifest.version,
    description: `The binary of ${manifest.name} for ${platform}`,
    license: manifest.license,
    type: 'commonjs',
    engines: manifest.engines,
    os: [os],
    cpu: [cpu],
    ...(os === 'linux' && { libc: [abi === 'gnu' ? 'glibc' : abi] }),
    main: BINARY,
    files: [BINARY, NOTICES],
    preferUnplugged: true,
  }
}

/** The name that `npm pack` gives to the main package, or to a platform's. */
export const tarballName = (platform) => `${[manifest.name, platform, manifest.version].filter(Boolean).join('-')}.tgz`
