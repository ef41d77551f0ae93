// npm run test:web. `sandkeep/web` from its tarballs, through each bundler with its default settings. Needs Chromium.

import { cpSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Browser } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { tarballName } from '../../../scripts/platforms.mjs'
import { launchChromium, serveFolder } from '../../support/browser'
import { root } from '../../support/helpers'
import { freePort, start } from '../../support/servers'
import { execute, newProject, npmInstall, packages, removeFolders, samples } from '../project'

const BASE = '/some/app/'
const RESULT = { shell: '301\n', denied: 'CONSTRAINT_VIOLATED' }

let project: string
let browser: Browser

const program = (path: string) => [process.execPath, join(project, 'node_modules', path)]

async function jobAt(url: string) {
  const page = await browser.newPage()
  onTestFinished(() => page.close())
  await page.goto(url)
  await page.waitForFunction('"job" in globalThis')
  return page.evaluate('job')
}

async function jobIn(folder: string) {
  const site = await serveFolder(join(project, folder), BASE)
  onTestFinished(site.close)
  return jobAt(site.url)
}

function writePage(folder: string, body: string) {
  writeFileSync(join(project, folder, 'index.html'), `<!doctype html>${body}`)
}

beforeAll(async () => {
  const tarballs = packages()
  project = newProject({ type: 'module' })
  cpSync(join(samples, 'browser'), project, { recursive: true })
  const ours = [tarballName(), tarballName('wasm')].map((name) => join(tarballs, name))
  await npmInstall(project, '--ignore-scripts', ...ours, 'vite@8', 'webpack@5', 'webpack-cli@6', 'esbuild')
  browser = await launchChromium()
})

afterAll(async () => {
  await browser.close()
  removeFolders()
})

test("Vite's server", async () => {
  const port = await freePort()
  const [node, vite] = program('vite/bin/vite.js')
  const args = [vite!, '--base', BASE, '--host', '127.0.0.1', '--port', `${port}`]
  onTestFinished(await start(node!, args, { cwd: project }, 'ready in'))
  expect(await jobAt(`http://127.0.0.1:${port}${BASE}`)).toEqual(RESULT)
})

test("Vite's build", async () => {
  await execute(project, [...program('vite/bin/vite.js'), 'build', '--base', BASE])
  expect(await jobIn('dist')).toEqual(RESULT)
})

test('webpack', async () => {
  await execute(project, [...program('webpack/bin/webpack.js'), './main.js', '--mode', 'production', '-o', 'webpacked'])
  writePage('webpacked', '<script src="main.js"></script>')
  expect(await jobIn('webpacked')).toEqual(RESULT)
})

test('esbuild, which carries no file along, with baseUrl', async () => {
  const source = "import { load } from 'sandkeep/web'; await load({ baseUrl: 'engine' }); await import('./main.js')"
  writeFileSync(join(project, 'early.js'), source)
  await execute(project, ['npx', 'esbuild', 'early.js', '--bundle', '--format=esm', '--outdir=esbuilt'])
  cpSync(join(project, 'node_modules/@sandkeep/wasm/dist'), join(project, 'esbuilt/engine'), { recursive: true })
  writePage('esbuilt', '<script type="module" src="early.js"></script>')
  expect(await jobIn('esbuilt')).toEqual(RESULT)
})

test("the types need no package of Node's", async () => {
  const source = `import { createSandbox, type RunResult } from 'sandkeep/web'
    const sandbox = await createSandbox({ tools: { add: (input: { a: number }) => input.a } })
    export const result: RunResult = await sandbox.run('1')
    export const file = new Blob([await sandbox.fs.readFile('a')])
    // @ts-expect-error: bytes are no text
    export const text: string = await sandbox.fs.readFile('a')
    // @ts-expect-error: there is no such tool
    await createSandbox({ tools: { add: () => 1 }, capabilities: [{ pattern: 'sub' }] })`
  writeFileSync(join(project, 'typed.ts'), source)
  const compilerOptions = { target: 'es2022', module: 'preserve', strict: true, skipLibCheck: true, noEmit: true }
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['typed.ts'] }))
  expect(await execute(project, [process.execPath, join(root, 'node_modules/typescript/bin/tsc'), '-p', '.'])).toBe('')
})
