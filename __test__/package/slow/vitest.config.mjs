import { defineConfig } from 'vitest/config'

const HOURS = 3_600_000
const NAMES = ['arm64', 'binaries', 'deploy', 'musl', 'native', 'openapi', 'servers', 'source', 'web', 'windows']

// Each of these installs what it needs, and has a script of its own in package.json.
export default defineConfig({
  test: {
    projects: NAMES.map((name) => ({
      test: {
        name,
        include: [`__test__/package/slow/${name}.ts`],
        testTimeout: (name === 'source' ? 2 : 0.25) * HOURS,
        hookTimeout: 2 * HOURS,
      },
    })),
  },
})
