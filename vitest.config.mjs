import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const dist = fileURLToPath(new URL('dist', import.meta.url))

// Tests import the built package, as users do.
export default defineConfig({
  resolve: {
    alias: [
      { find: /^sandkeep$/, replacement: `${dist}/index.mjs` },
      { find: /^sandkeep\/(.*)$/, replacement: `${dist}/$1.mjs` },
    ],
  },
  test: {
    include: ['__test__/**/*.test.ts'],
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
})
