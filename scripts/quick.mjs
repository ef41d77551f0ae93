// Builds no more than one purpose needs, and then serves it: node scripts/quick.mjs demo | guest [ARGUMENT OF VITEST]...

import { run } from './programs.mjs'

/** @type {Record<string, { stages: string[], command: string[], env: Record<string, string> }>} */
const PURPOSES = {
  demo: {
    stages: ['guest', 'precompile', 'addon', 'js'],
    command: ['examples/demo.mjs'],
    env: { SANDKEEP_QUICK_BUILD: '1' },
  },
  // The portable host runs the guest as WebAssembly, which spares compiling it to native code and linking the addon.
  guest: {
    stages: ['guest', 'portable', 'js'],
    command: ['node_modules/vitest/vitest.mjs', 'run'],
    env: { SANDKEEP_HOST: 'wasm' },
  },
}

const [name, ...args] = process.argv.slice(2)
if (!Object.hasOwn(PURPOSES, name)) throw new Error(`Name one of: ${Object.keys(PURPOSES).join(', ')}.`)
const { stages, command, env } = PURPOSES[name]
await run(process.execPath, ['scripts/build.mjs', ...stages], env)
await run(process.execPath, [...command, ...args], env)
