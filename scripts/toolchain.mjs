// Finds or installs compilers and standard libraries. What comes from a registry is verified by that registry's client.

import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { announce, ask, installPackages, run } from './programs.mjs'

export const GUEST_TARGET = 'wasm32-wasip1'

/** The guest's own stack, in linear memory. `crates/engine` sizes the native stack to match. */
const STACK_BYTES = 4 << 20

const RUST_FLAGS = ['-Ctarget-feature=+simd128', `-Clink-arg=-zstack-size=${STACK_BYTES}`]
const C_FLAGS = ['-DNDEBUG', '-msimd128', '-mbulk-memory', '-mnontrapping-fptoint']

const WASI_SDK_SYSTEM = { darwin: 'macos', win32: 'windows' }[process.platform] ?? process.platform
const WASI_SDK_HOST = `${process.arch === 'x64' ? 'x86_64' : process.arch}-${WASI_SDK_SYSTEM}`
const WASI_SDK = `wasi-sdk-24.0-${WASI_SDK_HOST}`
const WASI_SDK_URL = `https://github.com/WebAssembly/wasi-sdk/releases/download/wasi-sdk-24/${WASI_SDK}.tar.gz`

/** The release has no checksums of its own. Each of these is what at least two unrelated public projects pin. */
const WASI_SDK_SHA256 = {
  'arm64-linux': 'ae6c1417ea161e54bc54c0a168976af57a0c6e53078857886057a71a0d928646',
  'arm64-macos': 'aeae999396d5f5caa5ce419f52e83c35869d5fd21d40af80acba2c80f51b0b3a',
  'x86_64-linux': 'c6c38aab56e5de88adf6c1ebc9c3ae8da72f88ec2b656fb024eda8d4167a0bc5',
  'x86_64-macos': '4bfc274ae8b68c771dd93e32ad4bd695336ca46b585beb3b1260e5602dbc11a2',
  'x86_64-windows': '0f934c6e7e171b5627c81b697a9e57e96d65cd889f56ce6077350de48978afd3',
}

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'sandkeep')

const DEBIAN_PACKAGES = ['clang-19', 'llvm-19', 'wasi-libc', 'libclang-rt-19-dev-wasm32']

function rustVersion() {
  const version = ask('rustc', ['--version'])?.split(' ')[1]
  if (!version) throw new Error('Building sandkeep needs Rust 1.95 or later: see https://rustup.rs.')
  return version
}

const inSysroot = (...path) => join(ask('rustc', ['--print', 'sysroot']), 'lib', 'rustlib', ...path)

/** Whether rustup has, or can fetch, the standard library for a target. */
function hasRustTarget(target) {
  if (existsSync(inSysroot(target))) return true
  announce(`Asking rustup for ${target}`)
  return ask('rustup', ['target', 'add', target], 45_000) !== undefined
}

/** Installs a package from conda-forge into a folder of its own in the user's cache, once, and gives that folder. */
export async function fromCondaForge(specification, flags = []) {
  const name = [specification, ...flags.filter((flag) => !flag.startsWith('-'))].join('-').replace('=', '-')
  const prefix = join(CACHE, name)
  // micromamba writes a record for each package that it has linked, and the history before any.
  const records = existsSync(join(prefix, 'conda-meta')) ? readdirSync(join(prefix, 'conda-meta')) : []
  if (records.some((record) => record.startsWith(`${specification.split('=')[0]}-`))) return prefix
  if (ask('micromamba', ['--version']) === undefined) {
    throw new Error(`${specification} must come from conda-forge here: install micromamba.`)
  }
  announce(`Installing ${specification} from conda-forge`)
  await run('micromamba', ['create', '-qy', '-p', prefix, ...flags, '-c', 'conda-forge', specification])
  return prefix
}

/**
 * Gives a folder of the user's cache, which `fill` fills once. One that was left half full is filled anew.
 * @param {string} name
 * @param {(folder: string) => Promise<void>} fill
 */
export async function cached(name, fill) {
  const folder = join(CACHE, name)
  const mark = join(folder, '.complete')
  if (existsSync(mark)) return folder
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder, { recursive: true })
  await fill(folder)
  writeFileSync(mark, '')
  return folder
}

/**
 * Installs programs from PyPI into an environment of their own, once, and gives the folder that has them.
 * @param {string[]} requirements Each with an exact version.
 */
export async function fromPyPi(requirements) {
  const environment = await cached(requirements.join('-').replaceAll('==', '-'), async (folder) => {
    announce(`Installing ${requirements.join(' ')} from PyPI`)
    await run('python3', ['-m', 'venv', folder])
    await run(join(folder, 'bin', 'pip'), ['install', '--quiet', '--only-binary=:all:', '--no-deps', ...requirements])
  })
  return join(environment, 'bin')
}

