// Bundles `src/core.ts` into core.js, which a first run needs, and parts such as core-policy.js, each of which is
// loaded when anything in it is first used. Compiling JavaScript is the largest part of start-up.
//
// Each source file is in exactly one bundle, so the package has one state. Between bundles, an import becomes a
// property of a plain object. So no source file may export a variable that changes.

import { build, transform } from 'esbuild'
import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, relative } from 'node:path'
import { root } from './programs.mjs'

/** The files of each part. Files of other bundles must not use them while they are loaded. */
const PARTS = {
  'core-policy.js': [
    /^src\/policy\/(amounts|bill|capability\.|choice|findings|implication|judgement|keyed|link|mistakes)/,
    /^src\/policy\/(param|projection|shorthand|state|wording)/,
  ],
  'core-oversight.js': [/^src\/gate\/(decision|edit|glimpse|shown)/, /^src\/audit\/(call-audit|veto)/],
  'core-json-schema.js': [/^src\/schema\/(checks|issues|json-schema|long-integers|pattern|program)/],
  'core-schema.js': [/^src\/schema\/(?!types)/, /^src\/time-limit\.ts/],
  'core-describe.js': [/^src\/describe\//],
  'core-values.js': [/^src\/values\/(outbox|output|read-parcel|sources|transit|write)/],
  'core-durable.js': [
    /^src\/(conversations|digest|pause|replay|snapshots|source-reader|stored-state)\b/,
    /^src\/policy\/token/,
    /^src\/stores\/(file|plain-records|shared|snapshots|table)/,
  ],
  'core-addon.js': [/^src\/(addon|signals)\.ts/],
  'core-audit.js': [/^src\/audit\/(log|lock|verify|chain)/],
}

const CORE = 'core.js'
const BUNDLES = [CORE, ...Object.keys(PARTS)]

/** @param {string} file */
const bundleOf = (file) => Object.keys(PARTS).find((name) => PARTS[name].some((pattern) => pattern.test(file))) ?? CORE

/**
 * The source of a function `across`. Its result stands for the exports of a file in another bundle, and takes over
 * each when it is first read. File tracers follow only a `require` of a literal.
 * @param {string[]} others
 */
const standInsFor = (others) => `
const standIns = {}
const bundles = { ${others.map((name) => `'${name}': () => require('./${name}')`).join(', ')} }
const across = (bundle, file) => (standIns[file] ??= Object.create(new Proxy({}, {
  get(_target, name, standIn) {
    const value = bundles[bundle]().files()[file](name)
    Object.defineProperty(standIn, name, { value })
    return value
  },
})))
`

/**
 * The files that a file of another bundle imports.
 * @param {import('esbuild').BuildOptions} options
 * @returns {Promise<string[]>}
 */
async function sharedFiles(options) {
  const { metafile } = await build({ ...options, entryPoints: ['src/core.ts'], metafile: true, write: false })
  const shared = Object.entries(metafile.inputs).flatMap(([file, { imports }]) =>
    imports.filter(({ path, external }) => !external && bundleOf(path) !== bundleOf(file)).map(({ path }) => path),
  )
  return [...new Set(shared)].filter((file) => file.endsWith('.ts')).toSorted()
}

/**
 * The code of one bundle, from the source of its entry. An import from another becomes a call of `across`.
 * @param {import('esbuild').BuildOptions} options
 * @param {string} name
 * @param {string} contents
 * @returns {Promise<string>}
 */
async function bundleOne(options, name, contents) {
  const others = new Set()
  function resolve({ path, resolveDir }) {
    const file = `${relative(root, join(resolveDir, path)).replaceAll('\\', '/').replace(/\.ts$/, '')}.ts`
    if (path.endsWith('.json') || bundleOf(file) === name) return undefined
    others.add(bundleOf(file))
    return { path: `across:${file}`, external: true }
  }
  const { outputFiles } = await build({
    ...options,
    format: 'cjs',
    stdin: { contents, resolveDir: root },
    plugins: [{ name: 'divide', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, resolve) }],
    write: false,
  })
  const call = (_, file) => `across("${bundleOf(file)}", "${file}")`
  return standInsFor([...others].toSorted()) + outputFiles[0].text.replaceAll(/require\("across:(.*?)"\)/g, call)
}

/**
 * The source of a function `files`, which gives for each file a method that reads an export by its name. V8 compiles only
 * the methods that are called.
 * @param {string[]} files
 * @param {(file: string) => Promise<string[]>} exportsOf
 * @returns {Promise<string>}
 */
async function offer(files, exportsOf) {
  const [imports, members] = [[], []]
  for (const [index, file] of files.entries()) {
    const names = await exportsOf(file)
    imports.push(`import * as file${index} from './${file}'\n`)
    const cases = names.map((name) => `case '${name}': return file${index}.${name}`)
    members.push(`'${file}'(name) { switch (name) { ${cases.join('; ')} } }`)
  }
  return `${imports.join('')}let all\nexport function files() { return (all ??= { ${members.join(', ')} }) }\n`
}

/** Writes the bundles, with esbuild's `options` and then its `minified` ones. `exportsOf` gives a source file's exports. */
export async function bundleCore(options, minified, exportsOf) {
  const shared = await sharedFiles(options)
  for (const name of BUNDLES) {
    const offered = shared.filter((file) => bundleOf(file) === name)
    const entry = (name === CORE ? "export * from './src/core'\n" : '') + (await offer(offered, exportsOf))
    const source = `'use strict'\n${await bundleOne(options, name, entry)}`
    const { code } = await transform(source, { ...minified, target: options.target })
    // From this, Node learns which names an ES module may import.
    const names = name === CORE ? `0 && (module.exports = { ${(await exportsOf('src/core.ts')).join(',\n')} })\n` : ''
    writeFileSync(join(root, 'dist', name), code + names)
  }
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
