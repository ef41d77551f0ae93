// Bundles the TypeScript into dist/.
//
// Each entry is one CommonJS file, with an ES module beside it that only re-exports. So `import` and `require` share
// one copy of the package's state.

import { build } from 'esbuild'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from './programs.mjs'

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

/** Other entries reach the core as `sandkeep`, which is this file beside them. */
const shareCore = {
  name: 'share-core',
  setup: (bundler) => bundler.onResolve({ filter: /^sandkeep$/ }, () => ({ path: './index.js', external: true })),
}

export async function bundle() {
  const entries = Object.keys(manifest.exports)
    .filter((path) => !path.endsWith('.json'))
    .map((path) => (path === '.' ? 'index' : path.slice(2)))
  const options = {
    absWorkingDir: root,
    entryPoints: entries.map((name) => `src/${name}.ts`),
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    target: 'node20',
    packages: 'external',
    plugins: [shareCore],
  }
  rmSync(join(root, 'dist'), { recursive: true, force: true })
  await build({ ...options, format: 'cjs' })
  const { metafile } = await build({ ...options, format: 'esm', write: false, metafile: true })
  for (const name of entries) {
    const names = metafile.outputs[`dist/${name}.js`].exports.join(', ')
    writeFileSync(
      join(root, 'dist', `${name}.mjs`),
      `import entry from './${name}.js'\n\nexport const { ${names} } = entry\n`,
    )
  }
}
