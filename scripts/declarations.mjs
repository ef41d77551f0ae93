// Writes the type declarations.
//
// index.d.ts holds every public type of the main entry, and is committed so that a change of the API shows in a diff.
// The other declarations import from it, since two copies of a class with private members are different types.

import { Extractor, ExtractorConfig } from '@microsoft/api-extractor'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { format, resolveConfig } from 'prettier'
import { exportedNames } from './bundle.mjs'
import { subpaths } from './platforms.mjs'
import { root, run } from './programs.mjs'

const HEADER = `// Generated from src/ by \`npm run build\`.

/// <reference types="node" />
/// <reference lib="esnext.disposable" />

`

const FORMATS = [
  { code: '.js', types: '.d.ts' },
  { code: '.mjs', types: '.d.mts' },
]

const dist = (name) => join(root, 'dist', name)
const emitted = (name) => dist(`emitted/${name}.d.ts`)

function rollUp() {
  const compilerOptions = { target: 'esnext', module: 'preserve', types: ['node'], strict: true, skipLibCheck: true }
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(root, 'package.json'),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: emitted('index'),
      compiler: { overrideTsconfig: { compilerOptions, files: [emitted('index')] } },
      dtsRollup: { enabled: true, untrimmedFilePath: emitted('rolled-up') },
      newlineKind: 'lf',
      messages: { compilerMessageReporting: { default: { logLevel: 'error' } } },
    },
  })
  const { succeeded } = Extractor.invoke(config, {
    localBuild: true,
    messageCallback: (message) => (message.handled = message.logLevel !== 'error'),
  })
  if (!succeeded) throw new Error('The public types cannot be rolled up.')
  return readFileSync(emitted('rolled-up'), 'utf8')
}

async function declareMainEntry() {
  const values = await exportedNames(['index'])
  const text = rollUp()
    // API Extractor exports a class as a value even where the source exports only its type.
    .replace(/^export (declare class (\w+).*?^\})/gms, (whole, declaration, name) =>
      values.includes(name) ? whole : `${declaration}\nexport type { ${name} }`,
    )
    // A user's own declarations can spell out an alias that we do not export, but must name an interface.
    .replace(/^declare interface /gm, 'export $&')
  const filepath = join(root, 'index.d.ts')
  writeFileSync(filepath, await format(HEADER + text, { ...(await resolveConfig(filepath)), filepath }))
  writeFileSync(dist('index.d.mts'), "export * from '../index.js'\n")
}

/**
 * Copies a declaration, and those of src/adapters that it imports. Any other import of ours must be a public type.
 * Each is written in both formats, since a framework's types for `import` differ from those for `require`.
 */
function declareAdapter(name, extensions, seen = new Set()) {
  if (seen.has(name)) return
  seen.add(name)
  const text = readFileSync(emitted(name), 'utf8').replace(/(['"])(\.\.?\/[^'"]+)\1/g, (_whole, _quote, path) => {
    const imported = posix.join(posix.dirname(name), path)
    if (!imported.startsWith('adapters/')) return `'${posix.relative(posix.dirname(`dist/${name}`), 'index.js')}'`
    declareAdapter(imported, extensions, seen)
    return `'${path}${extensions.code}'`
  })
  mkdirSync(dirname(dist(name)), { recursive: true })
  writeFileSync(dist(name + extensions.types), text)
}

export async function declareTypes() {
  const flags = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--noCheck', '--rootDir', 'src']
  await run('npx', ['tsc', '-p', '.', ...flags, '--outDir', 'dist/emitted'])
  await declareMainEntry()
  rmSync(dist('adapters'), { recursive: true, force: true })
  for (const name of subpaths) for (const each of FORMATS) declareAdapter(name, each)
  rmSync(dist('emitted'), { recursive: true })
}
