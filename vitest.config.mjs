import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const dist = fileURLToPath(new URL('dist', import.meta.url))

/** What runs against the portable host every day: all that crosses between it and the rest of the package. */
const EVERYDAY_ON_WASM = [
  'portable/*',
  'core/{attachments,changes,file-modes,files,inherited-files,limits,process-limits,run,sources,values}',
  'durable/{parts,pause,replay,samples,snapshot}',
  'policy/{rules,tokens}',
  'javascript/{state,tools}',
  'shell/{runs,tool}',
]

/** What `npm run test:wasm` runs against it. The other suites are about frameworks, servers and packaging. */
const ALL_ON_WASM = ['{conversations,core,data,durable,first-try,javascript,policy,portable,shell,tools}/*']

/** The addon's guests trap through signals, and no others do. Single tests are left out with `isPortable`. */
const ADDON_ONLY = ['core/signals']

/** @param {string[]} names */
const testFiles = (names) => names.map((name) => `__test__/${name}.test.ts`)

// Tests import the built package, as users do.
export default defineConfig(({ mode }) => ({
  resolve: {
    alias: [
      { find: /^sandkeep$/, replacement: `${dist}/index.mjs` },
      { find: /^sandkeep\/(.*)$/, replacement: `${dist}/$1.mjs` },
    ],
  },
  test: {
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    projects: [
      {
        extends: true,
        test: {
          name: 'addon',
          include: testFiles(['**/*']),
          exclude: ['**/node_modules/**', ...testFiles(['portable/*'])],
        },
      },
      {
        extends: true,
        test: {
          name: 'wasm',
          include: testFiles(mode === 'whole' ? ALL_ON_WASM : EVERYDAY_ON_WASM),
          exclude: testFiles(ADDON_ONLY),
          env: { SANDKEEP_HOST: 'wasm' },
        },
      },
    ],
  },
}))
