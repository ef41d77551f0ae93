// Finds or installs what compiles the guest: Rust's standard library for WASI, and a C compiler with its libc.

import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { announce, ask, installPackages, run } from './programs.mjs'

export const GUEST_TARGET = 'wasm32-wasip1'

/** The guest's own stack, in linear memory. `crates/engine` sizes the native stack to match. */
const STACK_BYTES = 4 << 20

const RUST_FLAGS = ['-Ctarget-feature=+simd128', `-Clink-arg=-zstack-size=${STACK_BYTES}`]
const C_FLAGS = ['-DNDEBUG', '-msimd128', '-mbulk-memory', '-mnontrapping-fptoint']

const WASI_SDK_SYSTEM = { darwin: 'macos', win32: 'windows' }[process.platform] ?? process.platform
const WASI_SDK = `wasi-sdk-24.0-${process.arch === 'x64' ? 'x86_64' : process.arch}-${WASI_SDK_SYSTEM}`
const WASI_SDK_URL = `https://github.com/WebAssembly/wasi-sdk/releases/download/wasi-sdk-24/${WASI_SDK}.tar.gz`

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'sandkeep')

const DEBIAN_PACKAGES = ['clang-19', 'llvm-19', 'wasi-libc', 'libclang-rt-19-dev-wasm32']

function rustVersion() {
  const version = ask('rustc', ['--version'])?.split(' ')[1]
  if (!version) throw new Error('Building sandkeep needs Rust 1.95 or later: see https://rustup.rs.')
  return version
}

const inSysroot = (...path) => join(ask('rustc', ['--print', 'sysroot']), 'lib', 'rustlib', ...path)

/** Whether rustup has, or can fetch, the standard library for a target. */
export function hasRustTarget(target) {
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

/** Installs Debian packages, unless they are all there. */
export async function fromDebian(packages) {
  if (ask('dpkg', ['-s', ...packages]) === undefined) await installPackages(packages)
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
  const folder = process.env.WASI_SDK ?? join(CACHE, WASI_SDK)
  const archive = `${folder}.tar.gz`
  // The archive is removed last, so one that is still there was not unpacked whole.
  if (process.env.WASI_SDK !== undefined || (existsSync(folder) && !existsSync(archive))) return folder
  if (ask('curl', ['-fsIL', '-m', '10', WASI_SDK_URL]) === undefined) return undefined
  announce('Downloading wasi-sdk')
  mkdirSync(CACHE, { recursive: true })
  await run('curl', ['-fsSL', '-o', archive, WASI_SDK_URL])
  await run('tar', ['-xzf', archive, '-C', CACHE])
  rmSync(archive)
  return folder
}

/** The extra arguments and environment with which cargo builds the guest on this machine. */
export async function guestToolchain() {
  const sdk = await wasiSdk()
  if (sdk !== undefined && hasRustTarget(GUEST_TARGET)) {
    announce("Using rustup's target and wasi-sdk")
    const env = { CC_wasm32_wasip1: join(sdk, 'bin', 'clang'), AR_wasm32_wasip1: join(sdk, 'bin', 'ar') }
    return withFlags({ args: [], env }, [], [`--sysroot=${join(sdk, 'share', 'wasi-sysroot')}`])
  }
  announce("Using Debian's clang and wasi-libc, since rustup's target or wasi-sdk cannot be had")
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
