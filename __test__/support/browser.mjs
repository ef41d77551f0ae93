// A real browser, and a static host like GitHub Pages for it to visit.

import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { extname, join } from 'node:path'
import { chromium } from 'playwright-core'

/** @type {Record<string, string>} */
const MEDIA_TYPES = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
}

/** Starts the browser that `SANDKEEP_CHROMIUM` names, or else the `chromium` on PATH. */
export function launchChromium() {
  const executablePath =
    process.env.SANDKEEP_CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim()
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
}

/**
 * Serves a folder on loopback under `base`, such as `/site/`, with no header but the media type.
 * @param {string} folder
 */
export async function serveFolder(folder, base = '/') {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://127.0.0.1')
    const name = pathname.slice(base.length) || 'index.html'
    const content = pathname.startsWith(base) && (await readFile(join(folder, name)).catch(() => false))
    if (!content) response.writeHead(404).end()
    else response.setHeader('content-type', MEDIA_TYPES[extname(name)] ?? 'application/octet-stream').end(content)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}${base}`,
    close: () => (server.closeAllConnections(), void server.close()),
  }
}
