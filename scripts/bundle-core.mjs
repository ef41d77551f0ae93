// Bundles `src/core.ts` into core.js, which a first run needs, and parts such as core-policy.js, each of which is
// loaded when anything in it is first used. Compiling JavaScript is the largest part of start-up.
//
// Each source file is in exactly one bundle, so the package has one state. What a bundle imports from another is
// fetched by a number when it is first read, and kept. So no source file may export a variable that changes.

import { build, transform } from 'esbuild'
import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, relative } from 'node:path'
import { root } from './programs.mjs'

/** The files of each part. What uses them while it is being loaded, loads the part too, which core.js must not. */
const PARTS = {
  'core-policy.js': [
    /^src\/policy\/(amounts|bill|capability\.|choice|findings|implication|judgement|keyed|label-rules|link)/,
    /^src\/policy\/(mistakes|new-links|param|projection|shorthand|slots|wording)/,
  ],
  'core-oversight.js': [/^src\/gate\/(decision|edit|glimpse|shown)/, /^src\/audit\/(audit|call-audit|spans|veto)/],
  'core-ajv.js': [/^src\/schema\/(checks|issues|json-schema|long-integers|program)/],
  'core-json-schema.js': [/^src\/schema\/(dialects|pattern|reader|references)/],
  // Whoever checks inputs nearly always describes them too, and each further file has its price.
  'core-schema.js': [/^src\/describe\//, /^src\/schema\/(?!bytes|types)/, /^src\/time-limit\.ts/],
  'core-values.js': [/^src\/values\/(kinds|outbox|output|read-parcel|sources|transit|write)/, /^src\/schema\/bytes/],
  'core-turn.js': [/^src\/conversations\/(notes|turn)/],
  'core-durable.js': [
    /^src\/(conversations|pause|replay|restore|snapshots|source-reader|stored-state)\b/,
    /^src\/policy\/(state|token)/,
    /^src\/stores\/(file|plain-records|shared|snapshots|table)/,
  ],
  'core-addon.js': [/^src\/(addon|find-addon|signals)\.ts/],
  'core-audit.js': [/^src\/audit\/(log|lock|verify|chain)/],
}

const CORE = 'core.js'

/** The part that holds Ajv. Node would take far longer to find and load that package's many files. */
const WITH_AJV = 'core-ajv.js'

const BUNDLES = [CORE, ...Object.keys(PARTS)]

/** @param {string} file */
const bundleOf = (file) => Object.keys(PARTS).find((name) => PARTS[name].some((pattern) => pattern.test(file))) ?? CORE

/** @typedef {{ file: string, name: string }} Shared An export that another bundle uses. Its index is its number. */

/**
 * The source of a bundle's entry. It exports `shared`, which gives any of the bundle's {@link Shared} by its number.
 * Public names are getters, since reading one may load a part.
 * @param {string} bundle
 * @param {Shared[]} shared
 * @param {string[]} publicNames
 */
function entryOf(bundle, shared, publicNames) {
  const own = [...shared.entries()].filter(([, { file }]) => bundleOf(file) === bundle)
  return `
    ${own.map(([number, { file, name }]) => `import { ${name} as shared${number} } from './${file}'`).join('\n')}
    ${publicNames.map((name) => `import { ${name} } from './src/core'`).join('\n')}
    module.exports = {
      shared(number) { switch (number) { ${own.map(([number]) => `case ${number}: return shared${number}`).join('; ')} } },
      ${publicNames.map((name) => `get ${name}() { return ${name} }`).join(', ')}
    }`
}

/**
 * Rewrites what esbuild has made of the imports from other bundles. Adds to `shared` those that it lacks.
 * @param {string} code
 * @param {Shared[]} shared
 */
function joinToOthers(code, shared) {
  const [files, fetchers, kept] = [new Map(), new Map(), new Set()]
  const rest = code.replaceAll(/^var (\w+) = require\("across:(.*)"\);$/gm, (_, variable, file) => {
    files.set(variable, file)
    return ''
  })
  const joined = rest.replaceAll(/\b(import_\w+)\.(\w+)/g, (text, variable, name) => {
    const file = files.get(variable)
    if (!file) return text
    const known = shared.findIndex((each) => each.file === file && each.name === name)
    const number = known >= 0 ? known : shared.push({ file, name }) - 1
    const [bundle, fetcher] = [bundleOf(file), `fromBundle${BUNDLES.indexOf(bundleOf(file))}`]
    // File tracers follow only a `require` of a literal.
    const exports = `(${fetcher}.exports ??= require('./${bundle}'))`
    fetchers.set(bundle, `function ${fetcher}(number) { return ${exports}.shared(number) }`)
    kept.add(`var kept${number}`)
    return `(kept${number} ??= ${fetcher}(${number}))`
  })
  return ["'use strict'", ...fetchers.values(), ...kept, joined].join('\n')
}

/**
 * Bundles one entry, and leaves out the files of other bundles.
 * @param {import('esbuild').BuildOptions} options
 * @param {string} bundle
 * @param {string} contents
 */
function bundleOne(options, bundle, contents) {
  function resolve({ path, resolveDir }) {
    const file = `${relative(root, join(resolveDir, path)).replaceAll('\\', '/').replace(/\.ts$/, '')}.ts`
    if (path.endsWith('.json') || !file.startsWith('src/') || bundleOf(file) === bundle) return undefined
    return { path: `across:${file}`, external: true }
  }
  return build({
    ...options,
    format: 'cjs',
    packages: bundle === WITH_AJV ? 'bundle' : 'external',
    stdin: { contents, resolveDir: root },
    plugins: [{ name: 'divide', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, resolve) }],
    metafile: true,
    write: false,
  })
}

/**
 * Writes the bundles, with esbuild's `options` and then its `minified` ones. `names` are the exports of `src/core.ts`.
 * @returns {Promise<import('./bundle-licences.mjs').Output[]>} What went into each.
 */
export async function bundleCore(options, minified, names) {
  const [shared, made] = [[], new Map()]
  // What one bundle is asked for brings code into it, which may ask the others for more.
  for (let count = -1; count < shared.length;) {
    count = shared.length
    for (const bundle of BUNDLES) {
      const entry = entryOf(bundle, shared, bundle === CORE ? names : [])
      const { outputFiles, metafile } = await bundleOne(options, bundle, entry)
      made.set(bundle, { code: joinToOthers(outputFiles[0].text, shared), metafile })
    }
  }
  for (const [bundle, { code }] of made) {
    writeFileSync(join(root, 'dist', bundle), (await transform(code, { ...minified, target: options.target })).code)
  }
  return [...made.values()].flatMap(({ metafile }) => Object.values(metafile.outputs))
}

/** Those of core.js's exports that would load a part. Throws if core.js does that by itself. */
export function laterExports(names) {
  const path = join(root, 'dist', CORE)
  const load = createRequire(path)
  const later = new Error('core.js uses a file of another bundle while it is loaded. See PARTS in bundle-core.mjs.')
  const module = { exports: {} }
  new Function('module', 'require', readFileSync(path, 'utf8'))(module, (name) => {
    if (name.startsWith('./')) throw later
    return load(name)
  })
  return names.filter((name) => {
    try {
      return module.exports[name] === undefined
    } catch (error) {
      if (error !== later) throw error
      if (/^[a-z]/.test(name)) return true
      throw new Error(`${name} is no plain function, so its file cannot wait. See PARTS in bundle-core.mjs.`, {
        cause: error,
      })
    }
  })
}
