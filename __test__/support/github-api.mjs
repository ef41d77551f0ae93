// GitHub's description of its API, from the npm package @octokit/openapi. The package unpacks to 380 MB, so it is no
// dependency: the one file is taken out of it on first use.

import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { root } from '../../scripts/programs.mjs'

const VERSION = '24.0.0'
const FILE = 'package/generated/api.github.com.json'

/** The document, as JSON text. */
export function githubDocument() {
  const cwd = join(root, 'node_modules', '.cache', `octokit-openapi-${VERSION}`)
  if (!existsSync(join(cwd, FILE))) {
    const tarball = `octokit-openapi-${VERSION}.tgz`
    mkdirSync(cwd, { recursive: true })
    execFileSync('npm', ['pack', '--silent', `@octokit/openapi@${VERSION}`, '--pack-destination', cwd], { cwd })
    execFileSync('tar', ['-xzf', tarball, FILE], { cwd })
    rmSync(join(cwd, tarball))
  }
  return readFileSync(join(cwd, FILE), 'utf8')
}
