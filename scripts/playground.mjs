// The playground: node scripts/playground.mjs [serve | build | install]. With nothing named, it serves.

import { execSync } from 'node:child_process'
import { appendFileSync, existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { WASM } from './platforms.mjs'
import { announce, root, run } from './programs.mjs'
import { inWasmPackage } from './wasm-package.mjs'

/** Installs the playground's own packages, unless those of its lock file are there. */
async function install() {
  const wanted = join(root, 'playground/package-lock.json')
  const installed = join(root, 'playground/node_modules/.package-lock.json')
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync(wanted).mtimeMs) return
  announce("Installing the playground's packages")
  await run('npm', ['ci', '--prefix', 'playground', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund'])
}

/**
 * Builds the package as far as a browser needs it, and runs one of the playground's own npm scripts.
 * @param {string} script
 */
async function withPackage(script) {
  await run('node', ['scripts/build.mjs', 'guest', 'portable', 'js'])
  await install()
  // Not `run`: the server has the terminal for as long as it likes.
  execSync(`npm run ${script}`, { cwd: join(root, 'playground'), stdio: 'inherit' })
}

/** Builds the site. Vite lists the licences of what it bundles, and those of what sandkeep brings along are added. */
async function build() {
  await withPackage('build')
  // This needs the packages that the build has installed.
  const { thirdPartyNotices } = await import('./notices.mjs')
  const texts = [join(root, 'LICENSE'), inWasmPackage('BUNDLED-LICENSES.txt')].map((path) => readFileSync(path, 'utf8'))
  appendFileSync(
    join(root, 'playground/dist/licenses.txt'),
    ['\n# sandkeep', ...texts, thirdPartyNotices(WASM)].join('\n\n'),
  )
}

const commands = { serve: () => withPackage('dev'), build, install }

const [name = 'serve'] = process.argv.slice(2)
if (!Object.hasOwn(commands, name)) throw new Error(`There is no command named ${name}.`)
await commands[name]()
