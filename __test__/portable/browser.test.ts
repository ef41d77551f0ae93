// How the portable host stops scripts in Chromium, with JavaScript Promise Integration and as if it had none.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Browser, Page } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { launchChromium, serveFolder } from '../support/browser'
import { root } from '../support/helpers'

/** The module, in the page. */
declare const web: any

const folder = join(root, 'npm/wasm/dist')

let browser: Browser
let site: Awaited<ReturnType<typeof serveFolder>>

beforeAll(async () => {
  ;[browser, site] = await Promise.all([launchChromium(), serveFolder(folder)])
})

afterAll(async () => {
  await browser.close()
  site.close()
})

async function openPage(canSuspend: boolean) {
  const page = await browser.newPage()
  const prelude = canSuspend ? '' : 'delete WebAssembly.Suspending;'
  const html = `<script>${prelude}</script><script type="module">import * as web from "./web.js"; globalThis.web = web</script>`
  const worker = prelude + readFileSync(join(folder, 'web-worker.js'), 'utf8')
  await page.route(site.url, (route) => route.fulfill({ contentType: 'text/html', body: html }))
  await page
    .context()
    .route('**/web-worker.js', (route) => route.fulfill({ contentType: 'text/javascript', body: worker }))
  await page.goto(site.url)
  return page
}

describe.each([
  ['with JSPI', true],
  ['without JSPI', false],
])('%s', (_, canSuspend) => {
  let page: Page
  beforeAll(async () => void (page = await openPage(canSuspend)))
  afterAll(() => page.close())

  test.each([
    ['a long built-in', '"a".repeat(2e7).indexOf("a".repeat(1e6) + "b")', { cpuMs: 200 }, /CPU_LIMIT/],
    ['a loop', 'for (;;);', { timeoutMs: 200 }, /TIMEOUT/],
    ['allocation', 'const all = []; for (;;) all.push(new Uint8Array(1e6))', { memoryBytes: 2e7 }, /MEMORY_LIMIT/],
    ['recursion', 'const f = () => f() + 1; f()', {}, /SCRIPT_ERROR.*stack/i],
    [
      'recursion that writes at each level',
      'const f = () => (fs.writeFileSync("b", "x"), f()); f()',
      {},
      /SCRIPT_ERROR.*stack/i,
    ],
    ['nested data', 'JSON.parse("[".repeat(2e6))', {}, /SCRIPT_ERROR.*stack/i],
  ])('%s is stopped, and the files stay whole', async (__, code, limits, output) => {
    const outcome = await page.evaluate(
      async (run) => {
        const sandbox = await web.createSandbox({ files: { a: 'whole' } })
        const stopped = await sandbox.run(run.code, { limits: run.limits })
        return [stopped.output, (await sandbox.run('return fs.readFileSync("a", "utf8")')).value]
      },
      { code, limits },
    )
    expect(outcome).toEqual([expect.stringMatching(output), 'whole'])
  })

  test(canSuspend ? 'a source can be mounted' : 'a source is refused by name', async () => {
    const outcome = await page.evaluate(async () => {
      const readFile = () => new Promise((resolve) => setTimeout(resolve, 50, 'read'))
      const mounts = { '/docs': { stat: () => ({ type: 'file', size: 4 }), readdir: () => ['a'], readFile } }
      const sandbox = await web.createSandbox({ mounts }).catch(({ code, message }) => `${code}: ${message}`)
      return sandbox.run ? (await sandbox.run('cat /docs/*', { language: 'shell' })).output : sandbox
    })
    expect(outcome).toMatch(canSuspend ? /^read$/ : /^UNSUPPORTED_PLATFORM: This browser cannot mount a source/)
  })

  test(`what is asked during an endless loop is done ${canSuspend ? 'at once' : 'when its limit has struck'}`, async () => {
    const outcome = await page.evaluate(
      async (cpuMs) => {
        const [sandbox, other] = [await web.createSandbox({ files: { a: 'whole' } }), await web.createSandbox()]
        const controller = new AbortController()
        let run
        await new Promise((onOutput) => {
          run = sandbox.run('console.log(1); for (;;);', { onOutput, signal: controller.signal, limits: { cpuMs } })
        })
        const answers = [await sandbox.fs.readFile('a', 'utf8'), (await other.run('return 2')).value]
        controller.abort()
        return [...answers, (await run).error.code]
      },
      canSuspend ? 30_000 : 300,
    )
    expect(outcome).toEqual(['whole', 2, canSuspend ? 'ABORTED' : 'CPU_LIMIT'])
  })
})
