// The packed package, as users get it. All is in one file, so that it is packed and installed once.

import { nodeFileTrace } from '@vercel/nft'
import { build, type BuildOptions } from 'esbuild'
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { runInNewContext } from 'node:vm'
import { publint } from 'publint'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { MAX_INSTALLED_BYTES } from '../../scripts/pack.mjs'
import { BINARY, manifest, NOTICES, platforms, subpaths, tarballName } from '../../scripts/platforms.mjs'
import { root } from '../support/helpers'
import {
  execute,
  installedNames,
  installedProject,
  JOB_RESULT,
  newFolder,
  node,
  npmInstall,
  packages,
  platform,
  removeFolders,
} from './project'

const { version } = manifest
const platformPackage = `@sandkeep/${platform}`
let tarballs: string
let project: string

const installed = (...path: string[]) => join(project, 'node_modules', ...path)
const filesIn = (folder: string) => readdirSync(folder, { recursive: true, encoding: 'utf8' })
const readManifest = (name: string) => JSON.parse(readFileSync(installed(name, 'package.json'), 'utf8'))
const checkoutTool = (path: string) => [process.execPath, join(root, 'node_modules', path)]

/** Moves an installed file or folder away until the test ends, and gives its path. */
function setAside(...path: string[]) {
  const [original, aside] = [installed(...path), join(project, 'aside')]
  renameSync(original, aside)
  onTestFinished(() => {
    rmSync(original, { force: true })
    renameSync(aside, original)
  })
  return original
}

beforeAll(async () => {
  tarballs = packages()
  project = await installedProject(tarballs)
}, 300_000)
afterAll(removeFolders)

describe('an install without scripts', () => {
  test.each(['main.mjs', 'main.cjs'])('does the job in %s', async (file) => {
    expect(await node(project, file)).toEqual(JOB_RESULT)
  })

  test('gives import and require the same classes', async () => {
    const source = `import('sandkeep').then((esm) => console.log(esm.SandkeepError === require('sandkeep').SandkeepError))`
    expect(await node(project, '-e', source)).toBe(true)
  })

  test('has the command', async () => {
    expect(await execute(project, ['npm', 'exec', '--no', 'sandkeep', 'doctor'])).toMatch(/binary +loaded/)
  })

  test("has this platform's binary alone, within the size limit", () => {
    expect(installedNames(project)).toEqual(['sandkeep', platformPackage])
    const files = filesIn(installed())
    expect(files.filter((file) => file.endsWith('.node'))).toEqual([join(platformPackage, BINARY)])
    expect(files.reduce((sum, file) => sum + statSync(installed(file)).size, 0)).toBeLessThan(MAX_INSTALLED_BYTES)
  })

  test('has no scripts, and pins every platform package', () => {
    expect(readManifest('sandkeep')).not.toHaveProperty('scripts')
    expect(readManifest(platformPackage)).not.toHaveProperty('scripts')
    expect(Object.entries(readManifest('sandkeep').optionalDependencies)).toEqual(
      Object.keys(platforms).map((name) => [`@sandkeep/${name}`, version]),
    )
    expect(readManifest('sandkeep').peerDependencies['@sandkeep/wasm']).toBe(version)
  })

  test.each(['wasmtime ', 'napi ', 'jaq-core ', 'quickjs/LICENSE', 'Fabrice Bellard', 'wasi-libc', 'UNICODE LICENSE'])(
    'has a notice with %j',
    (text) => expect(readFileSync(installed(platformPackage, NOTICES), 'utf8').includes(text)).toBe(true),
  )
})

describe('the manifest and the types', () => {
  test.each(['sandkeep', platformPackage])('publint has nothing to say about %s', async (name) => {
    const { messages } = await publint({ pkgDir: installed(name), pack: false, level: 'warning' })
    expect(messages).toEqual([])
  })

  test('attw finds no problem', async () => {
    const attw = checkoutTool('@arethetypeswrong/cli/dist/index.js')
    expect(await execute(project, [...attw, join(tarballs, tarballName()), '--no-color'])).toContain(
      'No problems found',
    )
  })

  test.each([
    ['nodenext', 'nodenext', ['consumer.mts', 'consumer.cts']],
    ['bundler', 'preserve', ['consumer.ts']],
  ])(
    'a library compiles under %s resolution, with our declarations checked',
    async (moduleResolution, module, files) => {
      for (const file of files.filter((name) => name !== 'consumer.ts'))
        cpSync(join(project, 'consumer.ts'), join(project, file))
      const compilerOptions = {
        module,
        moduleResolution,
        target: 'es2022',
        lib: ['es2022'],
        typeRoots: [join(root, 'node_modules', '@types')],
        strict: true,
        skipLibCheck: false,
        declaration: true,
        outDir: newFolder(),
      }
      writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }))
      expect(await execute(project, [...checkoutTool('typescript/bin/tsc'), '-p', '.'])).toBe('')
    },
  )
})

