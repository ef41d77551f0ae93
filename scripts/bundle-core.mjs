// Bundles `src/core.ts` into two files: core.js, which a first run needs, and core-later.js, which is loaded when
// anything in it is first used. Compiling JavaScript is the largest part of start-up.
//
// Each source file is in exactly one of the two, so the package has one state. Across the divide, an import becomes a
// property that is read at each use.

import { build } from 'esbuild'
import { readFileSync } from 'node:fs'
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

/** A plugin that puts the module which `stand` gives in place of each source file for which it gives one. */
const standIns = (stand) => ({
  name: 'stand-ins',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const contents = await stand(relative(root, path).replaceAll('\\', '/'))
      return contents && { contents, loader: 'js' }
    })
    bundler.onResolve({ filter: /^sandkeep:/ }, ({ path }) => ({ path: `./${path.split(':')[1]}`, external: true }))
  },
})

/** The source of an object that has each file's exports under its name. */
function namespaces(files) {
  const imports = files.map((file, index) => `import * as file${index} from './${file}'\n`)
  const members = files.map((file, index) => `'${file}': file${index}`)
  return `${imports.join('')}export const files = { ${members.join(', ')} }\n`
}

/** Writes both files. `exportsOf` gives the names that a source file exports. */
export async function bundleCore(options, exportsOf) {
  const bundle = (name, contents, stand, write = true) =>
    build({
      ...options,
      stdin: { contents, resolveDir: root },
      outdir: undefined,
      outfile: `dist/${name}`,
      plugins: [standIns(stand)],
      metafile: true,
      write,
    })

  const entered = new Set()
  async function deferred(file) {
    if (!isLater(file)) return undefined
    entered.add(file)
    const getters = (await exportsOf(file)).map((name) => `get ${name}() { return load().${name} }`)
    return `let file; const load = () => (file ??= require('sandkeep:core-later.js').files['${file}'])
      module.exports = { ${getters.join(', ')} }`
  }
  const entry = "export * from './src/core'\n"
  const { metafile } = await bundle('core.js', entry, deferred, false)

  const shared = new Set()
  await bundle('core-later.js', namespaces([...entered].toSorted()), (file) => {
    if (isLater(file) || !(file in metafile.inputs)) return undefined
    shared.add(file)
    return `module.exports = require('sandkeep:core.js').files['${file}']`
  })
  await bundle('core.js', entry + namespaces([...shared].toSorted()), deferred)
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
