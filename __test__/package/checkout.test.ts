// What the checkout's manifests and packing scripts promise.

import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, describe, expect, test } from 'vitest'
import { checkBinary } from '../../scripts/binaries/check.mjs'
import { checkedLicence } from '../../scripts/notices.mjs'
import { checkSizes, MAX_INSTALLED_BYTES } from '../../scripts/pack.mjs'
import { ENTRY_POINT, manifest, platformManifest, platforms, subpaths } from '../../scripts/platforms.mjs'
import { checkDownload } from '../../scripts/toolchain.mjs'
import { root } from '../support/helpers'
import { execute, newFolder, newProject, npmInstall, platform, removeFolders } from './project'

const read = (path: string) => readFileSync(join(root, path), 'utf8')

afterAll(removeFolders)

test.each(Object.keys(platforms))('%s has its manifest, its place in the loader and its job', (name) => {
  expect(JSON.parse(read(`npm/${name}/package.json`))).toEqual(platformManifest(name))
  expect(read('dist/core-addon.js')).toContain(`require("@sandkeep/${name}")`)
  expect(read('.github/workflows/release.yml')).toContain(`platform: ${name},`)
})

test('the portable host has the version of the main package', () => {
  expect(JSON.parse(read('npm/wasm/package.json')).version).toBe(manifest.version)
})

test('neither the manifest nor the lock file names a platform package', () => {
  expect(read('package.json') + read('package-lock.json')).not.toMatch(/@sandkeep\//)
})

test('every entry has types for resolvers that ignore exports', () => {
  expect(Object.keys(manifest.typesVersions['*'])).toEqual(subpaths)
})

describe("npm's scripts", () => {
  /** A repository with the real lifecycle scripts, whose build leaves only a mark. */
  function repository() {
    const folder = newFolder()
    for (const path of ['scripts', 'src/platforms.json'])
      cpSync(join(root, path), join(folder, path), { recursive: true })
    const { name, version, scripts, files } = manifest
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, version, scripts, files, exports: {} }))
    const build = `import { mkdirSync, writeFileSync } from 'node:fs'
      for (const folder of ['dist', 'npm/${platform}']) mkdirSync(folder, { recursive: true })
      for (const file of ['dist/index.d.mts', 'npm/${platform}/sandkeep.node']) writeFileSync(file, 'built')`
    writeFileSync(join(folder, 'scripts', 'build.mjs'), build)
    for (const path of ['.gitignore', `npm/${platform}/package.json`]) cpSync(join(root, path), join(folder, path))
    return folder
  }

  test('build nothing in the checkout', async () => {
    const folder = repository()
    await npmInstall(folder)
    await execute(join(folder, 'src'), ['npm', 'ci', '--no-audit'])
    await execute(newFolder(), ['npm', 'ci', '--no-audit', '--prefix', folder])
    expect(existsSync(join(folder, 'dist'))).toBe(false)
  })

  test('build for an install from git, which gets the binary', async () => {
    const [folder, project] = [repository(), newProject()]
    const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid']
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Test']]) await execute(folder, [...git, ...args])
    await npmInstall(project, `git+${pathToFileURL(folder)}`)
    expect(readFileSync(join(project, 'node_modules/sandkeep/npm', platform, 'sandkeep.node'), 'utf8')).toBe('built')
  })

  test('refuse to publish the checkout', async () => {
    await expect(execute(repository(), ['npm', 'run', 'prepublishOnly'])).rejects.toThrow('npm run release')
  })
})

describe('a release refuses', () => {
  test.each(['GPL-3.0-only', 'LGPL-2.1-or-later', 'MPL-2.0', 'MIT AND GPL-2.0-only', null])(
    'a crate under %s',
    (license) => {
      expect(() => checkedLicence({ name: 'culprit', license })).toThrow(/^culprit is under .* cannot carry/)
    },
  )

  test.each(['MIT/Apache-2.0', 'Apache-2.0 OR GPL-2.0-only', '(MIT OR Apache-2.0) AND Unicode-3.0'])(
    'no crate under %s',
    (license) => {
      expect(() => checkedLicence({ name: 'crate', license })).not.toThrow()
    },
  )

  test('a download with another checksum', () => {
    const path = join(newFolder(), 'sdk.tar.gz')
    const ofAbc = 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'
    writeFileSync(path, 'abc')
    checkDownload(path, ofAbc)
    writeFileSync(path, 'abd')
    expect(() => checkDownload(path, ofAbc)).toThrow(`not ${ofAbc}`)
    expect(existsSync(path)).toBe(false)
  })

  test('an install that is too large', () => {
    const reports = (unpackedSize: number) => [{ unpackedSize: 1e6 }, { name: 'culprit', unpackedSize }]
    expect(() => checkSizes(reports(MAX_INSTALLED_BYTES / 2))).not.toThrow()
    expect(() => checkSizes(reports(MAX_INSTALLED_BYTES - 1e6 + 1))).toThrow('culprit would install')
  })

  describe.runIf(platform === 'linux-x64-gnu')('a library', () => {
    async function library(name: string) {
      const folder = newFolder()
      writeFileSync(
        join(folder, 'a.c'),
        `int ${name}(void), getuid(void); int ${ENTRY_POINT}(void) { return ${name}() + getuid(); }`,
      )
      await execute(folder, ['cc', '-shared', '-fPIC', '-fno-builtin', '-o', 'a.so', 'a.c'])
      return join(folder, 'a.so')
    }

    test('that needs a newer glibc', async () => {
      const [older, newer] = [await library('getpid'), await library('gettid')]
      expect(() => checkBinary(platform, older)).not.toThrow()
      expect(() => checkBinary(platform, newer)).toThrow('needs glibc 2.30')
    })

    test('that needs a function which glibc lacks', async () => {
      const binary = await library('unheard_of')
      expect(() => checkBinary(platform, binary)).toThrow('lacks unheard_of')
    })

    test('for another CPU or libc', async () => {
      const binary = await library('getpid')
      expect(() => checkBinary('linux-arm64-gnu', binary)).toThrow(/it is for .*X86-64/)
      expect(() => checkBinary('linux-x64-musl', binary)).toThrow('linked against glibc')
      expect(() => checkBinary('darwin-x64', binary)).toThrow('not a Mach-O library')
      expect(() => checkBinary('win32-x64-msvc', binary)).toThrow('not a DLL')
    })
  })
})
