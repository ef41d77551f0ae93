// `sandkeep/web` in Chromium, from a plain module script and a static host that sets no special header.

import { join } from 'node:path'
import type { Browser, Page } from 'playwright-core'
import { createSandbox, replay, restoreSandbox, createMemoryStore } from 'sandkeep'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { launchChromium, serveFolder } from '../support/browser'
import { root } from '../support/helpers'

/** The module, in the page. */
declare const web: any

const KEY = 'k'.repeat(32)

let browser: Browser
let site: Awaited<ReturnType<typeof serveFolder>>
let page: Page

async function openPage() {
  const opened = await browser.newPage()
  const body = '<script type="module">import * as web from "./web.js"; globalThis.web = web</script>'
  await opened.route(site.url, (route) => route.fulfill({ contentType: 'text/html', body }))
  await opened.goto(site.url)
  return opened
}

beforeAll(async () => {
  ;[browser, site] = await Promise.all([launchChromium(), serveFolder(join(root, 'npm/wasm/dist'), '/app/')])
  page = await openPage()
})

afterAll(async () => {
  await browser.close()
  site.close()
})

describe('loading', () => {
  test('is needed before the synchronous functions', async () => {
    await expect(page.evaluate(() => web.generateKeyPair())).rejects.toThrow('Await load()')
  })

  test.each([
    ['is missing', { status: 404 }, 'the server answered 404'],
    ['is a fallback page', { contentType: 'text/html', body: '<p>' }, 'the server sent a page'],
    ['is damaged', { body: 'damaged'.repeat(9) }, 'as they are'],
    ['is of another release', { path: join(root, 'npm/wasm/dist/host.bin') }, 'from another release'],
  ])('names a file that %s', async (_, answer, problem) => {
    await page.route('**/guest.bin', (route) => route.fulfill(answer), { times: 1 })
    expect(await page.evaluate(() => web.createSandbox().catch(({ code, message }) => ({ code, message })))).toEqual({
      code: 'UNSUPPORTED_PLATFORM',
      message: expect.stringMatching(new RegExp(`/app/guest.bin: .*${problem}`)),
    })
  })

  test('tries again, tells its progress, and takes less than 8 MB', async () => {
    const { events, scriptBytes } = await page.evaluate(async () => {
      const seen: any[] = []
      await web.load({ onProgress: (progress) => seen.push(progress) })
      const scripts = await Promise.all(['web.js', 'web-worker.js'].map(async (name) => (await fetch(name)).blob()))
      return { events: seen, scriptBytes: new Blob(scripts).size }
    })
    const { totalBytes } = events[0]
    const loaded = events.map(({ loadedBytes }) => loadedBytes)
    expect([loaded[0], loaded.at(-1)]).toEqual([0, totalBytes])
    expect(loaded).toEqual(loaded.toSorted((a, b) => a - b))
    expect(totalBytes + scriptBytes).toBeLessThan(8_000_000)
  })

  test('names a worker that is missing', async () => {
    const other = await openPage()
    onTestFinished(() => other.close())
    await other.context().route('**/web-worker.js', (route) => route.fulfill({ status: 404 }))
    const outcome = await other.evaluate(async () => {
      const result = web.createSandbox().then((sandbox) => sandbox.run('return 1'))
      return result.then(
        ({ error }) => error?.message,
        ({ message }) => message,
      )
    })
    expect(outcome).toMatch(/worker/)
  })
})

test('both languages call tools through the schema, the rules and approval', async () => {
  const outcome = await page.evaluate(async () => {
    const refunded: number[] = []
    const inputSchema = { type: 'object', properties: { cents: { type: 'integer' } }, required: ['cents'] }
    const sandbox = await web.createSandbox({
      tools: { refund: web.tool({ inputSchema, execute: ({ cents }) => refunded.push(cents) }) },
      capabilities: [
        { pattern: 'refund', constraints: [web.param('cents').lte(100)] },
        { pattern: 'refund', constraints: [web.param('cents').lte(900)], approval: true },
      ],
    })
    const codeOf = async (code: string) => (await sandbox.run(code)).error?.code
    const shell = await sandbox.run('tool refund --cents 70 | jq ". + 1"', { language: 'shell' })
    const refused = [await codeOf('await refund({ cents: "7" })'), await codeOf('await refund({ cents: 901 })')]
    const { pending } = await sandbox.run('return await refund({ cents: 500 })')
    const { value } = await sandbox.resume({ [pending[0].id]: true })
    return { shell: shell.stdout, refused, value, refunded, isDescribed: sandbox.describe().includes('refund') }
  })
  expect(outcome).toEqual({
    shell: '2\n',
    refused: ['INVALID_INPUT', 'CONSTRAINT_VIOLATED'],
    value: 2,
    refunded: [70, 500],
    isDescribed: true,
  })
})

