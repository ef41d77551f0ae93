// Builds addons that run on other machines than the one that built them.

import { cpSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { copyAddon, sharedMusl, targetFolder } from './compile.mjs'
import { ENTRY_POINT, hostPlatform, OLDEST, platforms } from './platforms.mjs'
import { announce, run } from './programs.mjs'
import { buildStd, cached, fromCondaForge, fromPyPi } from './toolchain.mjs'

/** zig brings a C compiler, a linker and each system's C library. */
export const ZIG = ['ziglang==0.15.2', 'cargo-zigbuild==0.24.1']

const CPUS = {
  x64: { gnu: 'x86_64', conda: 'linux-64' },
  arm64: { gnu: 'aarch64', conda: 'linux-aarch64' },
}

/** The root of a system with the oldest glibc. */
export async function oldSysroot(platform) {
  const { gnu, conda } = CPUS[platform.split('-')[1]]
  return join(
    await fromCondaForge(`sysroot_${conda}=${OLDEST.glibc}`, ['--no-deps']),
    `${gnu}-conda-linux-gnu`,
    'sysroot',
  )
}

/**
 * Flags for the last crate alone, so that all the others are shared with the everyday build. Symbols get their glibc
 * versions from the library that they are linked against.
 */
async function oldGlibcFlags(platform) {
  const sysroot = await oldSysroot(platform)
  // Debian's gcc looks in its own folders before the sysroot's, unless these are named.
  const libraries = join(sysroot, 'usr', 'lib64')
  return [`--sysroot=${sysroot}`, `-B${libraries}`, `-L${libraries}`].map((flag) => `-Clink-arg=${flag}`)
}

/**
 * The target that zig links a platform's addon for. Microsoft's libraries may not be handed on, so Windows gets
 * MinGW's. Node-API is plain C, and Node loads either.
 * @param {string} platform
 */
export const crossTriple = (platform) => platforms[platform].triple.replace(/-msvc$/, '-gnullvm')

/** With MinGW, napi's build scripts insist on a library of Node's. It can be empty: symbols are found at run time. */
const emptyLibnode = () =>
  cached('libnode', async (folder) => {
    writeFileSync(join(folder, 'libnode.dll'), '')
    writeFileSync(join(folder, 'libnode.a'), '!<arch>\n')
  })

/** zig is not given Rust's list of exports. With none it would export every function, and so keep 13 MB of dead code. */
async function exportList() {
  const write = async (folder) => writeFileSync(join(folder, 'addon.def'), `EXPORTS\n  ${ENTRY_POINT}\n`)
  return join(await cached('exports', write), 'addon.def')
}

/** Parts of wasmtime for compiling, interpreting and components. The addon does none of that, so they are not optimised. */
const IDLE_CRATES = ['encoding_rs', 'gimli', 'pulley-interpreter', 'wasm-encoder', 'wasmparser']

/** @typedef {{ program: string, args: string[], env: Record<string, string>, output: string, triple: string }} Recipe */

/**
 * How cargo builds for this machine's platform, with this machine's compiler.
 * @param {string} platform
 * @returns {Promise<Recipe>}
 */
async function nativeRecipe(platform) {
  const linking = platform.endsWith('-gnu') ? await oldGlibcFlags(platform) : []
  // With a static C runtime, Windows needs no Visual C++ redistributable.
  const runtime = platform.startsWith('win32') ? { RUSTFLAGS: '-Ctarget-feature=+crt-static' } : {}
  return {
    program: 'cargo',
    args: ['rustc', '--release', '-p', 'sandkeep-node', '--', ...linking],
    env: { ...sharedMusl(platform), ...runtime, MACOSX_DEPLOYMENT_TARGET: OLDEST.macos },
    output: join(targetFolder, 'release'),
    triple: platforms[platform].triple,
  }
}

/**
 * How cargo builds for any other platform, with zig.
 * @param {string} platform
 * @returns {Promise<Recipe>}
 */
export async function crossRecipe(platform) {
  if (process.platform === 'win32') throw new Error(`Build ${platform} on Linux or macOS.`)
  const triple = crossTriple(platform)
  // From source even where rustup has it, so that every machine builds a release the same way.
  const library = await buildStd('std,panic_unwind')
  // A folder of its own, because building the standard library changes how the shared macros are compiled.
  const folder = join(targetFolder, 'cross')
  const target = ['--target', platform.endsWith('-gnu') ? `${triple}.${OLDEST.glibc}` : triple, '--target-dir', folder]
  const linking = platform.startsWith('win32') ? [`-Clink-arg=${await exportList()}`] : []
  const idle = IDLE_CRATES.flatMap((name) => ['--config', `profile.release.package.${name}.opt-level=0`])
  return {
    program: 'cargo-zigbuild',
    args: ['rustc', '--release', '-p', 'sandkeep-node', ...target, ...library.args, ...idle, '--', ...linking],
    env: {
      ...library.env,
      ...sharedMusl(platform),
      // For macOS zig takes no list of exports, so what is not hidden would be exported and kept.
      ...(platform.startsWith('darwin') && { RUSTFLAGS: '-Zdefault-visibility=hidden' }),
      PATH: [await fromPyPi(ZIG), process.env.PATH].join(delimiter),
      MACOSX_DEPLOYMENT_TARGET: OLDEST.macos,
      LIBNODE_PATH: await emptyLibnode(),
    },
    output: join(folder, triple, 'release'),
    triple,
  }
}

/**
 * Builds a platform's addon around the guest that was precompiled for it.
 * @param {string} platform
 * @param {string} destination
 */
export async function buildPortable(platform, destination) {
  const { program, args, env, output, triple } = await (platform === hostPlatform() ? nativeRecipe : crossRecipe)(
    platform,
  )
  // The addon looks for the guest under its own target's name, and the code is the same with either C library.
  const [from, to] = [platforms[platform].triple, triple].map((name) => join(targetFolder, 'precompiled', name))
  if (from !== to) cpSync(from, to, { recursive: true, preserveTimestamps: true })
  announce(`Compiling the addon for ${platform}`)
  await run(program, args, env)
  copyAddon(output, destination)
}
