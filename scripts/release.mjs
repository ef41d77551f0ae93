// Builds, checks and packs a release into target/packages. It publishes nothing.
//
//   node scripts/release.mjs [--only guest|binaries|portable|pack]... [PLATFORM... | all]
//
// With no platform named, this machine's. Each stage leaves in target/ or npm/wasm what the later ones need.

import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { checkBinary } from './binaries/check.mjs'
import { compileGuest, compilePortable, precompile, targetFolder } from './compile.mjs'
import { BINARY, hostPlatform, platforms } from './platforms.mjs'
import { buildPortable } from './portable.mjs'
import { announce, run } from './programs.mjs'
import { describeModules, storeModules } from './wasm-package.mjs'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: 'string', multiple: true } },
})
const named = positionals.flatMap((name) => (name === 'all' ? Object.keys(platforms) : name))
const wanted = named.length > 0 ? named : [hostPlatform()]
const binaryOf = (platform) => join(targetFolder, 'binaries', platform, BINARY)

// One precompiler serves the whole release, since a new one makes all that the other made stale.
const cross = wanted.some((platform) => !platform.includes(process.arch))

const stages = {
  guest: compileGuest,

  async binaries() {
    if (process.env.SANDKEEP_QUICK_BUILD !== undefined) throw new Error('A release cannot be a SANDKEEP_QUICK_BUILD.')
    for (const platform of wanted) {
      await precompile(platform, { cross })
      await buildPortable(platform, binaryOf(platform))
      checkBinary(platform, binaryOf(platform))
    }
  },

  portable: async () => storeModules(await compilePortable({ cross })),

  async pack() {
    if (!describeModules()) throw new Error('The portable host has not been built.')
    for (const platform of wanted) {
      if (!existsSync(binaryOf(platform))) throw new Error(`${binaryOf(platform)} has not been built.`)
      checkBinary(platform, binaryOf(platform))
    }
    await run(process.execPath, ['scripts/build.mjs', 'js', 'types'])
    const { checkSizes, pack } = await import('./pack.mjs')
    const destination = join(targetFolder, 'packages')
    announce(`Packing into ${destination}`)
    rmSync(destination, { recursive: true, force: true })
    const reports = pack(Object.fromEntries(wanted.map((platform) => [platform, binaryOf(platform)])), destination)
    const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`
    for (const { filename, size, unpackedSize } of reports) {
      console.log(`${filename}: ${megabytes(size)}, ${megabytes(unpackedSize)} unpacked`)
    }
    checkSizes(reports)
  },
}

for (const [kind, names, known] of [
  ['platform', wanted, platforms],
  ['stage', values.only ?? [], stages],
]) {
  const unknown = names.find((name) => !Object.hasOwn(known, name))
  if (unknown) throw new Error(`There is no ${kind} named ${unknown}. There are: ${Object.keys(known).join(', ')}.`)
}
for (const [name, stage] of Object.entries(stages)) if (values.only?.includes(name) ?? true) await stage()
