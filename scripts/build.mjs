// Builds the package: node scripts/build.mjs [guest] [precompile] [addon] [binding] [portable] [js] [types].
// With no stage named, all of them.

import { join } from 'node:path'
import {
  compileGuest,
  compilePortable,
  copyAddon,
  precompile,
  sharedMusl,
  symbolsOf,
  targetFolder,
} from './compile.mjs'
import { BINARY, hostPlatform } from './platforms.mjs'
import { announce, needPackage, root, run } from './programs.mjs'
import { storeModules } from './wasm-package.mjs'

const stages = {
  guest: compileGuest,

  precompile: () => precompile(hostPlatform()),

  async addon() {
    announce('Compiling the addon (about 10 minutes the first time)')
    const symbols = symbolsOf('release', 'sandkeep-node')
    await run('cargo', ['build', '--release', '-p', 'sandkeep-node', ...symbols], sharedMusl(hostPlatform()))
    copyAddon(join(targetFolder, 'release'), join(root, 'npm', hostPlatform(), BINARY))
  },

  async binding() {
    await installing
    await (await import('./binding.mjs')).declareBinding()
  },

  portable: async () => storeModules(await compilePortable()),

  async js() {
    await installing
    announce('Bundling the TypeScript')
    await (await import('./bundle.mjs')).bundle()
  },

  async types() {
    await installing
    announce('Declaring the types')
    await (await import('./declarations.mjs')).declareTypes()
  },
}

const named = process.argv.slice(2)
const unknown = named.find((name) => !Object.hasOwn(stages, name))
if (unknown) throw new Error(`There is no stage named ${unknown}.`)
const wanted = named.length > 0 ? named : Object.keys(stages)

// This mostly waits for the network, so it goes on beside the compilers. The stage that needs it reports a failure.
const installing = ['binding', 'js', 'types'].some((name) => wanted.includes(name)) ? needPackage('esbuild') : undefined
installing?.catch(() => {})
for (const name of wanted) await stages[name]()
