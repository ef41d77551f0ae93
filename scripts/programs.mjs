// Running programs from the build scripts.

import { spawn, spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))

const HEARTBEAT_MS = 60_000

/**
 * The arguments for `spawn` and its kin. On Windows npm's programs are batch files, which only a shell can start, and
 * that would split a path at its spaces.
 * @template {object} Options
 * @param {string} program
 * @param {string[]} args
 * @param {Options} options
 * @returns {[string, string[], Options]}
 */
export function invocation(program, args, options) {
  if (process.platform !== 'win32' || !/^np[mx]$/.test(program)) return [program, args, options]
  return [[program, ...args.map((arg) => `"${arg}"`)].join(' '), [], { ...options, shell: true }]
}

/** Says what is about to happen. */
export const announce = (message) => console.error(`\n==> ${message}`)

/** Runs a program in the repository, and says now and then that it is still going. Rejects if it fails. */
export function run(program, args, env = {}) {
  const started = Date.now()
  const minutes = () => Math.round((Date.now() - started) / 60_000)
  const heartbeat = setInterval(() => console.error(`    … ${program} ${args[0]}: ${minutes()} min`), HEARTBEAT_MS)
  const options = { cwd: root, stdio: ['ignore', 'inherit', 'inherit'], env: { ...process.env, ...env } }
  const child = spawn(...invocation(program, args, options))
  return new Promise((resolve, reject) => {
    child.on('error', reject)
    child.on('exit', (status, signal) => {
      if (status === 0) resolve()
      else reject(new Error(`${[program, ...args].join(' ')} ended with ${signal ?? `status ${status}`}`))
    })
  }).finally(() => clearInterval(heartbeat))
}

/** What a program prints, or `undefined` if it is missing, fails or takes too long. */
export function ask(program, args, timeout = 30_000) {
  const { status, stdout } = spawnSync(...invocation(program, args, { cwd: root, encoding: 'utf8', timeout }))
  return status === 0 ? stdout.trim() : undefined
}

/** Installs the checkout's npm packages, unless this one is there. */
export async function needPackage(name) {
  if (existsSync(join(root, 'node_modules', name))) return
  announce('Installing npm packages')
  await run('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund'])
}

/** Installs Debian packages. */
export async function installPackages(packages) {
  const names = packages.join(' ')
  if (ask('apt-get', ['--version']) === undefined) throw new Error(`Install ${names}, or your system's equivalent.`)
  announce(`Installing ${names}`)
  const asRoot = process.getuid() === 0 ? [] : ['sudo']
  for (const action of [['update'], ['install', '-y', '--no-install-recommends', ...packages]]) {
    const [program, ...args] = [...asRoot, 'apt-get', ...action, '-qq']
    await run(program, args, { DEBIAN_FRONTEND: 'noninteractive' })
  }
}
