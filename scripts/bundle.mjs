// Bundles the TypeScript into dist/.
//
// All of the package's state is in CommonJS, behind core.js, so `import` and `require` share it. The other entries
// are built in both formats, so that each loads the same copy of its framework as the application does.

import { build } from 'esbuild'
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { bundleCore, laterExports } from './bundle-core.mjs'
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

/** The package is fifteen times the size of its code, and an install has no room for that. Its licence goes with it. */
const includeYaml = {
  name: 'include-yaml',
  setup(bundler) {
    const folder = join(root, 'node_modules', 'js-yaml')
    const read = (name) => readFileSync(join(folder, name), 'utf8')
    bundler.onResolve({ filter: /^js-yaml$/ }, ({ path }) => ({ path, namespace: 'included' }))
    bundler.onLoad({ filter: /^js-yaml$/, namespace: 'included' }, () => ({
      contents: `/*! js-yaml\n${read('LICENSE')}*/\n${read('dist/js-yaml.mjs')}`,
    }))
  },
}

const leaveOutCore = {
  name: 'leave-out-core',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^(sandkeep|(\.\.?\/)+core)$/ }, () => ({ path: './core.js', external: true })),
}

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

  await bundleCore(common, minified, (file) => exportedNames([file.slice('src/'.length, -'.ts'.length)]))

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
    plugins: [leaveOutCore, includeYaml],
    // An install is close to its size limit. Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: minified.lineLimit,
  }
  const asModules = { ...entries, format: 'esm', outExtension: { '.js': '.mjs' } }
  await build({ ...entries, format: 'cjs' })
  await build(asModules)
  await build({ ...asModules, entryPoints: { cli: 'src/cli/main.ts' }, splitting: true, chunkNames: 'cli-[hash]' })
  chmodSync(dist('cli.mjs'), 0o755)

  writeFileSync(dist('web-browser.mjs'), "export * from '@sandkeep/wasm/web'\n")
  await bundlePortable()
}
