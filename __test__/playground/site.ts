// The built playground, served as GitHub Pages would serve it, and what a visitor does with it.

import { execFile } from 'node:child_process'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import type { Locator, Page } from 'playwright-core'
import { launchChromium, serveFolder } from '../support/browser'
import { root } from '../support/helpers'

/** Long enough for a busy machine. Nothing is asserted about time. */
export const PATIENCE_MS = 120_000

export async function openSite() {
  const folder = await mkdtemp(join(tmpdir(), 'sandkeep-playground-'))
  await promisify(execFile)('npm', ['run', 'build', '--', '--outDir', folder], {
    cwd: join(root, 'playground'),
    env: { ...process.env, NODE_ENV: 'production' },
  })
  const server = await serveFolder(folder, '/sandkeep/')
  const browser = await launchChromium()
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, reducedMotion: 'reduce' })
  context.setDefaultTimeout(PATIENCE_MS)
  const page = await context.newPage()

  const requests: string[] = []
  /** Uncaught errors, and what the browser reports, such as a request that the page's own policy blocked. */
  const errors: string[] = []
  context.on('request', (request) => requests.push(request.url()))
  page.on('pageerror', (error) => errors.push(error.message))
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))

  async function close() {
    await browser.close()
    server.close()
    await rm(folder, { recursive: true })
  }
  return { url: server.url, page, requests, errors, close, ...visitor(page) }
}

function visitor(page: Page) {
  const panel = (name: string) => page.getByRole('region', { name, exact: true })
  const button = (name: string | RegExp, within: Page | Locator = page) =>
    within.getByRole('button', { name, exact: true })
  const shown = (label: string, within: Page | Locator = page) =>
    within.getByRole('group', { name: label, exact: true })

  async function write(editor: string, text: string) {
    await page.getByRole('textbox', { name: editor, exact: true }).press('ControlOrMeta+a')
    await page.keyboard.insertText(text)
  }

  return {
    panel,
    button,
    shown,
    write,
    goTo: (name: string) => page.getByRole('link', { name, exact: true }).click(),
    /** The output of the run, once it has ended or paused. */
    output: () => shown('Output', panel('Result')).innerText(),

    async run(code: string) {
      await button('JavaScript').click()
      await write('Script', code)
      await page.keyboard.press('ControlOrMeta+Enter')
    },

    async type(command: string) {
      await page.getByRole('textbox', { name: 'Command' }).fill(command)
      await page.keyboard.press('Enter')
    },

    /** The lines on the shell's screen. */
    async screen() {
      const rows = await page.locator('.xterm-rows > div').allTextContents()
      return rows.map((row) => row.replaceAll('\u00a0', ' ').trimEnd()).filter(Boolean)
    },

    async download(link: Locator) {
      const [file] = await Promise.all([page.waitForEvent('download'), link.click()])
      return { name: file.suggestedFilename(), bytes: await readFile(await file.path()) }
    },

    async choose(opener: string, name: string, content: string | Uint8Array) {
      const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(opener).click()])
      await chooser.setFiles({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(content) })
    },

    async drop(target: Locator, name: string, text: string) {
      const dataTransfer = await page.evaluateHandle(
        (file) => {
          const transfer = new DataTransfer()
          transfer.items.add(new File([file.text], file.name))
          return transfer
        },
        { name, text },
      )
      await target.dispatchEvent('dragover', { dataTransfer })
      await page.locator('.drop-target').dispatchEvent('drop', { dataTransfer })
    },
  }
}