describe('a deploy', () => {
  /** Calls a function's handler as Lambda does. */
  const invoke = (folder: string, file: string) =>
    node(folder, '-e', `import('./${file}').then(({ handler }) => handler()).then(JSON.stringify).then(console.log)`)

  async function bundleHandler(file: string, options: BuildOptions) {
    const folder = newFolder()
    const common = {
      absWorkingDir: project,
      entryPoints: ['handler.mjs'],
      bundle: true,
      minify: true,
      platform: 'node',
    } as const
    const { warnings } = await build({ ...common, outfile: join(folder, file), ...options })
    expect(warnings).toEqual([])
    return folder
  }

  test('of the files that @vercel/nft traces works', async () => {
    const { fileList } = await nodeFileTrace([join(project, 'main.mjs')], { base: project, processCwd: project })
    const folder = newFolder()
    for (const file of fileList) cpSync(join(project, file), join(folder, file))
    expect(await node(folder, 'main.mjs')).toEqual(JOB_RESULT)
  })

  test('of an esbuild bundle works with sandkeep external', async () => {
    const folder = await bundleHandler('index.mjs', { format: 'esm', external: ['sandkeep'] })
    cpSync(installed(), join(folder, 'node_modules'), { recursive: true })
    expect(await invoke(folder, 'index.mjs')).toEqual(JOB_RESULT)
  })

  test.each([
    ['index.cjs', 'cjs', ''],
    ['index.mjs', 'esm', "const require = (await import('node:module')).createRequire(import.meta.url);"],
  ] as const)('of an esbuild bundle, %s, works with the binary copied beside it', async (file, format, js) => {
    const folder = await bundleHandler(file, { format, loader: { '.node': 'copy' }, banner: { js } })
    expect(readdirSync(folder)).toEqual([file, expect.stringMatching(/^sandkeep-.*\.node$/)])
    expect(await invoke(folder, file)).toEqual(JOB_RESULT)
  })

  test.each(['forks', 'threads'])("in vitest's %s pool works", async (pool) => {
    const env = { POOL: pool, EXPECTED: JSON.stringify(JOB_RESULT), NO_COLOR: '1' }
    const vitest = [...checkoutTool('vitest/vitest.mjs'), 'run', '--globals', '--pool', pool]
    expect(await execute(project, vitest, env)).toMatch(/Tests +1 passed/)
  })

  test.runIf(process.platform === 'linux').each([
    ['main.cjs', JOB_RESULT],
    ['crowd.mjs', [0, 1, 2, 3, 'MEMORY_LIMIT']],
  ])('with 4 GB of address space runs %s', async (file, expected) => {
    const capped = ['sh', '-c', 'ulimit -v 4000000 && exec "$@"', 'sh', process.execPath, file]
    expect(JSON.parse(await execute(project, capped))).toEqual(expected)
  })
})

