// Bundles the TypeScript into dist/.
//
// All of the package's state is in CommonJS, behind core.js, so `import` and `require` share it. The other entries
// are built in both formats, so that each loads the same copy of its framework as the application does.

import { build } from 'esbuild'
import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import util from 'node:util'
import { bundleCore, laterExports } from './bundle-core.mjs'
import { licences } from './bundle-licences.mjs'
import { bundlePortable } from './bundle-portable.mjs'
import { subpaths } from './platforms.mjs'
import { root } from './programs.mjs'

const dist = (name) => join(root, 'dist', name)

const COMMONJS_NAMES = `import { createRequire } from 'node:module'

const require = createRequire(import.meta.url);
const __dirname = import.meta.dirname;
`

const common = {
  absWorkingDir: root,
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  packages: 'external',
}

/** Node prints the whole line that an uncaught error came from, so lines stay short. */
const minified = { format: 'cjs', minify: true, lineLimit: 120 }

/** The package is fifteen times the size of its code. */
const includeYaml = {
  name: 'include-yaml',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^js-yaml$/ }, () => ({ path: join(root, 'node_modules/js-yaml/dist/js-yaml.mjs') })),
}

const CORE_PATH = /^(sandkeep|(\.\.?\/)+core)$/

const leaveOutCore = {
  name: 'leave-out-core',
  setup: (bundler) => bundler.onResolve({ filter: CORE_PATH }, () => ({ path: './core.js', external: true })),
}

/**
 * ES modules reach core.js and `node:util` through this file. To import either directly, Node would read each of its
 * exports, and so load all that it puts off.
 */
const LINK = "exports.core = require('./core.js')\nexports.util = require('node:util')\n"

/**
 * Turns imports of those two into reads from link.js, of only the names that are used.
 * @param {string[]} coreNames
 * @returns {import('esbuild').Plugin}
 */
const throughLink = (coreNames) => ({
  name: 'through-link',
  setup(bundler) {
    bundler.onResolve({ filter: CORE_PATH }, () => ({ path: 'core', namespace: 'linked' }))
    bundler.onResolve({ filter: /^node:util$/ }, () => ({ path: 'util', namespace: 'linked' }))
    bundler.onResolve({ filter: /./, namespace: 'linked' }, ({ path }) => ({ path, external: true }))
    bundler.onLoad({ filter: /./, namespace: 'linked' }, ({ path }) => {
      const names = path === 'core' ? coreNames : Object.keys(util)
      const reads = names.map((name) => `export const ${name} = /* @__PURE__ */ Reflect.get(${path}, '${name}')`)
      return { contents: [`import { ${path} } from './link.js'`, ...reads].join('\n') }
    })
  },
})

/** The names of the values that each source file exports. */
export async function exportedNames(entries) {
  const entryPoints = entries.map((name) => `src/${name}.ts`)
  const { metafile } = await build({ ...common, entryPoints, format: 'esm', write: false, metafile: true })
  return [...new Set(Object.values(metafile.outputs).flatMap((output) => output.exports))]
}

async function bundleEdgeError() {
  const edge = { ...common, entryPoints: ['src/edge.ts'], platform: 'neutral' }
  await build({ ...edge, format: 'cjs' })
  // Named imports are linked before the module can throw, so it must seem to have them all.
  const names = (await exportedNames(['index', ...subpaths])).map((name) => `absent as ${name}`)
  const footer = { js: `let absent\nexport { ${names.join(', ')} }` }
  await build({ ...edge, format: 'esm', outExtension: { '.js': '.mjs' }, footer })
}

export async function bundle() {
  mkdirSync(dist(''), { recursive: true })
  for (const name of readdirSync(dist('')).filter((file) => /\.m?js$/.test(file))) rmSync(dist(name))

  const coreNames = await exportedNames(['core'])
  const parts = await bundleCore(common, minified, coreNames)
  writeFileSync(dist('link.js'), LINK)

  const exported = await exportedNames(['index'])
  const [names, later] = [exported.join(', '), laterExports(exported)]
  const declarations = [
    "const core = require('./core.js')",
    `const { ${exported.filter((name) => !later.includes(name)).join(', ')} } = core`,
    ...later.map((name) => `const ${name} = (...values) => core.${name}(...values)`),
  ]
  const preload = await build({
    ...common,
    ...minified,
    entryPoints: ['src/preload.ts'],
    plugins: [leaveOutCore],
    write: false,
  })
  const entry = `(() => {\n${preload.outputFiles[0].text}})()\n\n${declarations.join('\n')}\n`
  writeFileSync(dist('index.js'), `${entry}\nmodule.exports = { ${names} }\n`)
  // Node takes milliseconds to start the lexer with which it imports CommonJS, but bundlers can follow only an import.
  writeFileSync(dist('index.mjs'), `${COMMONJS_NAMES}\n${entry}\nexport { ${names} }\n`)
  writeFileSync(dist('bundled.mjs'), `export { ${names} } from './index.js'\n`)

  await bundleEdgeError()

  const entries = {
    ...common,
    entryPoints: subpaths.map((name) => `src/${name}.ts`),
    // An install is close to its size limit. Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: minified.lineLimit,
  }
  const plugins = [throughLink(coreNames), includeYaml]
  const asModules = { ...entries, format: 'esm', outExtension: { '.js': '.mjs' }, plugins }
  const { metafile } = await build({ ...entries, format: 'cjs', plugins: [leaveOutCore, includeYaml], metafile: true })
  await build(asModules)
  await build({ ...asModules, entryPoints: { cli: 'src/cli/main.ts' }, splitting: true, chunkNames: 'cli-[hash]' })
  chmodSync(dist('cli.mjs'), 0o755)
  writeFileSync(dist('BUNDLED-LICENSES.txt'), licences([...parts, ...Object.values(metafile.outputs)]))

  writeFileSync(dist('web-browser.mjs'), "export * from '@sandkeep/wasm/web'\n")
  await bundlePortable()
}
