// The Rust builds that a checkout and a release share.

import { copyFileSync, cpSync, existsSync, mkdirSync, rmSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { hostPlatform, platforms } from './platforms.mjs'
import { announce, root, run } from './programs.mjs'
import { GUEST_TARGET, guestToolchain } from './toolchain.mjs'

export const targetFolder = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target')

/** The arguments with which cargo leaves a package its symbols, in a build for a profiler. */
export function symbolsOf(profile, name) {
  const setting = `profile.${profile}.package.${name}.strip="debuginfo"`
  return process.env.SANDKEEP_PROFILE_BUILD === undefined ? [] : ['--config', setting]
}

/** Runs one of cargo's commands on a package, for WebAssembly. */
export async function cargoOnWasm(name, command, more = []) {
  const { args, env } = await guestToolchain()
  const profile = ['--profile', 'guest', ...symbolsOf('guest', name)]
  await run('cargo', [command, '-p', name, ...profile, '--target', GUEST_TARGET, ...args, ...more], env)
}

/** Runs one of cargo's commands on the guest. */
export const cargoOnGuest = (command, more) => cargoOnWasm('sandkeep-guest', command, more)

const builtModule = (name) => join(targetFolder, GUEST_TARGET, 'guest', name)

export async function compileGuest() {
  announce('Compiling the guest to WebAssembly (about 10 minutes the first time, on two cores)')
  await cargoOnGuest('build')
}

/** Readies the workspace of the fuzz targets, and gives the variable that their build needs. */
export function prepareFuzzBuild() {
  // The precompiled guest loads only in the wasmtime that made it.
  copyFileSync(join(root, 'Cargo.lock'), join(root, 'fuzz/Cargo.lock'))
  return { SANDKEEP_PRECOMPILED: join(targetFolder, 'precompiled', platforms[hostPlatform()].triple) }
}

/** Whether all these files of a folder are newer than all the inputs. */
function isFresh(folder, names, inputs) {
  const outputs = names.map((name) => join(folder, name))
  const times = (paths) => paths.map((path) => statSync(path).mtimeMs)
  return outputs.every(existsSync) && Math.min(...times(outputs)) > Math.max(...times(inputs))
}

const PRECOMPILER = join(targetFolder, 'release', `sandkeep-precompile${process.platform === 'win32' ? '.exe' : ''}`)
const INITIALIZED = join(targetFolder, 'initialized')
const INITIALIZED_FILES = ['guest.wasm', 'guest.layout']

/** Runs a command of the precompiler, which writes `folder` anew. */
async function runPrecompiler(command, input, folder, ...more) {
  // An interrupted run must not leave files that look new.
  rmSync(folder, { recursive: true, force: true })
  await run(PRECOMPILER, [command, input, folder, ...more])
}

/**
 * Builds the precompiler and pre-initialises the guest, once for all hosts. Gives the files that later steps depend on.
 * @param {boolean} cross Whether the precompiler must compile for the other CPU too.
 * @returns {Promise<string[]>}
 */
async function preInitialize(cross) {
  await run('cargo', ['build', '--release', '-p', 'sandkeep-precompile', ...(cross ? ['--features', 'cross'] : [])])
  const guest = builtModule('sandkeep_guest.wasm')
  if (!isFresh(INITIALIZED, INITIALIZED_FILES, [guest, PRECOMPILER])) {
    await runPrecompiler('initialize', guest, INITIALIZED)
  }
  return INITIALIZED_FILES.map((name) => join(INITIALIZED, name))
}

const cpuOf = (platform) => platform.split('-')[1]

/**
 * Writes what a platform's addon embeds, unless that is newer than the guest and the precompiler.
 * @param {string} platform
 * @param {{ cross?: boolean }} [options] `cross` asks for the precompiler that serves both CPUs.
 */
export async function precompile(platform, { cross = cpuOf(platform) !== cpuOf(hostPlatform()) } = {}) {
  announce('Pre-initialising and precompiling the guest (about 10 minutes the first time)')
  const inputs = await preInitialize(cross)
  const names = ['guest.cwasm', 'guest.small', 'guest.layout']
  const folderOf = (triple) => join(targetFolder, 'precompiled', triple)

  // Compiled code does not depend on the C library, so musl shares glibc's.
  const { triple } = platforms[platform]
  const sharedTriple = triple.replace(/-musl$/, '-gnu')
  const folder = folderOf(sharedTriple)
  // A quick build leaves guest.small empty, which serves only another quick build.
  const mayBeEmpty = !platform.startsWith('linux') || process.env.SANDKEEP_QUICK_BUILD !== undefined
  if (!isFresh(folder, names, inputs) || !(mayBeEmpty || statSync(join(folder, 'guest.small')).size > 0)) {
    await runPrecompiler('compile', INITIALIZED, folder, sharedTriple)
  }
  const shared = names.map((name) => join(folder, name))
  if (triple !== sharedTriple && !isFresh(folderOf(triple), names, shared)) {
    cpSync(folder, folderOf(triple), { recursive: true })
  }
}

/**
 * Builds the two modules of the portable host, and gives their paths.
 * @param {{ cross?: boolean }} [options] As for `precompile`.
 * @returns {Promise<{ guest: string, host: string, layout: string }>}
 */
export async function compilePortable({ cross = false } = {}) {
  announce('Metering the guest, and compiling the portable host to WebAssembly')
  const inputs = await preInitialize(cross)
  const folder = join(targetFolder, 'portable')
  if (!isFresh(folder, INITIALIZED_FILES, inputs)) await runPrecompiler('meter', INITIALIZED, folder)
  await cargoOnWasm('sandkeep-wasm', 'build')
  const [guest, layout] = INITIALIZED_FILES.map((name) => join(folder, name))
  return { guest, layout, host: builtModule('sandkeep_wasm.wasm') }
}

/**
 * Compresses a module for browsers, with the precompiler that `compilePortable` has built. Gives the new file's path.
 * @param {string} module
 * @returns {Promise<string>}
 */
export async function compressModule(module) {
  const folder = join(targetFolder, 'compressed', basename(module, '.wasm'))
  if (!isFresh(folder, ['module.zst'], [module, PRECOMPILER])) await runPrecompiler('compress', module, folder)
  return join(folder, 'module.zst')
}

/** The variable that links the addon against musl's shared library. Rust's default, the static one, rules out addons. */
export function sharedMusl(platform) {
  const variable = `CARGO_TARGET_${platforms[platform].triple.toUpperCase().replaceAll('-', '_')}_RUSTFLAGS`
  return platform.endsWith('-musl') ? { [variable]: '-Ctarget-feature=-crt-static' } : {}
}

/** Copies the library that cargo left in a folder. */
export function copyAddon(folder, destination) {
  const library = ['libsandkeep_node.so', 'libsandkeep_node.dylib', 'sandkeep_node.dll']
    .map((name) => join(folder, name))
    .find(existsSync)
  mkdirSync(dirname(destination), { recursive: true })
  // A process may have the old file mapped, so it is replaced and not overwritten.
  rmSync(destination, { force: true })
  copyFileSync(library, destination)
}