describe('the error names the platform and the fix', () => {
  async function failure(...flags: string[]) {
    const { message, ...error } = await node(project, ...flags, 'failure.cjs')
    expect(error).toEqual({ name: 'SandkeepError', code: 'UNSUPPORTED_PLATFORM' })
    return message
  }

  function pretend(os: string, cpu: string) {
    const source = `Object.defineProperties(process, { platform: { value: '${os}' }, arch: { value: '${cpu}' } })`
    writeFileSync(join(project, 'pretend.cjs'), source)
    return ['--require', './pretend.cjs']
  }

  test('when the platform package is missing', async () => {
    setAside(platformPackage)
    const message = await failure()
    expect(message).toContain(`for ${platform} is missing. Run "npm install ${platformPackage}@${version}"`)
    expect(message).toContain(`"npm install @sandkeep/wasm@${version}", which needs no binary`)
  })

  test('when it is of another version', async () => {
    const stale = JSON.stringify({ ...readManifest(platformPackage), version: '0.0.1' })
    writeFileSync(setAside(platformPackage, 'package.json'), stale)
    expect(await failure()).toContain(`but 0.0.1 is installed. Run "npm install ${platformPackage}@${version}"`)
  })

  test('when its binary is damaged', async () => {
    writeFileSync(setAside(platformPackage, BINARY), 'not a library'.repeat(100))
    expect(await failure()).toMatch(
      new RegExp(`for ${platform} cannot be loaded: .+ Reinstall ${platformPackage}@`, 's'),
    )
  })

  test.each(Object.keys(platforms).filter((name) => name !== platform && !name.startsWith('linux')))(
    'when node_modules was copied to %s',
    async (other) => {
      const [os, cpu] = other.split('-')
      expect(await failure(...pretend(os, cpu))).toContain(`npm install @sandkeep/${other}@${version}`)
    },
  )

  test('when there is no binary for the machine', async () => {
    expect(await failure(...pretend('freebsd', 'x64'))).toMatch(/no binary for freebsd-x64\. .*linux-x64-gnu/)
  })

  test.each([
    ['wasm', 'UNSUPPORTED_PLATFORM', `@sandkeep/wasm is missing. Run "npm install @sandkeep/wasm@${version}"`],
    ['native', 'INVALID_OPTION', 'must be "addon" or "wasm"'],
  ])('when SANDKEEP_HOST is %s', async (SANDKEEP_HOST, code, message) => {
    const printed = await execute(project, [process.execPath, 'failure.cjs'], { SANDKEEP_HOST })
    expect(JSON.parse(printed)).toMatchObject({ code, message: expect.stringContaining(message) })
  })

  test('when addons are forbidden', async () => {
    expect(await failure('--no-addons')).toMatch(new RegExp(`for ${platform} .* without --no-addons`))
  })

  test.each([
    ['edge-light', { EdgeRuntime: 'vercel' }, 'the Edge Runtime'],
    ['workerd', { navigator: { userAgent: 'Cloudflare-Workers' } }, 'Cloudflare Workers'],
    ['browser', {}, 'a browser'],
  ])('when any entry is bundled for %s', async (condition, globals, runtime) => {
    const forNode = subpaths.filter((name) => name !== 'web' || condition !== 'browser')
    for (const entry of ['sandkeep', ...forNode.map((name) => `sandkeep/${name}`)]) {
      const stdin = { contents: `import * as all from '${entry}'; console.log(all)`, resolveDir: project }
      const { outputFiles } = await build({
        stdin,
        bundle: true,
        write: false,
        platform: 'neutral',
        format: 'iife',
        conditions: [condition],
      })
      expect(() => runInNewContext(outputFiles[0].text, { ...globals })).toThrow(
        new RegExp(`imported for ${runtime}.*Node.js 20`),
      )
    }
  })

  test('when an ES module imports names under an edge condition', async () => {
    await expect(node(project, '--conditions=workerd', 'main.mjs')).rejects.toThrow('cannot load its native addon')
  })
})

// This comes last, since it changes the project.
describe('with @sandkeep/wasm', () => {
  const doctor = (env = {}) => execute(project, [process.execPath, installed('sandkeep/dist/cli.mjs'), 'doctor'], env)

  beforeAll(() => npmInstall(project, '--ignore-scripts', join(tarballs, tarballName('wasm'))), 120_000)

  test('the addon still serves, unless the other host is asked for', async () => {
    expect(await doctor()).toMatch(/host +addon/)
    expect(await doctor({ SANDKEEP_HOST: 'wasm' })).toMatch(/host +portable[^]*binary +not tried/)
  })

  test('the job is done where addons are forbidden', async () => {
    expect(await node(project, '--no-addons', 'main.cjs')).toEqual(JOB_RESULT)
  })

  test('the job is done with no binary, from the files that @vercel/nft traces', async () => {
    setAside(platformPackage)
    const { fileList } = await nodeFileTrace([join(project, 'main.mjs')], { base: project, processCwd: project })
    const folder = newFolder()
    for (const file of fileList) cpSync(join(project, file), join(folder, file))
    expect(await node(folder, 'main.mjs')).toEqual(JOB_RESULT)
    expect(await doctor()).toMatch(/host +portable[^]*binary +.* is missing/)
  })

  test('SANDKEEP_HOST=addon does not fall back', async () => {
    const command = [process.execPath, '--no-addons', 'failure.cjs']
    expect(await execute(project, command, { SANDKEEP_HOST: 'addon' })).toContain('forbids addons')
  })

  test('another version of it is named', async () => {
    const stale = JSON.stringify({ ...readManifest('@sandkeep/wasm'), version: '0.0.1' })
    writeFileSync(setAside('@sandkeep/wasm', 'package.json'), stale)
    const { message } = await node(project, '--no-addons', 'failure.cjs')
    expect(message).toContain(`but 0.0.1 is installed. Run "npm install @sandkeep/wasm@${version}"`)
  })

  test('publint has nothing to say about it', async () => {
    const { messages } = await publint({ pkgDir: installed('@sandkeep/wasm'), pack: false, level: 'warning' })
    expect(messages).toEqual([])
  })
})
