import { fileURLToPath } from 'node:url'
import { defineConfig, type Plugin } from 'vite'

const portableHost = fileURLToPath(new URL('../npm/wasm/dist', import.meta.url))

/** The browser itself then holds the page to its own origin. CodeMirror and xterm.js write their styles inline. */
const POLICY = [
  "default-src 'self'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "form-action 'none'",
  "base-uri 'none'",
].join('; ')

const contentSecurityPolicy: Plugin = {
  name: 'content-security-policy',
  apply: 'build',
  transformIndexHtml: () => [{ tag: 'meta', attrs: { 'http-equiv': 'Content-Security-Policy', content: POLICY } }],
}

export default defineConfig({
  base: './',
  plugins: [contentSecurityPolicy],
  // What `sandkeep/web` resolves to in a browser once the packages are installed.
  resolve: { alias: { 'sandkeep/web': `${portableHost}/web.js` } },
  server: { fs: { allow: ['.', portableHost] } },
  build: { license: { fileName: 'licenses.txt' }, chunkSizeWarningLimit: 2000, reportCompressedSize: false },
})
