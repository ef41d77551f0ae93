// Everything that CI runs: set-up, the build, the linters and both test suites.

import { readFileSync } from 'node:fs'
import { constants, setPriority } from 'node:os'
import { join } from 'node:path'
import { cargoOnGuest, cargoOnWasm, prepareFuzzBuild, targetFolder } from './compile.mjs'
import { announce, ask, installPackages, root, run } from './programs.mjs'

/** Crates that link wasmtime. They are tested with the addon's build of it, which spares a second one. */
const LINK_WASMTIME = ['engine', 'guest', 'host', 'node', 'precompile']

/** The servers that tests start on loopback, and the browser that they drive. */
const installed = {
  chromium: ask(process.env.SANDKEEP_CHROMIUM ?? 'chromium', ['--version']) !== undefined,
  'redis-server': ask('redis-server', ['--version']) !== undefined,
  postgresql: ask('sh', ['-c', 'command -v postgres || ls /usr/lib/postgresql/*/bin/postgres']) !== undefined,
}
const missing = Object.keys(installed).filter((name) => !installed[name])
if (missing.length > 0) await installPackages(missing)
await run('node', ['scripts/playground.mjs', 'install'])

/** The committed files that the build writes, each with the folder from which it is made. */
const GENERATED = { 'index.d.ts': 'src', 'src/native-binding.ts': 'crates/node' }

const read = (path) => readFileSync(join(root, path), 'utf8')
const isUncommitted = (path) => Boolean(ask('git', ['status', '--porcelain', path]))

const before = Object.fromEntries(Object.keys(GENERATED).map((path) => [path, read(path)]))
await run('node', ['scripts/build.mjs'])
for (const [path, source] of Object.entries(GENERATED)) {
  if (read(path) !== before[path] || (isUncommitted(path) && !isUncommitted(source))) {
    throw new Error(`The committed ${path} is stale. The build has rewritten it: commit it.`)
  }
}

const fuzz = {
  args: ['--manifest-path', 'fuzz/Cargo.toml'],
  env: { ...prepareFuzzBuild(), CARGO_TARGET_DIR: targetFolder },
}

async function checkQuickly() {
  announce('Formatting, and linting TypeScript')
  await run('cargo', ['fmt', '--all', '--check'])
  await run('cargo', ['fmt', ...fuzz.args, '--check'])
  await run('npx', ['prettier', '--check', '--log-level', 'warn', '.'])
  await run('npx', ['oxlint', '--deny-warnings'])
  await run('npx', ['tsc', '-p', '.'])
  await run('npx', ['tsc', '-p', 'playground'])
}

async function checkRust() {
  announce('Clippy')
  const strictly = ['--quiet', '--', '-D', 'warnings']
  await run('cargo', ['clippy', '--workspace', '--all-targets', ...strictly])
  // Some of the guest's code, and all of the portable host's, exists only for WebAssembly.
  await cargoOnGuest('clippy', strictly)
  await cargoOnWasm('sandkeep-wasm', 'clippy', strictly)
  // Nothing is linked, so libFuzzer's C++ need not be compiled.
  await run('cargo', ['clippy', ...fuzz.args, ...strictly], { ...fuzz.env, CUSTOM_LIBFUZZER_PATH: './libfuzzer.a' })

  announce('Rust tests')
  const excluded = LINK_WASMTIME.flatMap((name) => ['--exclude', `sandkeep-${name}`])
  await run('cargo', ['test', '--quiet', '--workspace', ...excluded])
  const inRelease = ['test', '--quiet', '--release']
  // Naming the addon's package too keeps every dependency's features as the build had them.
  await run('cargo', [...inRelease, '-p', 'sandkeep-host', '-p', 'sandkeep-node', '--test', 'hostile'])
  await run('cargo', [...inRelease, '-p', 'sandkeep-precompile', '--tests'])
}

await checkQuickly()

// vitest leaves much of a small machine idle. The compilers, which inherit this priority, take only what it leaves.
announce('vitest')
const vitest = run('npx', ['vitest', 'run'])
setPriority(constants.priority.PRIORITY_LOW)
const failures = (await Promise.allSettled([vitest, checkRust()])).filter(({ status }) => status === 'rejected')
if (failures.length > 0)
  throw new AggregateError(
    failures.map(({ reason }) => reason),
    'Checks have failed.',
  )
