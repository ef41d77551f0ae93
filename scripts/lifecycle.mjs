// What npm runs by itself: node scripts/lifecycle.mjs prepare | prepublishOnly | version. None of it is published.

import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { join, sep } from 'node:path'
import { BINARY, committedManifest, companions, manifest, platformManifest, platforms, WASM } from './platforms.mjs'
import { root, run } from './programs.mjs'

const isInCheckout = (folder) => (realpathSync(folder) + sep).startsWith(realpathSync(root) + sep)

const isBuilt = () =>
  existsSync(join(root, 'dist', 'index.d.mts')) &&
  Object.keys(platforms).some((platform) => existsSync(join(root, 'npm', platform, BINARY)))

const events = {
  /** Builds from source when another project installs this one from git. In the checkout, `npm install` must stay quick. */
  async prepare() {
    const { INIT_CWD: started = root, npm_config_local_prefix: project = started } = process.env
    if (isInCheckout(started) || isInCheckout(project) || isBuilt()) return
    await run(process.execPath, ['scripts/build.mjs', 'guest', 'precompile', 'addon', 'js', 'types'])
  },

  prepublishOnly() {
    if (process.env.npm_config_dry_run === 'true') return
    throw new Error('The checkout holds a binary for this machine alone. Publish the tarballs of "npm run release".')
  },

  /** Gives the other packages the main package's version. */
  async version() {
    for (const name of companions) {
      const contents =
        name === WASM ? { ...committedManifest(name), version: manifest.version } : platformManifest(name)
      mkdirSync(join(root, 'npm', name), { recursive: true })
      writeFileSync(join(root, 'npm', name, 'package.json'), `${JSON.stringify(contents, null, 2)}\n`)
    }
    await run('git', ['add', 'npm'])
  },
}

await events[process.argv[2]]()
