import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { inProcess } from '../support/helpers'

const PARTS = readdirSync(new URL('../../dist', import.meta.url)).flatMap(
  (name) => /^core-(.*)\.js$/.exec(name)?.[1] ?? [],
)

/** The parts of the core, and the slow modules of Node's, that a program loads. */
async function loadedBy(program: string) {
  const printed = await inProcess(`import { createRequire } from 'node:module'
    const require = createRequire(process.cwd() + '/')
    const before = new Set(process.moduleLoadList)
    ${program}
    const parts = Object.keys(require.cache).flatMap((path) => /dist.core-(.*)\\.js$/.exec(path)?.[1] ?? [])
    const modules = process.moduleLoadList.filter((name) => !before.has(name)).map((name) => name.split(' ').at(-1))
    const slow = modules.filter((name) => ['crypto', 'fs/promises', 'perf_hooks'].includes(name))
    console.log(JSON.stringify({ parts: parts.sort(), slow }))`)
  return JSON.parse(printed)
}

const tools = 'tools: { double: ({ n }) => 2 * n }'

test.skipIf(process.env.SANDKEEP_HOST === 'wasm').each([
  ['a tool', tools, '', []],
  ['a capability', `${tools}, capabilities: [{ pattern: 'double', maxCalls: 2 }]`, '', ['policy']],
  ['a listener', `${tools}, onEvent() {}`, '', ['oversight']],
  ['a description', tools, 'sandbox.describe()', ['describe', 'policy', 'schema']],
])('a first run with %s loads only what that needs', async (_, options, more, parts) => {
  const program = `const sandbox = require('sandkeep').createSandbox({ ${options} })
    if ((await sandbox.run('return double({ n: 2 })')).value !== 4) throw new Error('The answer is wrong.')
    ${more}`
  expect(await loadedBy(program)).toEqual({ parts, slow: [] })
})

test.each(PARTS)('the part %s loads no other, so any of them can come first', async (part) => {
  expect((await loadedBy(`require('./dist/core-${part}.js')`)).parts).toEqual([part])
})
