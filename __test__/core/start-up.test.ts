import { readdirSync, readFileSync } from 'node:fs'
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
    const slow = modules.filter((name) => ['crypto', 'fs/promises', 'perf_hooks', 'internal/mime'].includes(name))
    console.log(JSON.stringify({ parts: parts.sort(), slow }))`)
  return JSON.parse(printed)
}

const tools = 'tools: { double: ({ n }) => 2 * n }'
const withSchema = (schema: string) => `tools: { double: { inputSchema: ${schema}, execute: ({ n }) => 2 * n } }`
const zodTools = withSchema("require('zod').object({ n: require('zod').number() })")
const jsonTools = withSchema("{ type: 'object' }")

test.skipIf(process.env.SANDKEEP_HOST === 'wasm').each([
  ['a tool', tools, '', []],
  ['a capability', `${tools}, capabilities: [{ pattern: 'double', maxCalls: 2 }]`, '', ['policy']],
  ['a listener', `${tools}, onEvent() {}`, '', ['oversight']],
  ['a description', tools, 'sandbox.describe()', ['json-schema', 'policy', 'schema']],
  ['a zod schema', zodTools, 'sandbox.describe()', ['policy', 'schema']],
  ['a JSON Schema', jsonTools, '', ['ajv', 'json-schema', 'policy', 'schema']],
])('a first run with %s loads only what that needs', async (_, options, more, parts) => {
  const program = `const sandbox = require('sandkeep').createSandbox({ ${options} })
    if ((await sandbox.run('return double({ n: 2 })')).value !== 4) throw new Error('The answer is wrong.')
    ${more}`
  expect(await loadedBy(program)).toEqual({ parts, slow: [] })
})

test.each(['ai', 'anthropic'])('importing sandkeep/%s loads only the parts that it names', async (name) => {
  const { parts, slow } = await loadedBy(`await import('sandkeep/${name}')`)
  expect(slow).toEqual([])
  expect(['json-schema', 'schema', 'turn']).toEqual(expect.arrayContaining(parts))
})

test('each bundled package has its licence, and none has to be installed', () => {
  const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')
  const named = read('dist/BUNDLED-LICENSES.txt').match(/^[\w-]+(?= \d+\.\d+\.\d+$)/gm)
  expect(named).toEqual(expect.arrayContaining(['ajv', 'ajv-formats', 'fast-uri', 'js-yaml']))
  expect(JSON.parse(read('package.json')).dependencies).toBeUndefined()
})

test.each(PARTS)('the part %s can be loaded first, and brings no part that it could do without', async (part) => {
  const needed = part === 'json-schema' ? [part, 'schema'] : [part]
  expect((await loadedBy(`require('./dist/core-${part}.js')`)).parts).toEqual(needed)
})
