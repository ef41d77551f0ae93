// Builds the package: node scripts/build.mjs [guest] [precompile] [addon] [js]. With no stage named, all of them.

import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { announce, ask, root, run } from './programs.mjs'
import { GUEST_TARGET, guestToolchain } from './toolchain.mjs'

const targetFolder = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target')
const platforms = JSON.parse(readFileSync(join(root, 'src/platforms.json'), 'utf8'))
const hostTriple = () => ask('rustc', ['--print', 'host-tuple'])

const stages = {
  async guest() {
    const { args, env } = await guestToolchain()
    announce('Compiling the guest to WebAssembly (about 10 minutes the first time, on two cores)')
    await run('cargo', ['build', '-p', 'sandkeep-guest', '--profile', 'guest', '--target', GUEST_TARGET, ...args], env)
  },

  async precompile() {
    announce('Pre-initialising and precompiling the guest (about 10 minutes the first time)')
    const guest = join(targetFolder, GUEST_TARGET, 'guest', 'sandkeep_guest.wasm')
    const output = join(targetFolder, 'precompiled', hostTriple())
    await run('cargo', ['run', '--release', '-p', 'sandkeep-precompile', '--', guest, hostTriple(), output])
  },

  async addon() {
    announce('Compiling the addon (about 10 minutes the first time)')
    await run('cargo', ['build', '--release', '-p', 'sandkeep-node'])
    const platform = Object.keys(platforms).find((name) => platforms[name].triple === hostTriple())
    if (!platform) throw new Error(`sandkeep does not support ${hostTriple()}.`)
    const library = ['libsandkeep_node.so', 'libsandkeep_node.dylib', 'sandkeep_node.dll']
      .map((name) => join(targetFolder, 'release', name))
      .find(existsSync)
    const addon = join(root, 'npm', platform, 'sandkeep.node')
    mkdirSync(join(addon, '..'), { recursive: true })
    // A process may have the old file mapped, so it is replaced and not overwritten.
    rmSync(addon, { force: true })
    copyFileSync(library, addon)
  },

  async js() {
    announce('Bundling the TypeScript')
    await (await import('./bundle.mjs')).bundle()
  },
}

const named = process.argv.slice(2)
if (!existsSync(join(root, 'node_modules', 'esbuild'))) {
  announce('Installing npm packages')
  await run('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund'])
}
for (const name of named.length > 0 ? named : Object.keys(stages)) {
  if (!(name in stages)) throw new Error(`There is no stage named ${name}.`)
  await stages[name]()
}
