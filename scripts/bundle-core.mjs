// Bundles `src/core.ts` into two files: core.js, which a first run needs, and core-later.js, which is loaded when
// anything in it is first used. Compiling JavaScript is the largest part of start-up.
//
// Each source file is in exactly one of the two, so the package has one state. Across the divide, an import becomes a
// property of a plain object. So no source file may export a variable that changes.

import { build, transform } from 'esbuild'
import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, relative } from 'node:path'
import { root } from './programs.mjs'

/** What waits. So does any file that only these import. Other files must not use them while they are loaded. */
const LATER = [
  /^src\/(conversations|describe|replay|source-reader)\b/,
  /^src\/(pause|snapshots|stored-state|time-limit|turns)\.ts/,
  /^src\/audit\/(log|lock|verify|chain)/,
  /^src\/gate\/(decision|edit|glimpse|shown)/,
  /^src\/policy\/(amounts|bill|capability\.|choice|findings|implication|judgement|keyed|link|param|projection|shorthand|token|wording)/,
  /^src\/schema\/(?!types)/,
  /^src\/stores\/(file|shared|snapshots|table)/,
  /^src\/values\/(outbox|output|read-parcel|write)/,
]

const isLater = (file) => LATER.some((pattern) => pattern.test(file))

/**
 * The source of a function `across`. Its result stands for the exports of a file in the bundle `other`, and takes over
 * each when it is first read.
 * @param {string} other
 */
const standInsFor = (other) => `
const standIns = {}
const across = (file) => (standIns[file] ??= Object.create(new Proxy({}, {
  get(_target, name, standIn) {
    const value = require('./${other}').files()[file][name]()
    Object.defineProperty(standIn, name, { value })
    return value
  },
})))
`

/**
 * Bundles the source of an entry, but for the files on the other side. An import of one becomes a call of `across`.
 * @param {import('esbuild').BuildOptions} options
 * @param {string} contents
 * @param {(file: string) => boolean} isAcross
 * @returns {Promise<{ code: string, included: string[], reached: string[] }>}
 */
async function bundleSide(options, contents, isAcross) {
  const reached = new Set()
  function resolve({ path, resolveDir }) {
    const file = `${relative(root, join(resolveDir, path)).replaceAll('\\', '/').replace(/\.ts$/, '')}.ts`
    if (path.endsWith('.json') || !isAcross(file)) return undefined
    reached.add(file)
    return { path: `across:${file}`, external: true }
  }
  const { outputFiles, metafile } = await build({
    ...options,
    format: 'cjs',
    stdin: { contents, resolveDir: root },
    plugins: [{ name: 'divide', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, resolve) }],
    metafile: true,
    write: false,
  })
  const code = outputFiles[0].text.replaceAll('require("across:', 'across("')
  return { code, included: Object.keys(metafile.inputs), reached: [...reached].toSorted() }
}

/**
 * The source of a function `files`, which gives a way to read each export of each file. It is compiled when first called.
 * @param {string[]} files
 * @param {(file: string) => Promise<string[]>} exportsOf
 * @returns {Promise<string>}
 */
async function offer(files, exportsOf) {
  const [imports, members] = [[], []]
  for (const [index, file] of files.entries()) {
    const names = await exportsOf(file)
    imports.push(`import * as file${index} from './${file}'\n`)
    members.push(`'${file}': { ${names.map((name) => `${name}: () => file${index}.${name}`).join(', ')} }`)
  }
  return `${imports.join('')}let all\nexport const files = () => (all ??= { ${members.join(', ')} })\n`
}

/** Writes both files, with esbuild's `options` and then its `minified` ones. `exportsOf` gives a source file's exports. */
export async function bundleCore(options, minified, exportsOf) {
  const entry = "export * from './src/core'\n"
  const first = await bundleSide(options, entry, isLater)
  const later = await bundleSide(options, await offer(first.reached, exportsOf), (file) =>
    first.included.includes(file),
  )
  const core = await bundleSide(options, entry + (await offer(later.reached, exportsOf)), isLater)
  const minify = async (source) =>
    (await transform(`'use strict'\n${source}`, { ...minified, target: options.target })).code
  // From this, Node learns which names an ES module may import.
  const names = `0 && (module.exports = { ${(await exportsOf('src/core.ts')).join(',\n')} })\n`
  writeFileSync(join(root, 'dist', 'core.js'), (await minify(standInsFor('core-later.js') + core.code)) + names)
  writeFileSync(join(root, 'dist', 'core-later.js'), await minify(standInsFor('core.js') + later.code))
}

/** Those of core.js's exports that would load core-later.js. Throws if core.js does that by itself. */
export function laterExports(names) {
  const path = join(root, 'dist', 'core.js')
  const load = createRequire(path)
  const later = new Error('core.js uses a file of core-later.js while it is loaded. See LATER in bundle-core.mjs.')
  const module = { exports: {} }
  new Function('module', 'require', readFileSync(path, 'utf8'))(module, (name) => {
    if (name === './core-later.js') throw later
    return load(name)
  })
  return names.filter((name) => {
    try {
      return module.exports[name] === undefined
    } catch (error) {
      if (error !== later) throw error
      if (/^[a-z]/.test(name)) return true
      throw new Error(`${name} is no plain function, so its file cannot wait. See LATER in bundle-core.mjs.`, {
        cause: error,
      })
    }
  })
}
