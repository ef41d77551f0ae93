// A user's project, outside the checkout, with sandkeep installed from tarballs.

import { execFile } from 'node:child_process'
import { cpSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { pack, packFolders } from '../../scripts/pack.mjs'
import { BINARY, platforms, tarballName } from '../../scripts/platforms.mjs'
import { invocation } from '../../scripts/programs.mjs'
import { platformName } from '../../src/find-addon'
import { root } from '../support/helpers'

export const platform = platformName()
export const samples = join(root, '__test__', 'package', 'samples')

/** What `samples/job.cjs` gives. */
export const JOB_RESULT = {
  javascript: 1,
  shell: '2\n',
  denied: 'CONSTRAINT_VIOLATED',
  endless: 'CPU_LIMIT',
  refunded: [100, 300],
}

/** The environment without what the checkout's own `npm run` and vitest have put there. */
const environment = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle)_|npm_config_local_prefix$|INIT_CWD$|VITEST|NODE_(ENV|PATH)$)/.test(name),
  ),
)

/** Runs a program, and gives what it printed. A failure's message has that too. */
export async function execute(cwd: string, [program, ...args]: string[], env = {}) {
  const options = { cwd, env: { ...environment, ...env }, maxBuffer: 1 << 26 }
  try {
    return (await promisify(execFile)(...invocation(program, args, options))).stdout
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`)
  }
}

/** Runs this Node, and parses what it printed. */
export const node = async (cwd: string, ...args: string[]) =>
  JSON.parse(await execute(cwd, [process.execPath, ...args]))

export const npmInstall = (cwd: string, ...args: string[]) =>
  execute(cwd, ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...args])

const folders: string[] = []

/** A folder that lasts until `removeFolders`. */
export function newFolder() {
  folders.push(realpathSync(mkdtempSync(join(tmpdir(), 'sandkeep-'))))
  return folders.at(-1)!
}

export function removeFolders() {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true })
}

/** A project with the sample programs and no packages. */
export function newProject(manifest = {}) {
  const project = newFolder()
  for (const entry of readdirSync(samples, { withFileTypes: true })) {
    if (entry.isFile()) cpSync(join(samples, entry.name), join(project, entry.name))
  }
  writeFileSync(join(project, 'package.json'), JSON.stringify({ name: 'app', private: true, ...manifest }))
  return project
}

/** The folder of tarballs to test: the one that `SANDKEEP_PACKAGES` names, or else the checkout's build, packed now. */
export function packages() {
  if (process.env.SANDKEEP_PACKAGES) return resolve(root, process.env.SANDKEEP_PACKAGES)
  const folder = newFolder()
  pack({ [platform]: join(root, 'npm', platform, BINARY) }, folder)
  return folder
}

/**
 * A project that has installed only `sandkeep`, without scripts. npm is offered all the platform packages and makes its
 * own choice; those that were not built are offered without a binary.
 */
export async function installedProject(tarballs: string, ...flags: string[]) {
  const names = Object.keys(platforms)
  const unbuilt = names.filter((name) => !existsSync(join(tarballs, tarballName(name))))
  const [sources, empty] = [newFolder(), newFolder()]
  for (const name of unbuilt) cpSync(join(root, 'npm', name, 'package.json'), join(sources, name, 'package.json'))
  if (unbuilt.length > 0)
    packFolders(
      unbuilt.map((name) => join(sources, name)),
      empty,
    )

  const offer = (name: string) => `file:${join(unbuilt.includes(name) ? empty : tarballs, tarballName(name))}`
  const project = newProject({ overrides: Object.fromEntries(names.map((name) => [`@sandkeep/${name}`, offer(name)])) })
  await npmInstall(project, '--ignore-scripts', ...flags, join(tarballs, tarballName()))
  return project
}

/** The sandkeep packages that a project has. */
export function installedNames(project: string) {
  const scope = join(project, 'node_modules', '@sandkeep')
  const scoped = existsSync(scope) ? readdirSync(scope).map((name) => `@sandkeep/${name}`) : []
  return [...readdirSync(join(project, 'node_modules')).filter((name) => name === 'sandkeep'), ...scoped]
}
