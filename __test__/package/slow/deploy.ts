// npm run test:deploy. Needs Linux, with micromamba and apt.

import { cpSync, existsSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { BINARY, tarballName } from '../../../scripts/platforms.mjs'
import { fromCondaForge, fromDebian } from '../../../scripts/toolchain.mjs'
import { oldSysroot } from '../../../scripts/portable.mjs'
import { root } from '../../support/helpers'
import { freePort, start } from '../../support/servers'
import {
  execute,
  installedNames,
  installedProject,
  JOB_RESULT,
  newFolder,
  newProject,
  node,
  npmInstall,
  packages,
  platform,
  removeFolders,
  samples,
} from '../project'
import { fromNpm } from './systems'
import { startedBy, tour } from './tour'

let tarballs: string
let project: string

const nodeOf = async (major: number) => join(await fromCondaForge(`nodejs=${major}`), 'bin', 'node')
const job = async (...command: string[]) => JSON.parse(await execute(project, command))

beforeAll(async () => {
  tarballs = packages()
  project = await installedProject(tarballs)
})
afterAll(removeFolders)

test.each([20, 22, 24])('the job runs on Node %i, as ESM and as CommonJS', async (major) => {
  const program = await nodeOf(major)
  expect(await execute(project, [program, '--version'])).toMatch(`v${major}.`)
  for (const file of ['main.mjs', 'main.cjs']) expect(await job(program, file)).toEqual(JOB_RESULT)
})

describe.runIf(process.arch === 'x64')('beside Node', () => {
  const here = () => startedBy(project, [process.execPath])

  describe('Bun', () => {
    let bun: string
    // conda-forge's build crashes whenever a worker thread ends.
    beforeAll(async () => void (bun = await fromNpm('@oven/bun-linux-x64', '1.4', 'bun')))
    tour({ machine: 'linux x64', there: () => startedBy(project, [bun], { DO_NOT_TRACK: '1' }), here })
  })

  describe('Deno', () => {
    let deno: string[]
    const flags = ['--allow-env', '--allow-ffi', '--allow-read', '--allow-sys', '--allow-write']
    beforeAll(async () => void (deno = [join(await fromCondaForge('deno'), 'bin', 'deno'), 'run', ...flags]))
    const there = () => startedBy(project, deno, { DENO_NO_UPDATE_CHECK: '1' })
    // Deno lets nobody listen for the signals of a trap.
    tour({ machine: 'linux x64', there, here, without: ['listeners'] })
  })
})

test('the job runs on a read-only filesystem with no home folder', async () => {
  await fromDebian(['bubblewrap'])
  const jail = ['bwrap', '--ro-bind', '/', '/', '--tmpfs', homedir(), '--ro-bind', process.execPath, process.execPath]
  const command = [
    ...jail,
    '--remount-ro',
    homedir(),
    '--dev',
    '/dev',
    '--remount-ro',
    '/dev',
    '--clearenv',
    process.execPath,
  ]
  await expect(job(...command, '-e', "fs.mkdtempSync(os.tmpdir() + '/')")).rejects.toThrow('EROFS')
  expect(await job(...command, '-p', '"HOME" in process.env')).toBe(false)
  expect(await job(...command, 'main.mjs')).toEqual(JOB_RESULT)
})

test.runIf(process.arch === 'x64')('the job runs on a CPU without AVX or BMI', async () => {
  await fromDebian(['qemu-user-static'])
  expect(await job('qemu-x86_64-static', '-cpu', 'Nehalem', process.execPath, 'main.cjs')).toEqual(JOB_RESULT)
})

// Only a release is linked for the oldest glibc.
test.runIf(process.env.SANDKEEP_PACKAGES && platform === 'linux-x64-gnu')('the job runs on glibc 2.28', async () => {
  const libraries = join(await oldSysroot(platform), 'lib64')
  const command = [join(libraries, 'ld-linux-x86-64.so.2'), '--library-path', libraries, await nodeOf(22)]
  expect(await execute(project, [...command, '-p', 'process.report.getReport().header.glibcVersionRuntime'])).toBe(
    '2.28\n',
  )
  expect(await job(...command, 'main.cjs')).toEqual(JOB_RESULT)
})

test('npm installs the binary of another platform when asked', async () => {
  const other = await installedProject(tarballs, '--os=linux', '--cpu=arm64', '--libc=musl')
  expect(installedNames(other)).toEqual(['sandkeep', '@sandkeep/linux-arm64-musl'])
})

test.runIf(existsSync(join(root, 'npm', platform, BINARY)))(
  'a plain npm pack of a built checkout works on this platform',
  async () => {
    const plain = newProject()
    await execute(root, ['npm', 'pack', '--pack-destination', plain])
    await npmInstall(plain, '--ignore-scripts', tarballName())
    expect(installedNames(plain)).toEqual(['sandkeep'])
    expect(await node(plain, 'main.mjs')).toEqual(JOB_RESULT)
  },
)

describe('a standalone build of Next.js', () => {
  let post: (route: string) => Promise<unknown>

  beforeAll(async () => {
    const app = await installedProject(tarballs)
    cpSync(join(samples, 'next'), app, { recursive: true })
    await npmInstall(app, '--ignore-scripts', 'next@16', 'react@19', 'react-dom@19')
    const quiet = { NEXT_TELEMETRY_DISABLED: '1' }
    await execute(app, [process.execPath, 'node_modules/next/dist/bin/next', 'build'], quiet)

    const deployed = newFolder()
    cpSync(join(app, '.next', 'standalone'), deployed, { recursive: true, verbatimSymlinks: true })
    rmSync(app, { recursive: true })
    const port = await freePort()
    post = async (route) => (await fetch(`http://127.0.0.1:${port}/${route}`, { method: 'POST' })).json()
    const env = { ...quiet, HOSTNAME: '127.0.0.1', PORT: `${port}` }
    return start(process.execPath, ['server.js'], { cwd: deployed, env }, 'Ready')
  })

  test('does the job in a route handler', async () => {
    expect(await post('run')).toEqual(JOB_RESULT)
  })

  test('names the fix in an edge route', async () => {
    const message = expect.stringMatching(/the Edge Runtime.*runtime = 'nodejs'/)
    expect(await post('edge')).toEqual({ code: 'UNSUPPORTED_PLATFORM', message })
  })
})

test('actionlint accepts the workflows', async () => {
  const [actionlint, shellcheck] = [await fromCondaForge('actionlint'), await fromCondaForge('shellcheck')]
  const command = [join(actionlint, 'bin', 'actionlint'), '-shellcheck', join(shellcheck, 'bin', 'shellcheck')]
  expect(await execute(root, command)).toBe('')
})
