// Packs the tarballs that are published: the main package, one for each platform, and the portable host's.
//
// They are put together in a staging folder, so that the checkout's manifest and lock file never name a version that
// has not been published.

import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { thirdPartyNotices } from './notices.mjs'
import { BINARY, committedManifest, manifest, NOTICES, packageName, platforms, WASM } from './platforms.mjs'
import { ask, root } from './programs.mjs'
import { inWasmPackage } from './wasm-package.mjs'

/** What `npm install sandkeep` may put on a disk. */
export const MAX_INSTALLED_BYTES = 70_000_000

const PACK_TIMEOUT_MS = 20 * 60_000

/** npm accepts provenance only from the repository that the manifest names. */
function repository() {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env
  return server && name ? { repository: { type: 'git', url: `git+${server}/${name}.git` } } : {}
}

function stage(folder, contents, files) {
  mkdirSync(folder)
  for (const name of ['LICENSE', ...files]) cpSync(join(root, name), join(folder, name), { recursive: true })
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify({ ...contents, ...repository() }, null, 2)}\n`)
}

function stageMain(folder) {
  if (!['index.js', 'index.d.mts'].every((name) => existsSync(join(root, 'dist', name)))) {
    throw new Error('There is nothing to pack yet. Run: node scripts/build.mjs js types')
  }
  const files = manifest.files.filter((name) => !name.startsWith('npm/'))
  const optionalDependencies = Object.fromEntries(
    Object.keys(platforms).map((platform) => [packageName(platform), manifest.version]),
  )
  const peers = {
    peerDependencies: { ...manifest.peerDependencies, [packageName(WASM)]: manifest.version },
    peerDependenciesMeta: { ...manifest.peerDependenciesMeta, [packageName(WASM)]: { optional: true } },
  }
  const contents = {
    ...manifest,
    ...peers,
    files,
    scripts: undefined,
    devDependencies: undefined,
    optionalDependencies,
  }
  stage(folder, contents, [...files, 'README.md'])
}

/**
 * Stages a platform's package, or that of the portable host.
 * @param {string} folder
 * @param {string} name
 * @param {string} built The binary, or the folder that holds the portable host.
 */
function stageCompanion(folder, name, built) {
  const contents = committedManifest(name)
  if (contents.version !== manifest.version) {
    throw new Error(`npm/${name} is at ${contents.version}, not ${manifest.version}. Run: npm run version`)
  }
  stage(folder, contents, [])
  cpSync(built, join(folder, name === WASM ? 'dist' : BINARY), { recursive: true, dereference: true })
  writeFileSync(join(folder, NOTICES), thirdPartyNotices(name))
  const advice = name === WASM ? `it beside \`${manifest.name}\`` : `\`${manifest.name}\`, which chooses the right one`
  writeFileSync(join(folder, 'README.md'), `# ${contents.name}\n\n${contents.description}. Install ${advice}.\n`)
}

/** Runs `npm pack` on folders, and gives its report on each. */
export function packFolders(folders, destination) {
  mkdirSync(destination, { recursive: true })
  const report = ask('npm', ['pack', '--json', '--pack-destination', destination, ...folders], PACK_TIMEOUT_MS)
  if (report === undefined) throw new Error(`npm cannot pack ${folders.join(', ')}.`)
  // npm 12 gives the reports by name, and earlier majors in a list.
  return Object.values(JSON.parse(report))
}

/**
 * Packs the main package, a platform's for each `{ platform: path of its binary }`, and the portable host's if that has
 * been built. Gives npm's reports.
 */
export function pack(binaries, destination) {
  const built = { ...binaries, ...(existsSync(inWasmPackage('web.js')) && { [WASM]: inWasmPackage('') }) }
  const staging = mkdtempSync(join(tmpdir(), 'sandkeep-'))
  try {
    stageMain(join(staging, 'main'))
    for (const [name, path] of Object.entries(built)) stageCompanion(join(staging, name), name, path)
    const folders = ['main', ...Object.keys(built)].map((name) => join(staging, name))
    return packFolders(folders, destination)
  } finally {
    rmSync(staging, { recursive: true })
  }
}

/** Throws if any platform's install would be too large. */
export function checkSizes([main, ...others]) {
  for (const { name, unpackedSize } of others) {
    const bytes = main.unpackedSize + unpackedSize
    if (bytes > MAX_INSTALLED_BYTES)
      throw new Error(`${name} would install ${bytes} bytes: over ${MAX_INSTALLED_BYTES}.`)
  }
}