test('values and text cross whole', async () => {
  const outcome = await page.evaluate(async () => {
    const text = `\ufeff${'é😀x'.repeat(100_000)}`
    const tools = {
      get: () => ({ text, bytes: new Uint8Array([1, 2]), at: new Date(0), set: new Set([3]), boxed: Object(4) }),
    }
    const sandbox = await web.createSandbox({ tools, files: { 'a.txt': text } })
    let printed = ''
    const { value } = await sandbox.run('console.log("é😀"); return await get()', {
      onOutput: (part) => (printed += part),
      limits: { maxOutputBytes: 10_000_000 },
    })
    const stored = await sandbox.fs.readFile('a.txt', 'utf8')
    return { ...value, text: [value.text === text, stored === text], bytes: [...value.bytes], printed }
  })
  expect(outcome).toEqual({
    text: [true, true],
    bytes: [1, 2],
    at: '1970-01-01T00:00:00.000Z',
    set: [3],
    boxed: 4,
    printed: 'é😀\n',
  })
})

test('an endless loop leaves the page free, and the files whole', async () => {
  const outcome = await page.evaluate(async () => {
    const sandbox = await web.createSandbox()
    const controller = new AbortController()
    // Only a page that is not blocked can abort it.
    const onOutput = () => setTimeout(() => controller.abort())
    const code = 'require("fs").writeFileSync("a", "kept"); console.log(1); for (;;);'
    const { error } = await sandbox.run(code, { onOutput, signal: controller.signal })
    return [error.code, await sandbox.fs.readFile('a', 'utf8')]
  })
  expect(outcome).toEqual(['ABORTED', 'kept'])
})

test('a paused run moves from Node to the page, and back', async () => {
  const capabilities = [{ pattern: 'pay', approval: true }]
  const options = { tools: { pay: () => 'node' }, capabilities, budgetStore: createMemoryStore() }
  const first = createSandbox(options)
  await first.run('const one = await pay(); return [one, await pay()]')
  const returned = await page.evaluate(
    async ([bytes, key, granted]) => {
      const inPage = { key, tools: { pay: () => 'page' }, capabilities: granted, budgetStore: web.createMemoryStore() }
      const sandbox = await web.restoreSandbox(bytes, inPage)
      await sandbox.resume({ [sandbox.pending[0].id]: true })
      return new Uint8Array(await sandbox.snapshot({ key }))
    },
    [new Uint8Array(await first.snapshot({ key: KEY })), KEY, capabilities] as const,
  )
  const last = await restoreSandbox(returned, { ...options, key: KEY })
  expect(last.notRestored).toEqual([])
  expect((await last.resume({ [last.pending[0]!.id]: true })).value).toEqual(['page', 'node'])
})

test("a recording replays on the other's host", async () => {
  const code = 'return [Math.random(), Date.now(), await now()]'
  const sandbox = createSandbox({ tools: { now: () => performance.now() }, record: true })
  const onNode = await sandbox.run(code)
  const inPage = await page.evaluate(
    async ([recording, source]) => {
      const own = await web.createSandbox({ tools: { now: () => performance.now() }, record: true })
      const { value } = await own.run(source)
      const [replayed] = await web.replay(recording)
      return { replayed: replayed.value, value, recording: new Uint8Array(await own.recording()) }
    },
    [new Uint8Array(await sandbox.recording()), code] as const,
  )
  expect(inPage.replayed).toEqual(onNode.value)
  expect((await replay(inPage.recording))[0]!.value).toEqual(inPage.value)
})

describe('what a browser cannot offer fails by name', () => {
  test('a host folder', async () => {
    const created = page.evaluate(() => web.createSandbox({ mounts: { '/repo': './repo' } }))
    await expect(created).rejects.toThrow("A browser cannot mount the host folder './repo'")
  })

  test('a schema whose check could not be stopped', async () => {
    const outcome = await page.evaluate(async () => {
      let calls = 0
      const inputSchema = { type: 'object', properties: { name: { type: 'string', pattern: '^(a+)+\\1$' } } }
      const sandbox = await web.createSandbox({ tools: { find: web.tool({ inputSchema, execute: () => calls++ }) } })
      const { error } = await sandbox.run('await find({ name: "a".repeat(60) + "b" })')
      return { calls, message: error.message }
    })
    expect(outcome).toEqual({ calls: 0, message: expect.stringContaining('a browser could not stop a slow check') })
  })
})
