// Builds addons that run on other machines than the one that built them, and checks that they will.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { copyAddon, sharedMusl, targetFolder } from './compile.mjs'
import { hostPlatform, platforms } from './platforms.mjs'
import { announce, ask, run } from './programs.mjs'
import { buildStd, fromCondaForge, fromDebian, hasRustTarget } from './toolchain.mjs'

/** The oldest glibc that Node 20 runs on. */
export const GLIBC = '2.28'

const CPUS = {
  x64: { gnu: 'x86_64', conda: 'linux-64', debian: 'amd64', elf: 'X86-64' },
  arm64: { gnu: 'aarch64', conda: 'linux-aarch64', debian: 'arm64', elf: 'AArch64' },
}

const cpuOf = (platform) => CPUS[platform.split('-')[1]]

/** The root of a system with the oldest glibc. */
export async function oldSysroot(platform) {
  const { gnu, conda } = cpuOf(platform)
  return join(await fromCondaForge(`sysroot_${conda}=${GLIBC}`, ['--no-deps']), `${gnu}-conda-linux-gnu`, 'sysroot')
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

/** Installs Debian's gcc for another CPU, and gives its name. cargo's `cc` looks for the same name. */
export async function crossCompiler(platform) {
  const { gnu, debian } = cpuOf(platform)
  await fromDebian([`gcc-${gnu.replace('_', '-')}-linux-gnu`, `libc6-dev-${debian}-cross`])
  return `${gnu}-linux-gnu-gcc`
}

/** How cargo builds for a platform: its subcommand, its further arguments and its environment. */
async function recipe(platform, isNative) {
  if (platform.endsWith('-gnu')) {
    const linker = isNative ? [] : [`-Clinker=${await crossCompiler(platform)}`]
    return { command: 'rustc', args: ['--', ...linker, ...(await oldGlibcFlags(platform))] }
  }
  if (platform.endsWith('-musl')) {
    if (!isNative && ask('cargo', ['zigbuild', '--help']) === undefined) {
      throw new Error(`Building ${platform} here needs cargo-zigbuild and zig: pip install cargo-zigbuild ziglang`)
    }
    return { command: isNative ? 'build' : 'zigbuild', env: sharedMusl(platform) }
  }
  // With a static C runtime, Windows needs no Visual C++ redistributable.
  return { command: 'build', env: platform.startsWith('win32') ? { RUSTFLAGS: '-Ctarget-feature=+crt-static' } : {} }
}

/** Builds a platform's addon around the guest that was precompiled for it. */
export async function buildPortable(platform, destination) {
  const { triple } = platforms[platform]
  const isNative = platform === hostPlatform()
  const { command, args = [], env = {} } = await recipe(platform, isNative)
  const library = isNative || hasRustTarget(triple) ? { args: [], env: {} } : await buildStd('std,panic_unwind')
  // A folder of its own, because building the standard library changes how the shared macros are compiled.
  const crossFolder = join(targetFolder, 'cross')
  const target = isNative ? [] : ['--target', triple, '--target-dir', crossFolder]
  announce(`Compiling the addon for ${platform}`)
  await run('cargo', [command, '--release', '-p', 'sandkeep-node', ...target, ...library.args, ...args], {
    ...env,
    ...library.env,
  })
  copyAddon(isNative ? join(targetFolder, 'release') : join(crossFolder, triple, 'release'), destination)
}

/** Throws if a Linux binary is for another platform, or needs more than the oldest system has. */
export function checkPortable(platform, binary) {
  if (!platform.startsWith('linux')) return
  const flags = ['--wide', '--file-header', '--dynamic', '--dyn-syms', '--version-info']
  const elf = execFileSync('readelf', [...flags, binary], { encoding: 'utf8', env: { ...process.env, LC_ALL: 'C' } })
  const all = (pattern) => [...new Set([...elf.matchAll(pattern)].map((match) => match[1]))]
  const refuse = (problem) => {
    throw new Error(`${binary} cannot be released for ${platform}: ${problem}.`)
  }

  const [machine] = all(/Machine:\s+(.*)/g)
  if (!machine.endsWith(cpuOf(platform).elf)) refuse(`it is for ${machine}`)
  const glibcs = all(/Name: GLIBC_(\S+)/g)
  if (platform.endsWith('-musl')) return glibcs.length > 0 ? refuse('it is linked against glibc') : undefined
  if (glibcs.length === 0) refuse('it is not linked against glibc')

  const newer = glibcs.filter((version) => version.localeCompare(GLIBC, 'en', { numeric: true }) > 0)
  if (newer.length > 0) refuse(`it needs glibc ${newer.join(', ')}, and the limit is ${GLIBC}`)
  // A function that the old glibc lacks is not a link error, since Node's own are left undefined too.
  const unresolved = all(/GLOBAL\s+\w+\s+UND ([^@\s]+)$/gm).filter((name) => !/^(napi|node_api|uv)_/.test(name))
  if (unresolved.length > 0) refuse(`glibc ${GLIBC} lacks ${unresolved.join(', ')}`)
  const needed = all(/NEEDED.*\[(.*)\]/g).filter(
    (name) => !/^(lib(c|m|dl|rt|util|pthread|gcc_s)\.|ld-linux)/.test(name),
  )
  if (needed.length > 0) refuse(`it needs ${needed.join(', ')}`)
}
