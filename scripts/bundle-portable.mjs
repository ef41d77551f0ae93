// Bundles the JavaScript of `@sandkeep/wasm`: the portable host and its worker for Node, and all of `sandkeep/web` and
// its worker for browsers.

import { build } from 'esbuild'
import { readFileSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { licences, sourcesOf } from './bundle-licences.mjs'
import { root } from './programs.mjs'
import { describeModules, inWasmPackage } from './wasm-package.mjs'

/** What a browser gets in place of a module of Node's, or of a file of ours. */
const IN_BROWSERS = {
  'node:async_hooks': 'src/browser/async-hooks.ts',
  'node:path': 'node_modules/path-browserify/index.js',
  'node:timers': 'src/browser/timers.ts',
  'node:util': 'src/browser/util.ts',
  'src/host': 'src/browser/host.ts',
  'src/time-limit': 'src/browser/time-limit.ts',
}

/** @type {import('esbuild').Plugin} */
const forBrowsers = {
  name: 'for-browsers',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:|\.|@sandkeep\/)/ }, async ({ path, resolveDir, kind, pluginData }) => {
      if (pluginData === forBrowsers) return undefined
      const name = path.startsWith('.') ? relative(root, join(resolveDir, path)).replaceAll('\\', '/') : path
      if (Object.hasOwn(IN_BROWSERS, name)) return { path: join(root, IN_BROWSERS[name]) }
      // What only the server's side imports is dropped with it. `checkForBrowsers` finds any that is left.
      if (!path.startsWith('.')) return { path, external: true, sideEffects: false }
      if (!name.startsWith('src/')) return undefined
      return { ...(await bundler.resolve(path, { resolveDir, kind, pluginData: forBrowsers })), sideEffects: false }
    })
  },
}

/**
 * Throws if a bundle would ask a browser for something of Node's.
 * @param {string} path
 * @param {import('./bundle-licences.mjs').Output} output
 */
function checkForBrowsers(path, output) {
  const ours = sourcesOf(output).filter((source) => source.startsWith('src/'))
  const text = ours.map((source) => readFileSync(join(root, source), 'utf8')).join('\n')
  const offered = readFileSync(join(root, IN_BROWSERS['node:util']), 'utf8')
  const lacking = [
    ...output.imports.map((imported) => imported.path),
    ...(readFileSync(join(root, path), 'utf8').match(/\bprocess\.\w+/g) ?? []),
    ...(text.match(/(?<=\btypes\.)is\w+/g) ?? []).filter((name) => !offered.includes(`  ${name}`)),
  ]
  if (lacking.length > 0) throw new Error(`${path} uses ${[...new Set(lacking)].join(', ')}. See src/browser.`)
}

/** Writes the bundles, if the stage `portable` has built the modules. */
export async function bundlePortable() {
  const modules = describeModules()
  if (!modules) return
  const common = {
    absWorkingDir: root,
    outdir: inWasmPackage(''),
    bundle: true,
    minify: true,
    lineLimit: 120,
    legalComments: 'none',
    metafile: true,
    define: { PORTABLE_BUILD: JSON.stringify(modules) },
  }
  const browser = { ...common, format: 'esm', target: 'es2022', plugins: [forBrowsers] }
  const [forNode, ...forWeb] = await Promise.all([
    build({
      ...common,
      entryPoints: { index: 'src/portable/index-node.ts', worker: 'src/portable/worker-node.ts' },
      outExtension: { '.js': '.cjs' },
      platform: 'node',
      target: 'node20',
    }),
    // Without the footer, tools that guess a file's format take Ajv's strings for CommonJS.
    build({ ...browser, entryPoints: ['src/web.ts'], inject: ['src/browser/globals.ts'], footer: { js: 'export {}' } }),
    build({ ...browser, entryPoints: { 'web-worker': 'src/portable/worker-web.ts' } }),
  ])
  for (const { metafile } of forWeb) for (const entry of Object.entries(metafile.outputs)) checkForBrowsers(...entry)
  const outputs = [forNode, ...forWeb].flatMap(({ metafile }) => Object.values(metafile.outputs))
  writeFileSync(inWasmPackage('BUNDLED-LICENSES.txt'), licences(outputs))
}
