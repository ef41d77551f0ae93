// The Rust builds that a checkout and a release share.

import { copyFileSync, existsSync, mkdirSync, rmSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { hostPlatform, platforms } from './platforms.mjs'
import { announce, root, run } from './programs.mjs'
import { GUEST_TARGET, guestToolchain } from './toolchain.mjs'

export const targetFolder = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target')

/** The arguments with which cargo leaves a package its symbols, in a build for a profiler. */
export function symbolsOf(profile, name) {
  const setting = `profile.${profile}.package.${name}.strip="debuginfo"`
  return process.env.SANDKEEP_PROFILE_BUILD === undefined ? [] : ['--config', setting]
}

/** Runs one of cargo's commands on the guest, for WebAssembly. */
export async function cargoOnGuest(command, more = []) {
  const { args, env } = await guestToolchain()
  const profile = ['--profile', 'guest', ...symbolsOf('guest', 'sandkeep-guest')]
  await run('cargo', [command, '-p', 'sandkeep-guest', ...profile, '--target', GUEST_TARGET, ...args, ...more], env)
}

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

function isNewer(outputs, inputs) {
  const times = (paths) => paths.map((path) => statSync(path).mtimeMs)
  return outputs.every(existsSync) && Math.min(...times(outputs)) > Math.max(...times(inputs))
}

/** Writes what a platform's addon embeds, unless that is newer than the guest and the precompiler. */
export async function precompile(platform) {
  announce('Pre-initialising and precompiling the guest (about 10 minutes the first time)')
  const { triple } = platforms[platform]
  const cpuOf = (name) => name.split('-')[1]
  const features = cpuOf(platform) === cpuOf(hostPlatform()) ? [] : ['--features', 'cross']
  await run('cargo', ['build', '--release', '-p', 'sandkeep-precompile', ...features])

  const precompiler = join(targetFolder, 'release', `sandkeep-precompile${process.platform === 'win32' ? '.exe' : ''}`)
  const guest = join(targetFolder, GUEST_TARGET, 'guest', 'sandkeep_guest.wasm')
  const folder = join(targetFolder, 'precompiled', triple)
  const outputs = ['guest.cwasm', 'guest.small', 'guest.layout'].map((name) => join(folder, name))
  // A quick build leaves guest.small empty, which serves only another quick build.
  const mayBeEmpty = !platform.startsWith('linux') || process.env.SANDKEEP_QUICK_BUILD !== undefined
  if (isNewer(outputs, [guest, precompiler]) && (mayBeEmpty || statSync(join(folder, 'guest.small')).size > 0)) return
  // An interrupted run must not leave files that look new.
  rmSync(folder, { recursive: true, force: true })
  await run(precompiler, [guest, triple, folder])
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