/** @param {string[]} packages */
const hasFromDebian = (packages) => ask('dpkg', ['-s', ...packages]) !== undefined

/** Installs Debian packages, unless they are all there. */
export async function fromDebian(packages) {
  if (!hasFromDebian(packages)) await installPackages(packages)
}

/**
 * Removes a download and throws, unless it has this digest.
 * @param {string} path
 * @param {string} sha256
 */
export function checkDownload(path, sha256) {
  const found = createHash('sha256').update(readFileSync(path)).digest('hex')
  if (found === sha256) return
  rmSync(path)
  throw new Error(`${path} had the SHA-256 ${found}, not ${sha256}, and was removed.`)
}

/** The arguments and environment with which cargo builds the standard library from source. */
export async function buildStd(crates) {
  const library = ['src', 'rust', 'library']
  const specification = `rust-src=${rustVersion()}`
  const source = existsSync(inSysroot(...library))
    ? inSysroot(...library)
    : join(await fromCondaForge(specification, ['--no-deps']), 'lib', 'rustlib', ...library)
  return {
    args: [`-Zbuild-std=${crates}`],
    // The second variable stands in for `rustup component add rust-src`.
    env: { RUSTC_BOOTSTRAP: '1', __CARGO_TESTS_ONLY_SRC_ROOT: source },
  }
}

function withFlags({ args, env }, rustFlags, cFlags) {
  return {
    args,
    env: {
      ...env,
      CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS: [...RUST_FLAGS, ...rustFlags].join(' '),
      CFLAGS_wasm32_wasip1: [...C_FLAGS, ...cFlags].join(' '),
    },
  }
}

/** The folder of wasi-sdk, which is downloaded once unless `WASI_SDK` names it. Nothing if it cannot be had. */
async function wasiSdk() {
  if (process.env.WASI_SDK !== undefined) return process.env.WASI_SDK
  const sha256 = WASI_SDK_SHA256[WASI_SDK_HOST]
  // Debian's packages go first, since releases are built with them.
  if (sha256 === undefined || hasFromDebian(DEBIAN_PACKAGES)) return undefined
  const isCached = existsSync(join(CACHE, WASI_SDK))
  if (!isCached && ask('curl', ['-fsIL', '-m', '10', WASI_SDK_URL]) === undefined) return undefined
  return cached(WASI_SDK, async (folder) => {
    announce('Downloading wasi-sdk')
    const archive = join(folder, 'sdk.tar.gz')
    await run('curl', ['-fsSL', '-o', archive, WASI_SDK_URL])
    checkDownload(archive, sha256)
    // Git for Windows brings a tar that takes a drive letter for the name of a host.
    const tar = process.platform === 'win32' ? join(process.env.SystemRoot, 'System32', 'tar.exe') : 'tar'
    await run(tar, ['-xzf', archive, '-C', folder, '--strip-components=1'])
    rmSync(archive)
  })
}

/** The extra arguments and environment with which cargo builds the guest on this machine. */
export async function guestToolchain() {
  const sdk = await wasiSdk()
  if (sdk !== undefined && hasRustTarget(GUEST_TARGET)) {
    announce("Using rustup's target and wasi-sdk")
    const program = (name) => join(sdk, 'bin', process.platform === 'win32' ? `${name}.exe` : name)
    // Flags are split at spaces, which a home folder may have. `cc` takes this variable whole.
    const sysroot = { WASI_SYSROOT: join(sdk, 'share', 'wasi-sysroot') }
    const env = { CC_wasm32_wasip1: program('clang'), AR_wasm32_wasip1: program('llvm-ar'), ...sysroot }
    return withFlags({ args: [], env }, [], [])
  }
  if (process.platform !== 'linux') {
    throw new Error(`The guest needs "rustup target add ${GUEST_TARGET}", and ${WASI_SDK_URL} or a folder in WASI_SDK.`)
  }
  announce("Using Debian's clang and wasi-libc")
  await fromDebian(DEBIAN_PACKAGES)
  const { args, env } = await buildStd('std,panic_abort')
  return withFlags(
    {
      args,
      env: { ...env, CC_wasm32_wasip1: 'clang-19', AR_wasm32_wasip1: 'llvm-ar-19' },
    },
    ['-Clink-self-contained=no', '-L/usr/lib/wasm32-wasi'],
    ['--target=wasm32-wasi', '-isystem', '/usr/include/wasm32-wasi'],
  )
}
