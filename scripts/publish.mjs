// Publishes a release's tarballs: node scripts/publish.mjs FOLDER [FLAG OF NPM]...
//
// It is safe to run again. A package that is already there with the same bytes is skipped. One with other bytes stops it
// before anything is sent, since all platforms of a release must hold the same guest. The main package goes last, so that
// nobody installs it without a binary.

import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { companions, manifest, packageName, tarballName } from './platforms.mjs'
import { announce, invocation } from './programs.mjs'

const [folder, ...flags] = process.argv.slice(2)
if (!folder) throw new Error('Name the folder of tarballs, such as target/packages.')

const npm = (args, stdio) => spawnSync(...invocation('npm', [...args, ...flags], { encoding: 'utf8', stdio }))

/** The digest of what the registry has under a name and version, if anything. */
function publishedIntegrity(specification) {
  const { status, stdout } = npm(['view', specification, 'dist.integrity', '--json'], 'pipe')
  const answer = stdout.trim() === '' ? undefined : JSON.parse(stdout)
  // npm 12 gives a list of one.
  if (status === 0) return [answer].flat()[0]
  if (answer?.error?.code === 'E404') return undefined
  throw new Error(
    `npm cannot say whether ${specification} is published: ${answer?.error?.summary ?? `status ${status}`}`,
  )
}

const unpublished = []
for (const platform of [...companions, undefined]) {
  const tarball = resolve(folder, tarballName(platform))
  const specification = `${packageName(platform)}@${manifest.version}`
  const integrity = `sha512-${createHash('sha512').update(readFileSync(tarball)).digest('base64')}`
  const published = publishedIntegrity(specification)
  if (published === undefined) unpublished.push({ tarball, specification })
  else if (published !== integrity)
    throw new Error(`${specification} is published from another build. Release a new version.`)
}

const tag = manifest.version.includes('-') ? 'next' : 'latest'
for (const { tarball, specification } of unpublished) {
  announce(`Publishing ${specification}`)
  const { status } = npm(['publish', tarball, '--access', 'public', '--tag', tag], 'inherit')
  if (status !== 0) throw new Error(`${specification} was not published. Run this again with the same tarballs.`)
}
