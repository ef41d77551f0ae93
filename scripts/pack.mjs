// Packs the tarballs that are published: the main package, and one for each platform.
//
// They are put together in a staging folder, so that the checkout's manifest and lock file never name a version that
// has not been published.

import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { thirdPartyNotices } from './notices.mjs'
import { BINARY, manifest, NOTICES, packageName, platforms } from './platforms.mjs'
import { ask, root } from './programs.mjs'

/** What `npm install sandkeep` may put on a disk. */
export const MAX_INSTALLED_BYTES = 70_000_000

/** The part of that which is kept for the dependencies: ajv and its own. */
const DEPENDENCY_BYTES = 2_000_000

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
  const contents = { ...manifest, files, scripts: undefined, devDependencies: undefined, optionalDependencies }
  stage(folder, contents, [...files, 'README.md'])
}

function stagePlatform(folder, platform, binary) {
  const contents = JSON.parse(readFileSync(join(root, 'npm', platform, 'package.json'), 'utf8'))
  if (contents.version !== manifest.version) {
    throw new Error(`npm/${platform} is at ${contents.version}, not ${manifest.version}. Run: npm run version`)
  }
  stage(folder, contents, [])
  cpSync(binary, join(folder, BINARY), { dereference: true })
  writeFileSync(join(folder, NOTICES), thirdPartyNotices(platform))
  writeFileSync(
    join(folder, 'README.md'),
    `# ${contents.name}\n\n${contents.description}. Install \`${manifest.name}\`, which chooses the right one.\n`,
  )
}

/** Runs `npm pack` on folders, and gives its report on each. */
export function packFolders(folders, destination) {
  mkdirSync(destination, { recursive: true })
  const report = ask('npm', ['pack', '--json', '--pack-destination', destination, ...folders], PACK_TIMEOUT_MS)
  if (report === undefined) throw new Error(`npm cannot pack ${folders.join(', ')}.`)
  // npm 12 gives the reports by name, and earlier majors in a list.
  return Object.values(JSON.parse(report))
}

/** Packs the main package, and a platform's for each `{ platform: path of its binary }`. Gives npm's reports. */
export function pack(binaries, destination) {
  const staging = mkdtempSync(join(tmpdir(), 'sandkeep-'))
  try {
    stageMain(join(staging, 'main'))
    for (const [platform, binary] of Object.entries(binaries)) stagePlatform(join(staging, platform), platform, binary)
    const folders = ['main', ...Object.keys(binaries)].map((name) => join(staging, name))
    return packFolders(folders, destination)
  } finally {
    rmSync(staging, { recursive: true })
  }
}

/** Throws if any platform's install would be too large. */
export function checkSizes([main, ...others]) {
  for (const { name, unpackedSize } of others) {
    const bytes = main.unpackedSize + unpackedSize + DEPENDENCY_BYTES
    if (bytes > MAX_INSTALLED_BYTES)
      throw new Error(`${name} would install ${bytes} bytes: over ${MAX_INSTALLED_BYTES}.`)
  }
}
