// Bundles the TypeScript into dist/.
//
// All of the package's state is in one CommonJS file, core.js, so `import` and `require` share it. The other entries
// are built in both formats, so that each loads the same copy of its framework as the application does.

import { build } from 'esbuild'
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { root, run } from './programs.mjs'

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
const subpaths = Object.keys(manifest.exports).flatMap((path) => path.match(/^\.\/(\w+)$/)?.[1] ?? [])
const dist = (name) => join(root, 'dist', name)

const common = {
  absWorkingDir: root,
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  packages: 'external',
}

const leaveOutCore = {
  name: 'leave-out-core',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^(sandkeep|\.\.?\/core)$/ }, () => ({ path: './core.js', external: true })),
}

async function bundleCode() {
  await build({ ...common, entryPoints: ['src/core.ts'], format: 'cjs' })

  const { metafile } = await build({
    ...common,
    entryPoints: ['src/index.ts'],
    format: 'esm',
    write: false,
    metafile: true,
  })
  const names = metafile.outputs['dist/index.js'].exports.join(', ')
  writeFileSync(dist('index.js'), `const { ${names} } = require('./core.js')\n\nmodule.exports = { ${names} }\n`)
  writeFileSync(dist('index.mjs'), `export { ${names} } from './index.js'\n`)

  const entries = { ...common, entryPoints: subpaths.map((name) => `src/${name}.ts`), plugins: [leaveOutCore] }
  const asModules = { ...entries, format: 'esm', outExtension: { '.js': '.mjs' } }
  await build({ ...entries, format: 'cjs' })
  await build(asModules)
  await build({ ...asModules, entryPoints: { cli: 'src/cli/main.ts' }, splitting: true, chunkNames: 'cli-[hash]' })
  chmodSync(dist('cli.mjs'), 0o755)
}

async function declareTypes() {
  await run('npx', [
    'tsc',
    '-p',
    '.',
    '--noEmit',
    'false',
    '--declaration',
    '--emitDeclarationOnly',
    '--noCheck',
    '--rootDir',
    'src',
    '--outDir',
    'dist/types',
  ])
  const declaration = (name, folder) =>
    readFileSync(dist(`types/${name}.d.ts`), 'utf8').replace(/(['"])\.\/([^'"]+)\1/g, `'${folder}/$2.js'`)
  for (const name of subpaths) writeFileSync(dist(`${name}.d.ts`), declaration(name, './types'))
  for (const name of ['index', ...subpaths]) writeFileSync(dist(`${name}.d.mts`), declaration(name, './types'))
  writeFileSync(
    join(root, 'index.d.ts'),
    `// Generated from src/index.ts by \`npm run build\`.\n${declaration('index', './dist/types')}`,
  )
}

export async function bundle() {
  rmSync(dist(''), { recursive: true, force: true })
  await bundleCode()
  await declareTypes()
}
